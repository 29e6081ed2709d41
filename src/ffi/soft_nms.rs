//! Exports for Soft-NMS.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_grown};
use super::descriptor::{CALL, QUERY, Reader, inb_tensor};
use super::{check_reserved, read_flag, store, widest};
use crate::error::{Result, inb_status};
use crate::ops::boxes::soft_nms::{Method, Options, Picks, SoftNms};
use std::mem::offset_of;

/// The weight by which a picked box multiplies the score of a box that it overlaps.
pub type inb_decay = i32;
/// 1 - IoU, if the IoU reaches the threshold.
pub const INB_DECAY_LINEAR: inb_decay = 0;
/// exp(-IoU * IoU / sigma), whatever the threshold.
pub const INB_DECAY_GAUSSIAN: inb_decay = 1;
/// 0, if the IoU reaches the threshold.
pub const INB_DECAY_NAIVE: inb_decay = 2;

/// Options of `inb_soft_nms`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_soft_nms_options {
    /// `sizeof(inb_soft_nms_options)`.
    pub size: u32,
    /// `INB_DECAY_LINEAR`, `INB_DECAY_GAUSSIAN` or `INB_DECAY_NAIVE`.
    pub method: inb_decay,
    /// Anything but NaN.
    pub iou_threshold: f32,
    /// Above 0 for `INB_DECAY_GAUSSIAN`. The other methods ignore it.
    pub sigma: f32,
    /// A box whose score is or falls below this is dropped. At least 0.
    pub min_score: f32,
    /// 0 or 1, added to every width and height. mmdetection 1.x adds 1.
    pub offset: i32,
    /// 0 if an IoU equal to the threshold decays, as in mmcv. 1 if not, as in mmdetection 1.x.
    pub strict: i32,
    /// Must be zero.
    pub reserved: u32,
    /// The most boxes to return, over all groups, or 0 for no limit.
    pub limit: i64,
    /// Unless zero, this replaces `iou_threshold`. It is rounded to f32 unless an input is f64.
    pub iou_threshold_f64: f64,
    /// Likewise for `sigma`.
    pub sigma_f64: f64,
    /// Likewise for `min_score`.
    pub min_score_f64: f64,
}

fn convert(options: inb_soft_nms_options) -> Result<Options> {
    check_reserved(options.reserved)?;
    let method = match options.method {
        INB_DECAY_LINEAR => Method::Linear,
        INB_DECAY_GAUSSIAN => Method::Gaussian,
        INB_DECAY_NAIVE => Method::Naive,
        other => Err(error!(
            INB_ERROR_INVALID_ARGUMENT,
            "options.method is {other}; it must be INB_DECAY_LINEAR, INB_DECAY_GAUSSIAN or \
             INB_DECAY_NAIVE"
        ))?,
    };
    let (offset, strict) =
        (read_flag("offset", options.offset)?, read_flag("strict", options.strict)?);
    Ok(Options {
        method,
        iou_threshold: widest(options.iou_threshold, options.iou_threshold_f64),
        sigma: widest(options.sigma, options.sigma_f64),
        min_score: widest(options.min_score, options.min_score_f64),
        offset,
        strict,
        limit: options.limit,
    })
}

unsafe fn read_soft_nms(
    reader: Reader,
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    options: *const inb_soft_nms_options,
) -> Result<SoftNms> {
    let first_size = offset_of!(inb_soft_nms_options, iou_threshold_f64);
    // SAFETY: the header's contract.
    unsafe {
        SoftNms::new(
            reader.required("boxes", boxes)?,
            reader.required("scores", scores)?,
            reader.optional("groups", groups)?,
            &convert(read_grown("options", options, first_size)?)?,
        )
    }
}

/// Exact Soft-NMS: picks the best box, lowers the scores of those that it overlaps, and repeats.
/// K is N, or `limit` if that is smaller and not 0.
///
///   boxes    any real type [N, 4]        x1, y1, x2, y2
///   scores   any real type [N]
///   groups   i32 or i64 [N], or null     boxes of different groups never lower each other
///   keep     i32 or i64 [at least K]     out: the picks by falling decayed score, ties by index
///   decayed  any real type [at least K]  out: their decayed scores
///   count    i64 [1]                     out: how many were picked
///
/// The arithmetic is f64 if `boxes` or `scores` is, and else f32. Scores of NaN
/// and then +infinity come first and never decay. A box with a non-finite coordinate has an IoU of
/// 0 with every box. A non-finite score or coordinate sets `INB_WARN_NOT_FINITE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_soft_nms(
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    options: *const inb_soft_nms_options,
    keep: *const inb_tensor,
    decayed: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let nms = read_soft_nms(CALL, boxes, scores, groups, options)?;
        let picks = Picks {
            keep: CALL.required("keep", keep)?,
            decayed: CALL.required("decayed", decayed)?,
            count: CALL.required("count", count)?,
        };
        nms.run(&picks, &read_call(call)?)
    })
}

/// The length that `keep` and `decayed` need, and the workspace size, for `inb_soft_nms`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_soft_nms_query(
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    options: *const inb_soft_nms_options,
    out_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let nms = read_soft_nms(QUERY, boxes, scores, groups, options)?;
        store(out_capacity, nms.capacity());
        store(out_workspace_bytes, nms.workspace_bytes());
        Ok(())
    })
}
