//! The arguments of clustering and aggregation.

use crate::descriptors::{F32, I64};
use crate::scene::{LEGAL_BUT_SLOW, Scene};
use inbounds::ffi::*;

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
