//! The arguments of scatter, its grouping, segment reductions, and their gradients.

use crate::descriptors::{I64, REALS};
use crate::scene::{LEGAL_BUT_SLOW, Scene};
use inbounds::ffi::*;

const REDUCTIONS: &[inb_reduce] = &[INB_SUM, INB_MEAN, INB_MAX, INB_MIN];

/// Whether a tensor so far has very many rows. No output need bound their number, if there are no
/// channels or the output is optional or by segment.
fn has_many_rows(scene: &Scene) -> bool {
    scene.tensors().any(|tensor| LEGAL_BUT_SLOW.contains(&tensor.shape[0]))
}

fn scatter_options(scene: &mut Scene) -> *const inb_scatter_options {
    let reduce = scene.choose.enumeration(REDUCTIONS);
    scene.options(|size| inb_scatter_options { size, reduce })
}

pub fn scatter(scene: &mut Scene) {
    let (items, channels) = (scene.choose.items(), scene.choose.length(8));
    let (columns, dtype) = (scene.choose.length(5), scene.index_type());
    let (real, options) = (scene.choose.one_of(REALS), scatter_options(scene));
    let features = scene.input(real, &[items, channels]);
    let unbounded = has_many_rows(scene);
    let (coords, room) = (scene.input(dtype, &[items, columns]), scene.room_for(items));
    let reduced = scene.output(real, &[room, channels]);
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

pub fn group_points(scene: &mut Scene) {
    let (items, columns) = (scene.choose.items(), scene.choose.length(5));
    let (dtype, room) = (scene.index_type(), scene.room_for(items));
    let options = scene.options(|size| inb_group_points_options { size });
    let (coords, unbounded) = (scene.input(dtype, &[items, columns]), has_many_rows(scene));
    let voxels = scene.optional(|scene| scene.output(dtype, &[room, columns]));
    let [map, sizes, members, offsets] = [items, room, room, room.saturating_add(1)]
        .map(|length| scene.optional(|scene| scene.index_output(&[length])));
    let (count, call) = (scene.output(I64, &[2]), scene.call());
    let (capacity, longer, bytes) = (scene.result(), scene.result(), scene.result());
    // SAFETY: every pointer is null or into the scene's memory.
    unsafe {
        scene.query("group_points_query", || {
            inb_group_points_query(coords, options, capacity, longer, bytes)
        });
        if !unbounded {
            scene.run("group_points", || {
                inb_group_points(coords, options, voxels, map, sizes, members, offsets, count, call)
            });
        }
    }
}

pub fn scatter_backward(scene: &mut Scene) {
    let (items, shape) = (scene.choose.items(), [scene.choose.items(), scene.choose.length(8)]);
    let (real, options) = (scene.choose.one_of(REALS), scatter_options(scene));
    let (upstream, map) = (scene.input(real, &shape), scene.index_input(&[items]));
    let sizes = scene.optional(|scene| scene.index_input(&shape[..1]));
    let winners = scene.optional(|scene| scene.index_input(&shape));
    let (out, call) = (scene.output(real, &[items, shape[1]]), scene.call());
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("scatter_backward", || unsafe {
        inb_scatter_backward(upstream, map, sizes, winners, options, out, call)
    });
}

pub fn segment_reduce(scene: &mut Scene) {
    let (items, shape) = (scene.choose.items(), [scene.choose.length(4), scene.choose.length(8)]);
    let (real, reduce) = (scene.choose.one_of(REALS), scene.choose.enumeration(REDUCTIONS));
    let options = scene.options(|size| inb_segment_reduce_options { size, reduce });
    let values = scene.input(real, &[items, shape[1]]);
    let offsets = scene.index_input(&[shape[0].saturating_add(1)]);
    let listed = scene.choose.items();
    let members = scene.optional(|scene| scene.index_input(&[listed]));
    let unbounded = has_many_rows(scene);
    let (reduced, selects) = (scene.output(real, &shape), scene.choose.sometimes());
    let winners = selects.then(|| scene.index_output(&shape));
    let (call, bytes) = (scene.call(), scene.result());
    // SAFETY: every pointer is null or into the scene's memory.
    unsafe {
        let query = if selects { inb_segment_select_query } else { inb_segment_reduce_query };
        scene.query("segment_query", || query(values, offsets, members, options, bytes));
        match winners {
            _ if unbounded => {}
            Some(winners) => scene.run("segment_select", || {
                inb_segment_select(values, offsets, members, options, reduced, winners, call)
            }),
            None => scene.run("segment_reduce", || {
                inb_segment_reduce(values, offsets, members, options, reduced, call)
            }),
        }
    }
}

pub fn segment_reduce_backward(scene: &mut Scene) {
    let (rows, shape) = (scene.choose.items(), [scene.choose.length(4), scene.choose.length(8)]);
    let (real, reduce) = (scene.choose.one_of(REALS), scene.choose.enumeration(REDUCTIONS));
    let options = scene.options(|size| inb_segment_reduce_backward_options { size, reduce, rows });
    let upstream = scene.input(real, &shape);
    let offsets = scene.index_input(&[shape[0].saturating_add(1)]);
    let winners = scene.optional(|scene| scene.index_input(&shape));
    let unbounded = has_many_rows(scene);
    let (out, call, bytes) = (scene.output(real, &[rows, shape[1]]), scene.call(), scene.result());
    // SAFETY: every pointer is null or into the scene's memory.
    unsafe {
        scene.query("segment_reduce_backward_query", || {
            inb_segment_reduce_backward_query(upstream, offsets, winners, options, bytes)
        });
        if !unbounded {
            scene.run("segment_reduce_backward", || {
                inb_segment_reduce_backward(upstream, offsets, winners, options, out, call)
            });
        }
    }
}
