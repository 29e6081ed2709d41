//! Exports for greedy NMS.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_grown};
use super::descriptor::{CALL, QUERY, Reader, inb_tensor};
use super::{check_reserved, store, widest};
use crate::error::{Result, inb_status};
use crate::ops::boxes::nms::{Arithmetic, Format, Inputs, Nms, Options, Order};
use std::mem::offset_of;
use std::ptr::null;

/// What the fields of a box in NMS are.
pub type inb_nms_format = i32;
/// x1, y1, x2, y2.
pub const INB_NMS_CORNERS: inb_nms_format = 0;
/// The same, as the first and last pixel, so that a side is x2 - x1 + 1.
pub const INB_NMS_PIXELS: inb_nms_format = 1;
/// Centre x, centre y, width, height, and an angle in radians from the x axis towards the y axis,
/// which is clockwise in an image.
pub const INB_NMS_ROTATED: inb_nms_format = 2;
/// The same, with the angle's sign reversed.
pub const INB_NMS_ROTATED_COUNTER_CLOCKWISE: inb_nms_format = 3;

/// The order in which NMS lists the kept boxes.
pub type inb_nms_order = i32;
/// Falling score, ties by index.
pub const INB_NMS_BY_SCORE: inb_nms_order = 0;
/// Ascending index. A limit still keeps the best.
pub const INB_NMS_BY_INDEX: inb_nms_order = 1;

/// How the IoU of upright boxes is rounded and compared, which decides only borderline pairs. I is
/// the shared area, U the union's, and t the threshold.
pub type inb_nms_arithmetic = i32;
/// I / U > t, with the worse box's area fused into U: torchvision's GPU kernel.
pub const INB_NMS_FUSED: inb_nms_arithmetic = 0;
/// I / U > t, with each operation rounded: the CPU kernels of torchvision and mmcv.
pub const INB_NMS_UNFUSED: inb_nms_arithmetic = 1;
/// I > t * U, with U fused: mmcv's GPU kernel.
pub const INB_NMS_PRODUCT: inb_nms_arithmetic = 2;

/// Options of `inb_nms` and `inb_nms_batch`. Zero is the default of each field after the second.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_nms_options {
    /// `sizeof(inb_nms_options)`.
    pub size: u32,
    /// A kept box drops a worse one when their IoU is above this. Anything but NaN.
    pub iou_threshold: f32,
    /// `INB_NMS_CORNERS` or another format.
    pub format: inb_nms_format,
    /// `INB_NMS_BY_SCORE` or `INB_NMS_BY_INDEX`.
    pub order: inb_nms_order,
    /// The most boxes to keep in an image, or 0 for all.
    pub limit: i32,
    /// 1 to apply `score_threshold`, or 0.
    pub has_score_threshold: i32,
    /// Only boxes with a score above this take part. Rounded to f32 unless the scores are f64.
    pub score_threshold: f64,
    /// Unless zero, this replaces `iou_threshold`. It is rounded to f32 unless the boxes are f64.
    pub iou_threshold_f64: f64,
    /// `INB_NMS_FUSED`, or for upright boxes another arithmetic.
    pub arithmetic: inb_nms_arithmetic,
    /// Must be zero.
    pub reserved: u32,
}

unsafe fn read_options(options: *const inb_nms_options) -> Result<Options> {
    // SAFETY: the header's contract.
    let options =
        unsafe { read_grown("options", options, offset_of!(inb_nms_options, iou_threshold_f64)) }?;
    check_reserved(options.reserved)?;
    let refusal = |field: &str, value: i32, rule: &str| {
        error!(INB_ERROR_INVALID_ARGUMENT, "options.{field} is {value}; it must be {rule}")
    };
    Ok(Options {
        iou_threshold: widest(options.iou_threshold, options.iou_threshold_f64),
        arithmetic: match options.arithmetic {
            INB_NMS_FUSED => Arithmetic::Fused,
            INB_NMS_UNFUSED => Arithmetic::Unfused,
            INB_NMS_PRODUCT => Arithmetic::Product,
            other => Err(refusal("arithmetic", other, "an inb_nms_arithmetic, from 0 to 2"))?,
        },
        format: match options.format {
            INB_NMS_CORNERS => Format::Corners,
            INB_NMS_PIXELS => Format::Pixels,
            INB_NMS_ROTATED => Format::Clockwise,
            INB_NMS_ROTATED_COUNTER_CLOCKWISE => Format::CounterClockwise,
            other => Err(refusal("format", other, "an inb_nms_format, from 0 to 3"))?,
        },
        order: match options.order {
            INB_NMS_BY_SCORE => Order::Score,
            INB_NMS_BY_INDEX => Order::Index,
            other => Err(refusal("order", other, "INB_NMS_BY_SCORE or INB_NMS_BY_INDEX"))?,
        },
        limit: match options.limit {
            0 => None,
            limit @ 1.. => Some(limit as usize),
            other => Err(refusal("limit", other, "positive, or 0 for none"))?,
        },
        score_threshold: match options.has_score_threshold {
            0 => None,
            1 => Some(options.score_threshold),
            other => Err(refusal("has_score_threshold", other, "0 or 1"))?,
        },
    })
}

unsafe fn read_nms(
    check: fn(Inputs, &Options) -> Result<Nms>,
    reader: Reader,
    [boxes, scores, groups, lengths]: [*const inb_tensor; 4],
    options: *const inb_nms_options,
) -> Result<Nms> {
    // SAFETY: the header's contract.
    unsafe {
        let inputs = Inputs {
            boxes: reader.required("boxes", boxes)?,
            scores: reader.required("scores", scores)?,
            groups: reader.optional("groups", groups)?,
            lengths: reader.optional("lengths", lengths)?,
        };
        check(inputs, &read_options(options)?)
    }
}

/// Exact greedy non-maximum suppression of upright or rotated boxes.
///
///   boxes   real [N, 4], or [N, 5] if rotated
///   scores  real [N]
///   groups  i32 or i64 [N], or null  boxes of different groups never suppress each other
///   keep    i32 or i64 [at least N, or the limit if that is less]  out: the kept boxes
///   count   i64 [1]                  out: how many were kept
///
/// A real tensor is f32, f64, f16 or bf16. Half types are widened to f32, and f64 boxes are
/// computed in f64. NaN scores rank first. An upright box with a NaN coordinate is kept and
/// suppresses nothing. A NaN score, or a non-finite field in a box that takes part, sets
/// `INB_WARN_NOT_FINITE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_nms(
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    options: *const inb_nms_options,
    keep: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        read_nms(Nms::of_image, CALL, [boxes, scores, groups, null()], options)?.run(
            &CALL.required("keep", keep)?,
            &CALL.required("count", count)?,
            &read_call(call)?,
        )
    })
}

/// The length that `keep` needs, and the workspace size, for `inb_nms`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_nms_query(
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    options: *const inb_nms_options,
    out_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let nms = read_nms(Nms::of_image, QUERY, [boxes, scores, groups, null()], options)?;
        store(out_capacity, nms.capacity());
        store(out_workspace_bytes, nms.workspace_bytes());
        Ok(())
    })
}

/// `inb_nms` on each of B images, with every output beside the data, so that it never waits.
///
///   boxes    real [B, N, 4], or [B, N, 5] if rotated; B * N is at most `INB_MAX_LENGTH`
///   scores   real [B, N]
///   groups   i32 or i64 [B, N], or null
///   lengths  i32 or i64 [B], or null  only this many boxes of each image are read
///   keep     i32 or i64 [B, at least N, or the limit if that is less]  out: the kept boxes, then -1
///   counts   i32 or i64 [B]           out: how many were kept
///
/// A length outside 0 to N is out of range, and counts as the nearer of those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_nms_batch(
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    lengths: *const inb_tensor,
    options: *const inb_nms_options,
    keep: *const inb_tensor,
    counts: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        read_nms(Nms::of_batch, CALL, [boxes, scores, groups, lengths], options)?.run(
            &CALL.required("keep", keep)?,
            &CALL.required("counts", counts)?,
            &read_call(call)?,
        )
    })
}

/// The workspace size for `inb_nms_batch`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_nms_batch_query(
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    lengths: *const inb_tensor,
    options: *const inb_nms_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let nms = read_nms(Nms::of_batch, QUERY, [boxes, scores, groups, lengths], options)?;
        store(out_workspace_bytes, nms.workspace_bytes());
        Ok(())
    })
}
