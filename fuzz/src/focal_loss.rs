//! The arguments of focal loss.

use crate::descriptors::{BF16, F16, F32, F64};
use crate::scene::Scene;
use inbounds::ffi::*;

fn options(scene: &mut Scene) -> *const inb_sigmoid_focal_loss_options {
    let labels = scene.choose.enumeration(&[INB_ZERO_BASED, INB_ONE_BASED]);
    let [gamma, alpha] = [2.0, 1.0].map(|most| scene.choose.float(most).into());
    let (ignore_index, has_ignore_index, reserved) = scene.choose.ignored();
    scene.options(|size| inb_sigmoid_focal_loss_options {
        size,
        labels,
        gamma,
        alpha,
        ignore_index,
        has_ignore_index,
        reserved,
    })
}

/// `logits`, `targets` and `weight`, then the dtype and shape of the logits.
fn inputs(scene: &mut Scene) -> ([*const inb_tensor; 3], i32, [i64; 2]) {
    let [dtype, weight_dtype] = [(); 2].map(|()| scene.choose.one_of(&[F32, F64, F16, BF16]));
    let shape = [scene.choose.items(), scene.choose.length(9)];
    let (logits, targets) = (scene.input(dtype, &shape), scene.index_input(&shape[..1]));
    let weight = scene.optional(|scene| scene.input(weight_dtype, &shape[1..]));
    ([logits, targets, weight], dtype, shape)
}

pub fn forward(scene: &mut Scene) {
    let (options, ([logits, targets, weight], dtype, shape)) = (options(scene), inputs(scene));
    let (loss, call) = (scene.output(dtype, &shape), scene.call());
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("sigmoid_focal_loss", || unsafe {
        inb_sigmoid_focal_loss(logits, targets, weight, options, loss, call)
    });
}

pub fn backward(scene: &mut Scene) {
    let (options, ([logits, targets, weight], dtype, shape)) = (options(scene), inputs(scene));
    let (upstream, out) = (scene.input(dtype, &shape), scene.output(dtype, &shape));
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("sigmoid_focal_loss_backward", || unsafe {
        inb_sigmoid_focal_loss_backward(logits, targets, weight, upstream, options, out, call)
    });
}
