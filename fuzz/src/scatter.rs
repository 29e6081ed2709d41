//! The arguments of scatter.

use crate::descriptors::{F32, I64};
use crate::scene::{LEGAL_BUT_SLOW, Scene};
use inbounds::ffi::*;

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
