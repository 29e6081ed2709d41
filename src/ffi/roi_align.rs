//! Exports for RoIAlign.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_grown};
use super::descriptor::{CALL, QUERY, Reader, inb_tensor};
use super::{store, widest};
use crate::error::{Result, inb_status};
use crate::ops::boxes::roi_align::{Backward, Sampling, Variant, forward};
use std::mem::offset_of;

/// How a box's x1 and x2 become a start and a length on the map, with s the scale. Likewise for y.
pub type inb_roi_variant = i32;
/// From x1 * s to x2 * s, and at least 1 long: torchvision's default, and maskrcnn-benchmark.
pub const INB_ROI_UNALIGNED: inb_roi_variant = 0;
/// From x1 * s - 0.5 to x2 * s - 0.5: `aligned=True` in torchvision, mmcv and Detectron2.
pub const INB_ROI_ALIGNED: inb_roi_variant = 1;
/// From x1 * s to (x2 + 1) * s, and at least 0 long: mmdetection 1.x.
pub const INB_ROI_MMDET1: inb_roi_variant = 2;

/// Options of `inb_roi_align`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_roi_align_options {
    /// `sizeof(inb_roi_align_options)`.
    pub size: u32,
    /// Pixels of the map for each unit of the boxes. Positive and finite.
    pub spatial_scale: f32,
    /// Samples along each side of a bin. Zero or less means the side's length, rounded up.
    pub sampling_ratio: i32,
    /// One of the `INB_ROI_` values.
    pub variant: inb_roi_variant,
    /// Unless zero, this replaces `spatial_scale`. It is rounded to f32 unless a tensor is f64.
    pub spatial_scale_f64: f64,
}

/// Options of `inb_roi_align_backward`: those that the forward call had.
pub type inb_roi_align_backward_options = inb_roi_align_options;

unsafe fn read_sampling(options: *const inb_roi_align_options) -> Result<Sampling> {
    let first_size = offset_of!(inb_roi_align_options, spatial_scale_f64);
    // SAFETY: the header's contract.
    let options = unsafe { read_grown("options", options, first_size) }?;
    let variant = match options.variant {
        INB_ROI_UNALIGNED => Variant::Unaligned,
        INB_ROI_ALIGNED => Variant::HalfPixel,
        INB_ROI_MMDET1 => Variant::Mmdet1,
        other => Err(error!(
            INB_ERROR_INVALID_ARGUMENT,
            "options.variant is {other}; it must be INB_ROI_UNALIGNED, INB_ROI_ALIGNED or \
             INB_ROI_MMDET1"
        ))?,
    };
    let scale = widest(options.spatial_scale, options.spatial_scale_f64);
    Sampling::new(scale, options.sampling_ratio, variant)
}

/// Cuts each box into PH x PW bins, and takes the mean of bilinear samples of `input` in each.
/// Needs no workspace.
///
///   input  real [N, C, H, W]          strides give the layout, such as channels-last
///   boxes  real [K, 5]                image, x1, y1, x2, y2
///   out    as `input` [K, C, PH, PW]
///
/// The arithmetic is f64 if `input` or `boxes` is, and else f32. A box's image, truncated, is one of
/// the N, or -1 for padding, which gives zeros. Any other is out of range. A box that is not finite
/// once scaled gives NaN, and sets `INB_WARN_NOT_FINITE`. A bin has at most 2^23 samples a side. A
/// sampling ratio above that, or a box longer than that on the map, is still pooled, and sets
/// `INB_WARN_OUT_OF_RANGE` with no error. An empty `out` does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_roi_align(
    input: *const inb_tensor,
    boxes: *const inb_tensor,
    options: *const inb_roi_align_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        forward(
            &CALL.required("input", input)?,
            &CALL.required("boxes", boxes)?,
            read_sampling(options)?,
            &CALL.required("out", out)?,
            &read_call(call)?,
        )
    })
}

unsafe fn read_backward(
    reader: Reader,
    grad_out: *const inb_tensor,
    boxes: *const inb_tensor,
    options: *const inb_roi_align_options,
) -> Result<Backward> {
    // SAFETY: the header's contract.
    unsafe {
        Backward::new(
            reader.required("grad_out", grad_out)?,
            reader.required("boxes", boxes)?,
            read_sampling(options)?,
        )
    }
}

/// The gradient of `inb_roi_align` with respect to its input, with the same bits on every run.
///
///   grad_out    real [K, C, PH, PW]
///   boxes       real [K, 5]
///   grad_input  as `grad_out` [N, C, H, W]   out: every element is written, not added to
///
/// Padding adds nothing. A box that gives NaN in `inb_roi_align` makes its image's gradient NaN, or
/// every image's if it names none. Errors and warnings are as there, unless a tensor is empty.
/// K * ceil(PH / 8) * ceil(PW / 8) is at most `INB_MAX_LENGTH`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_roi_align_backward(
    grad_out: *const inb_tensor,
    boxes: *const inb_tensor,
    options: *const inb_roi_align_backward_options,
    grad_input: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        read_backward(CALL, grad_out, boxes, options)?
            .run(&CALL.required("grad_input", grad_input)?, &read_call(call)?)
    })
}

/// The workspace size for `inb_roi_align_backward`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_roi_align_backward_query(
    grad_out: *const inb_tensor,
    boxes: *const inb_tensor,
    options: *const inb_roi_align_backward_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let backward = read_backward(QUERY, grad_out, boxes, options)?;
        store(out_workspace_bytes, backward.workspace_bytes());
        Ok(())
    })
}
