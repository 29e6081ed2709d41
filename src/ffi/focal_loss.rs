//! Exports for sigmoid focal loss.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_grown};
use super::descriptor::{CALL, inb_tensor};
use super::read_ignore_index;
use crate::error::{Result, inb_status};
use crate::ops::boxes::focal_loss::{self, Inputs, Options};
use crate::tensor::Tensor;
use std::mem::offset_of;

/// How a target names one of C classes.
pub type inb_labels = i32;
/// As in mmcv: target c is column c, and C is the background.
pub const INB_ZERO_BASED: inb_labels = 0;
/// As in maskrcnn-benchmark: target c + 1 is column c, a negative one gives its row no loss and no
/// gradient, and 0 is the background.
pub const INB_ONE_BASED: inb_labels = 1;

/// Options of `inb_sigmoid_focal_loss`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_sigmoid_focal_loss_options {
    /// `sizeof(inb_sigmoid_focal_loss_options)`.
    pub size: u32,
    /// `INB_ZERO_BASED` or `INB_ONE_BASED`.
    pub labels: inb_labels,
    /// The focusing exponent, from 0 to 1e6. Usually 2.
    pub gamma: f64,
    /// The weight of a target's column, from 0 to 1; the others have 1 - alpha. Usually 0.25.
    pub alpha: f64,
    /// A row with this target has no loss and no gradient.
    pub ignore_index: i64,
    /// 1 to apply `ignore_index`, or 0.
    pub has_ignore_index: i32,
    /// Must be zero.
    pub reserved: u32,
}

/// Options of `inb_sigmoid_focal_loss_backward`: those of the forward call.
pub type inb_sigmoid_focal_loss_backward_options = inb_sigmoid_focal_loss_options;

unsafe fn read_inputs(
    logits: *const inb_tensor,
    targets: *const inb_tensor,
    weight: *const inb_tensor,
    upstream: Option<Tensor>,
    options: *const inb_sigmoid_focal_loss_options,
) -> Result<(Inputs, Options)> {
    // SAFETY: the header's contract.
    unsafe {
        let first_size = offset_of!(inb_sigmoid_focal_loss_options, ignore_index);
        let options = read_grown("options", options, first_size)?;
        let inb_sigmoid_focal_loss_options { labels, gamma, alpha, .. } = options;
        let ignored =
            read_ignore_index(options.ignore_index, options.has_ignore_index, options.reserved)?;
        ensure!(
            labels == INB_ZERO_BASED || labels == INB_ONE_BASED,
            INB_ERROR_INVALID_ARGUMENT,
            "options.labels is {labels}; it must be INB_ZERO_BASED or INB_ONE_BASED"
        );
        let inputs = Inputs {
            logits: CALL.required("logits", logits)?,
            targets: CALL.required("targets", targets)?,
            weight: CALL.optional("weight", weight)?,
            upstream,
        };
        Ok((inputs, Options::new(labels == INB_ONE_BASED, gamma, alpha, ignored)?))
    }
}

/// The focal loss of each logit. Needs no workspace.
///
///   logits   f16, bf16, f32 or f64 [N, C]
///   targets  i32 or i64 [N]
///   weight   any of those four real types [C], or null
///   loss     out: like `logits`
///
/// With p = sigmoid(logit), a target's column has -alpha (1 - p)^gamma ln(p), and any other column
/// -(1 - alpha) p^gamma ln(1 - p). A row is multiplied by its target's weight, or by 1 if it is
/// background. A target that is not 0 to C, and not ignored, is out of range, and its row is NaN.
/// An empty call checks none. A NaN logit gives NaN and sets no warning.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sigmoid_focal_loss(
    logits: *const inb_tensor,
    targets: *const inb_tensor,
    weight: *const inb_tensor,
    options: *const inb_sigmoid_focal_loss_options,
    loss: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let (inputs, options) = read_inputs(logits, targets, weight, None, options)?;
        focal_loss::run(&inputs, options, &CALL.required("loss", loss)?, &read_call(call)?)
    })
}

/// The gradient of the logits of `inb_sigmoid_focal_loss`. Needs no workspace.
///
///   grad_loss    like `logits`; for a summed loss, one value with strides of zero
///   grad_logits  out: like `logits`
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sigmoid_focal_loss_backward(
    logits: *const inb_tensor,
    targets: *const inb_tensor,
    weight: *const inb_tensor,
    grad_loss: *const inb_tensor,
    options: *const inb_sigmoid_focal_loss_backward_options,
    grad_logits: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let upstream = Some(CALL.required("grad_loss", grad_loss)?);
        let (inputs, options) = read_inputs(logits, targets, weight, upstream, options)?;
        let out = CALL.required("grad_logits", grad_logits)?;
        focal_loss::run(&inputs, options, &out, &read_call(call)?)
    })
}
