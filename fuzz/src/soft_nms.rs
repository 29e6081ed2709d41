//! The arguments of Soft-NMS.

use crate::descriptors::{F32, I64};
use crate::scene::Scene;
use inbounds::ffi::*;

/// f32, f64, f16 and bf16.
const REALS: &[i32] = &[F32, 10, 7, 8];

pub fn soft_nms(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let items = choose.items();
    let method = choose.enumeration(&[INB_DECAY_LINEAR, INB_DECAY_GAUSSIAN, INB_DECAY_NAIVE]);
    let [iou_threshold, sigma, min_score] = [0.9, 2.0, 0.5].map(|most| choose.float(most));
    let [iou_threshold_f64, sigma_f64, min_score_f64] =
        [0.9, 2.0, 0.5].map(|most| choose.wide(most));
    let [offset, strict] = [(); 2].map(|()| choose.enumeration(&[0, 1]));
    let reserved = choose.integer(0) as u32;
    let limit = if choose.sometimes() { choose.length(48) } else { 0 };
    let [box_type, score_type, decayed_type] = [(); 3].map(|()| choose.one_of(REALS));
    let options = scene.options(|size| inb_soft_nms_options {
        size,
        method,
        iou_threshold,
        sigma,
        min_score,
        offset,
        strict,
        reserved,
        limit,
        iou_threshold_f64,
        sigma_f64,
        min_score_f64,
    });
    let boxes = scene.input(box_type, &[items, 4]);
    // With a limit, no output bounds the number of boxes.
    let unbounded = scene.tensors().any(|t| (1 << 14..=1 << 30).contains(&t.shape[0]));
    let scores = scene.input(score_type, &[items]);
    let groups = scene.optional(|scene| scene.index_input(&[items]));
    let room = scene.room_for(if limit == 0 { items } else { items.min(limit) });
    let (keep, decayed) = (scene.index_output(&[room]), scene.output(decayed_type, &[room]));
    let count = scene.output(I64, &[1]);
    let (call, capacity, bytes) = (scene.call(), scene.result(), scene.result());
    // SAFETY: every pointer is null or into the scene's memory.
    unsafe {
        scene.query("soft_nms_query", || {
            inb_soft_nms_query(boxes, scores, groups, options, capacity, bytes)
        });
        if !unbounded {
            scene.run("soft_nms", || {
                inb_soft_nms(boxes, scores, groups, options, keep, decayed, count, call)
            });
        }
    }
}
