//! Each operator's arguments. Work is bounded by the outputs, which are small and never broadcast.

use crate::descriptors::{F32, I64, U8};
use crate::scene::Scene;
use inbounds::ffi::*;
use std::ops::RangeInclusive;

/// Lengths of a broadcast input that are only queried, where no output bounds the work.
const LEGAL_BUT_SLOW: RangeInclusive<i64> = 1 << 14..=1 << 30;

pub fn voxel_coords(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let (items, columns) = (choose.items(), choose.length(6));
    let voxel_size = [1.0; 3].map(|most| choose.float(most));
    let point_range = [-4.0, -4.0, -4.0, 32.0, 32.0, 32.0].map(|most| choose.float(most));
    let options = scene.options(|size| inb_voxel_coords_options { size, voxel_size, point_range });
    let (points, coords) = (scene.input(F32, &[items, columns]), scene.index_output(&[items, 3]));
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("voxel_coords", || unsafe { inb_voxel_coords(points, options, coords, call) });
}

pub fn scatter(scene: &mut Scene) {
    let (items, channels) = (scene.choose.items(), scene.choose.length(8));
    let (columns, dtype) = (scene.choose.length(5), scene.index_type());
    let reduce = scene.choose.enumeration(&[INB_SUM, INB_MEAN, INB_MAX]);
    let options = scene.options(|size| inb_scatter_options { size, reduce });
    let features = scene.input(F32, &[items, channels]);
    // Without channels, no output need bound the number of points.
    let unbounded =
        scene.tensors().any(|t| t.shape[1] == 0 && LEGAL_BUT_SLOW.contains(&t.shape[0]));
    let (coords, room) = (scene.input(dtype, &[items, columns]), scene.room_for(items));
    let reduced = scene.output(F32, &[room, channels]);
    let voxels = scene.optional(|scene| scene.output(dtype, &[room, columns]));
    let map = scene.optional(|scene| scene.index_output(&[items]));
    let sizes = scene.optional(|scene| scene.index_output(&[room]));
    let count = scene.output(I64, &[1]);
    let (call, capacity, bytes) = (scene.call(), scene.result(), scene.result());
    // SAFETY: every pointer is null or into the scene's memory.
    unsafe {
        scene.query("scatter_query", || {
            inb_scatter_query(features, coords, options, capacity, bytes)
        });
        if !unbounded {
            scene.run("scatter", || {
                inb_scatter(features, coords, options, reduced, voxels, map, sizes, count, call)
            });
        }
    }
}

/// `members`, `offsets` and `count`.
fn clusters(scene: &mut Scene, items: i64, members: i64) -> [*const inb_tensor; 3] {
    let (members, offsets) = (scene.room_for(members), scene.room_for(items.saturating_add(1)));
    [scene.index_output(&[members]), scene.index_output(&[offsets]), scene.output(I64, &[2])]
}

pub fn cluster(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let (items, radius, min_size) = (choose.items(), choose.float(8.0), choose.length(4));
    let options = scene.options(|size| inb_cluster_options { size, radius, min_size });
    let xyz = scene.input(F32, &[items, 3]);
    let [labels, scenes] = [(); 2].map(|()| scene.optional(|scene| scene.index_input(&[items])));
    let [members, offsets, count] = clusters(scene, items, items);
    let (call, bytes) = (scene.call(), scene.result());
    let rooms = [scene.result(), scene.result()];
    // SAFETY: every pointer is null or into the scene's memory.
    unsafe {
        scene.query("cluster_query", || {
            inb_cluster_query(xyz, labels, scenes, options, rooms[0], rooms[1], bytes)
        });
        scene.run("cluster", || {
            inb_cluster(xyz, labels, scenes, options, members, offsets, count, call)
        });
    }
}

pub fn aggregate(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let (items, classes, radius) = (choose.items(), choose.length(4), choose.float(8.0));
    let options = scene.options(|size| inb_aggregate_options { size, radius });
    let (xyz, labels) = (scene.input(F32, &[items, 3]), scene.index_input(&[items]));
    let scenes = scene.optional(|scene| scene.index_input(&[items]));
    let (sizes, radii) = (scene.input(F32, &[classes]), scene.input(F32, &[classes]));
    // No output bounds the number of classes.
    let unbounded = scene.tensors().last().is_some_and(|t| LEGAL_BUT_SLOW.contains(&t.shape[0]));
    let [members, offsets, count] = clusters(scene, items, items.saturating_mul(2));
    let (call, bytes) = (scene.call(), scene.result());
    let rooms = [scene.result(), scene.result()];
    // SAFETY: every pointer is null or into the scene's memory.
    unsafe {
        scene.query("aggregate_query", || {
            inb_aggregate_query(
                xyz, labels, scenes, sizes, radii, options, rooms[0], rooms[1], bytes,
            )
        });
        if !unbounded {
            scene.run("aggregate", || {
                inb_aggregate(
                    xyz, labels, scenes, sizes, radii, options, members, offsets, count, call,
                )
            });
        }
    }
}

pub fn resize(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let (dtype, axes) = (choose.one_of(&[U8, F32]), choose.one_of(&[(1, 4), (1, 3), (0, 4)]));
    let (images, channels) = (choose.length(3), choose.length(5));
    let [from, to] = [(); 2].map(|()| [images, choose.length(12), choose.length(12), channels]);
    let interpolation = choose.enumeration(&[INB_NEAREST, INB_LINEAR]);
    let options = scene.options(|size| inb_resize_options { size, interpolation });
    let image = scene.input(dtype, &from[axes.0..axes.1]);
    let (out, call) = (scene.output(dtype, &to[axes.0..axes.1]), scene.call());
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("resize", || unsafe { inb_resize(image, options, out, call) });
}
