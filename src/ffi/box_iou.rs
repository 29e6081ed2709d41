//! Exports for the overlaps of two sets of boxes.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::descriptor::{CALL, inb_tensor};
use super::read_flag;
use crate::error::{Result, inb_status};
use crate::ops::boxes::box_iou::{self, Options, Shape};

/// What the area that two boxes share is divided by.
pub type inb_overlap = i32;
/// The area of their union.
pub const INB_IOU: inb_overlap = 0;
/// The area of the first box.
pub const INB_IOF: inb_overlap = 1;

/// Options of `inb_box_iou`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_box_iou_options {
    /// `sizeof(inb_box_iou_options)`.
    pub size: u32,
    /// `INB_IOU` or `INB_IOF`.
    pub mode: inb_overlap,
    /// 1 to pair each box only with the one in the same row of the other set, or else 0.
    pub aligned: i32,
    /// 0 or 1, which is added to every width and height.
    pub offset: i32,
}

/// Options of `inb_box_iou_rotated`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_box_iou_rotated_options {
    /// `sizeof(inb_box_iou_rotated_options)`.
    pub size: u32,
    /// `INB_IOU` or `INB_IOF`.
    pub mode: inb_overlap,
    /// 1 to pair each box only with the one in the same row of the other set, or else 0.
    pub aligned: i32,
    /// 1 to negate every angle, or else 0.
    pub counter_clockwise: i32,
}

fn read_options(shape: Shape, mode: inb_overlap, aligned: i32) -> Result<Options> {
    ensure!(
        mode == INB_IOU || mode == INB_IOF,
        INB_ERROR_INVALID_ARGUMENT,
        "options.mode is {mode}; it must be INB_IOU or INB_IOF"
    );
    Ok(Options { shape, over_first: mode == INB_IOF, row_wise: read_flag("aligned", aligned)? })
}

/// The overlap of each box of `a` with each box of `b`, with the arithmetic of torchvision's
/// `box_iou`. Needs no workspace.
///
///   a    f16, bf16, f32 or f64 [N, 4]  x1, y1, x2, y2
///   b    f16, bf16, f32 or f64 [M, 4]  M is N if aligned
///   out  [N, M], or [N] if aligned     f64 if either input is, and otherwise f32
///
/// It computes in the type of `out`. A NaN coordinate gives NaN, and so does 0 / 0. A non-finite
/// coordinate sets `INB_WARN_NOT_FINITE`, unless `out` is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_box_iou(
    a: *const inb_tensor,
    b: *const inb_tensor,
    options: *const inb_box_iou_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options)?;
        let offset = read_flag("offset", given.offset)?.into();
        let options = read_options(Shape::Upright { offset }, given.mode, given.aligned)?;
        let (a, b) = (CALL.required("a", a)?, CALL.required("b", b)?);
        box_iou::run(&a, &b, options, &CALL.required("out", out)?, &read_call(call)?)
    })
}

/// The overlap of each rotated box of `a` with each one of `b`, from 0 to 1. Needs no workspace.
///
///   a    f16, bf16, f32 or f64 [N, 5]  cx, cy, w, h, and radians from the x axis towards the y axis
///   b    f16, bf16, f32 or f64 [M, 5]  M is N if aligned
///   out  [N, M], or [N] if aligned     f64 if either input is, and otherwise f32
///
/// It computes in the type of `out`. A box overlaps nothing unless its sides are positive and its area
/// is from 1e-14 to 1e37, or in f64 from 1e-250 to 1e300. A non-finite field gives NaN, and sets
/// `INB_WARN_NOT_FINITE` unless `out` is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_box_iou_rotated(
    a: *const inb_tensor,
    b: *const inb_tensor,
    options: *const inb_box_iou_rotated_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options)?;
        let negated = read_flag("counter_clockwise", given.counter_clockwise)?;
        let turn = if negated { -1.0 } else { 1.0 };
        let options = read_options(Shape::Rotated { turn }, given.mode, given.aligned)?;
        let (a, b) = (CALL.required("a", a)?, CALL.required("b", b)?);
        box_iou::run(&a, &b, options, &CALL.required("out", out)?, &read_call(call)?)
    })
}
