//! The arguments of greedy NMS.

use crate::descriptors::{I64, REALS};
use crate::scene::{LEGAL_BUT_SLOW, Scene};
use inbounds::ffi::*;

/// The options, and the number of fields in a box.
fn options(scene: &mut Scene) -> (*const inb_nms_options, i64) {
    let choose = &mut scene.choose;
    let (iou_threshold, score_threshold) = (choose.float(0.9), choose.float(4.0).into());
    let (format, order) = (choose.enumeration(&[0, 1, 2, 3]), choose.enumeration(&[0, 1]));
    let (limit, has_score_threshold) =
        (choose.enumeration(&[0, 0, 1, 9]), choose.enumeration(&[0, 1]));
    let (iou_threshold_f64, arithmetic) = (choose.wide(0.9), choose.enumeration(&[0, 0, 1, 2]));
    let reserved = choose.integer(0) as u32;
    let options = scene.options(|size| inb_nms_options {
        size,
        iou_threshold,
        format,
        order,
        limit,
        has_score_threshold,
        score_threshold,
        iou_threshold_f64,
        arithmetic,
        reserved,
    });
    (options, if format >= INB_NMS_ROTATED { 5 } else { 4 })
}

fn real_input(scene: &mut Scene, shape: &[i64]) -> *const inb_tensor {
    let dtype = scene.choose.one_of(REALS);
    scene.input(dtype, shape)
}

/// With a limit, no output bounds the work on broadcast boxes.
fn is_slow(scene: &Scene) -> bool {
    scene.tensors().any(|tensor| tensor.shape[..2].iter().any(|n| LEGAL_BUT_SLOW.contains(n)))
}

pub fn of_image(scene: &mut Scene) {
    let (items, (options, fields)) = (scene.choose.items(), options(scene));
    let (boxes, scores) = (real_input(scene, &[items, fields]), real_input(scene, &[items]));
    let groups = scene.optional(|scene| scene.index_input(&[items]));
    let room = scene.room_for(items);
    let (keep, count) = (scene.index_output(&[room]), scene.output(I64, &[1]));
    let (call, capacity, bytes) = (scene.call(), scene.result(), scene.result());
    // SAFETY: every pointer is null or into the scene's memory.
    unsafe {
        scene.query("nms_query", || inb_nms_query(boxes, scores, groups, options, capacity, bytes));
        if !is_slow(scene) {
            scene.run("nms", || inb_nms(boxes, scores, groups, options, keep, count, call));
        }
    }
}

pub fn of_batch(scene: &mut Scene) {
    let (images, items) = (scene.choose.length(4), scene.choose.items());
    let (options, fields) = options(scene);
    let boxes = real_input(scene, &[images, items, fields]);
    let scores = real_input(scene, &[images, items]);
    let groups = scene.optional(|scene| scene.index_input(&[images, items]));
    let lengths = scene.optional(|scene| scene.index_input(&[images]));
    let room = scene.room_for(items);
    let (keep, counts) = (scene.index_output(&[images, room]), scene.index_output(&[images]));
    let (call, bytes) = (scene.call(), scene.result());
    // SAFETY: every pointer is null or into the scene's memory.
    unsafe {
        scene.query("nms_batch_query", || {
            inb_nms_batch_query(boxes, scores, groups, lengths, options, bytes)
        });
        if !is_slow(scene) {
            scene.run("nms_batch", || {
                inb_nms_batch(boxes, scores, groups, lengths, options, keep, counts, call)
            });
        }
    }
}
