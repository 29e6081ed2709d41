//! The arguments of clustering and aggregation.

use crate::descriptors::{F32, I64};
use crate::scene::{LEGAL_BUT_SLOW, Scene};
use inbounds::ffi::*;

/// `members`, `offsets` and `count`.
fn clusters(scene: &mut Scene, items: i64, members: i64) -> [*const inb_tensor; 3] {
    let (members, offsets) = (scene.room_for(members), scene.room_for(items.saturating_add(1)));
    [scene.index_output(&[members]), scene.index_output(&[offsets]), scene.output(I64, &[2])]
}

fn any_cut(scene: &mut Scene) -> i32 {
    scene.choose.enumeration(&[0, 1, 4])
}

fn lists(scene: &mut Scene, items: i64) -> [*const inb_tensor; 2] {
    let edges = scene.choose.length(200);
    [scene.index_input(&[items, 2]), scene.index_input(&[edges])]
}

pub fn cluster(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let (items, radius, min_size) = (choose.items(), choose.float(8.0), choose.length(4));
    let max_neighbors = any_cut(scene).into();
    let options =
        scene.options(|size| inb_cluster_options { size, radius, min_size, max_neighbors });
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
    let (max_neighbors, joining) = (any_cut(scene), scene.choose.enumeration(&[0, 1, 2]));
    let (ignore_index, has_ignore_index, reserved) = scene.choose.ignored();
    let options = scene.options(|size| inb_aggregate_options {
        size,
        radius,
        max_neighbors,
        joining,
        ignore_index,
        has_ignore_index,
        reserved,
    });
    let given = scene.choose.sometimes().then(|| lists(scene, items));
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
        let [members_room, offsets_room] = rooms;
        scene.query("aggregate_query", || match given {
            None => inb_aggregate_query(
                xyz,
                labels,
                scenes,
                sizes,
                radii,
                options,
                members_room,
                offsets_room,
                bytes,
            ),
            Some([spans, listed]) => inb_aggregate_lists_query(
                xyz,
                labels,
                scenes,
                spans,
                listed,
                sizes,
                radii,
                options,
                members_room,
                offsets_room,
                bytes,
            ),
        });
        if !unbounded {
            scene.run("aggregate", || match given {
                None => inb_aggregate(
                    xyz, labels, scenes, sizes, radii, options, members, offsets, count, call,
                ),
                Some([spans, listed]) => inb_aggregate_lists(
                    xyz, labels, scenes, spans, listed, sizes, radii, options, members, offsets,
                    count, call,
                ),
            });
        }
    }
}

pub fn cluster_lists(scene: &mut Scene) {
    let (items, min_size) = (scene.choose.items(), scene.choose.length(4));
    let options =
        scene.options(|size| inb_cluster_options { size, radius: 0.0, min_size, max_neighbors: 0 });
    let [spans, listed] = lists(scene, items);
    let labels = scene.optional(|scene| scene.index_input(&[items]));
    let [members, offsets, count] = clusters(scene, items, items);
    let (call, bytes) = (scene.call(), scene.result());
    let rooms = [scene.result(), scene.result()];
    // SAFETY: every pointer is null or into the scene's memory.
    unsafe {
        scene.query("cluster_lists_query", || {
            inb_cluster_lists_query(spans, listed, labels, options, rooms[0], rooms[1], bytes)
        });
        scene.run("cluster_lists", || {
            inb_cluster_lists(spans, listed, labels, options, members, offsets, count, call)
        });
    }
}

pub fn neighbors(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let (items, radius, room) = (choose.items(), choose.float(8.0), choose.length(200));
    let max_neighbors = any_cut(scene).into();
    let options = scene.options(|size| inb_neighbors_options { size, radius, max_neighbors });
    let xyz = scene.input(F32, &[items, 3]);
    let scenes = scene.optional(|scene| scene.index_input(&[items]));
    let (spans, listed) = (scene.index_output(&[items, 2]), scene.index_output(&[room]));
    let count = scene.output(I64, &[1]);
    let (call, bytes) = (scene.call(), scene.result());
    // SAFETY: every pointer is null or into the scene's memory.
    unsafe {
        scene.query("neighbors_query", || inb_neighbors_query(xyz, scenes, options, bytes));
        scene.run("neighbors", || inb_neighbors(xyz, scenes, options, spans, listed, count, call));
    }
}
