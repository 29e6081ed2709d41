//! Exports for greedy NMS.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::descriptor::{CALL, QUERY, Reader, inb_tensor};
use super::store;
use crate::error::{Result, inb_status};
use crate::ops::boxes::nms::Nms;

/// Options of `inb_nms`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_nms_options {
    /// `sizeof(inb_nms_options)`.
    pub size: u32,
    /// A kept box drops a worse one when their IoU is above this. Anything but NaN.
    pub iou_threshold: f32,
}

unsafe fn read_nms(
    reader: Reader,
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    options: *const inb_nms_options,
) -> Result<Nms> {
    // SAFETY: the header's contract.
    unsafe {
        Nms::new(
            reader.required("boxes", boxes)?,
            reader.required("scores", scores)?,
            reader.optional("groups", groups)?,
            read_sized("options", options)?.iou_threshold,
        )
    }
}

/// Exact greedy non-maximum suppression, with the arithmetic of torchvision's GPU kernel.
///
///   boxes   f32 [N, 4]               x1, y1, x2, y2
///   scores  f32 [N]
///   groups  i32 or i64 [N], or null  boxes of different groups never suppress each other
///   keep    i32 or i64 [at least N]  out: the kept boxes by falling score, ties by index
///   count   i64 [1]                  out: how many were kept
///
/// NaN scores rank first. A box with a NaN coordinate is kept and suppresses nothing. A NaN score
/// or a non-finite coordinate sets `INB_WARN_NOT_FINITE`.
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
        read_nms(CALL, boxes, scores, groups, options)?.run(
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
        let nms = read_nms(QUERY, boxes, scores, groups, options)?;
        store(out_capacity, nms.capacity());
        store(out_workspace_bytes, nms.workspace_bytes());
        Ok(())
    })
}
