//! The arguments of the operators that put points into cells.

use crate::choices::Choices;
use crate::descriptors::{I64, REALS};
use crate::scene::{LEGAL_BUT_SLOW, Scene};
use inbounds::ffi::*;

fn grid(choose: &mut Choices) -> ([f32; 3], [f32; 6]) {
    let voxel_size = [1.0; 3].map(|most| choose.float(most));
    (voxel_size, [-4.0, -4.0, -4.0, 32.0, 32.0, 32.0].map(|most| choose.float(most)))
}

fn wide_grid(choose: &mut Choices) -> ([f64; 3], [f64; 6]) {
    let scale = choose.wide(2.0);
    let (voxel_size, point_range) = grid(choose);
    (voxel_size.map(|side| f64::from(side) * scale), point_range.map(|end| f64::from(end) * scale))
}

pub fn voxel_coords(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let (items, columns) = (choose.items(), choose.length(6));
    let ((voxel_size, point_range), dtype) = (grid(choose), choose.one_of(REALS));
    let (voxel_size_f64, point_range_f64) = wide_grid(choose);
    let options = scene.options(|size| inb_voxel_coords_options {
        size,
        voxel_size,
        point_range,
        voxel_size_f64,
        point_range_f64,
    });
    let (points, coords) = (scene.input(dtype, &[items, columns]), scene.index_output(&[items, 3]));
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("voxel_coords", || unsafe { inb_voxel_coords(points, options, coords, call) });
}

pub fn voxelize(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let (items, columns, clouds) = (choose.items(), choose.length(6), choose.length(4));
    let ((voxel_size, point_range), dtype) = (grid(choose), choose.one_of(REALS));
    let max_points = choose.enumeration(&[1, 3, 40]);
    let max_voxels = choose.enumeration(&[1, 9, 10_000]);
    let (voxel_size_f64, point_range_f64) = wide_grid(choose);
    let (padded, reserved) = (choose.enumeration(&[0, 1]), choose.integer(0) as u32);
    let options = scene.options(|size| inb_voxelize_options {
        size,
        voxel_size,
        point_range,
        max_points,
        max_voxels,
        voxel_size_f64,
        point_range_f64,
        padded,
        reserved,
    });
    let points = scene.input(dtype, &[items, columns]);
    let lengths = scene.optional(|scene| scene.index_input(&[clouds]));
    // With a limit, no output bounds the work on broadcast points or lengths.
    let is_slow = scene.tensors().any(|tensor| LEGAL_BUT_SLOW.contains(&tensor.shape[0]));
    let (clouds, fields) = if lengths.is_null() { (1, 3) } else { (clouds, 4) };
    let room = scene.room_for(items.min(clouds.saturating_mul(max_voxels.into())));
    let voxels = scene.optional(|scene| scene.output(dtype, &[room, max_points.into(), columns]));
    let coords = scene.index_output(&[room, fields]);
    let sizes = scene.optional(|scene| scene.index_output(&[room]));
    let means = scene.optional(|scene| scene.output(dtype, &[room, columns]));
    let map = scene.optional(|scene| scene.index_output(&[items]));
    let count = scene.output(I64, &[1]);
    let (call, capacity, bytes) = (scene.call(), scene.result(), scene.result());
    // SAFETY: every pointer is null or into the scene's memory.
    unsafe {
        scene.query("voxelize_query", || {
            inb_voxelize_query(points, lengths, options, capacity, bytes)
        });
        if !is_slow {
            scene.run("voxelize", || {
                inb_voxelize(
                    points, lengths, options, voxels, coords, sizes, means, map, count, call,
                )
            });
        }
    }
}
