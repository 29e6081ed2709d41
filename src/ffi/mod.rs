//! The C ABI. Exports convert their arguments, guard against panics, and call `ops`.
//!
//! Every export has one safety contract, stated at the top of the header: pointers are null or
//! valid, host tensors lie in live memory, and the stream is live.

#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod aggregate;
mod allocator;
mod barrier;
mod box_iou;
mod call;
mod cluster;
mod convert;
mod descriptor;
mod float_mode;
mod focal_loss;
mod image;
mod letterbox;
mod library;
mod memory;
mod neighbors;
mod nms;
mod roi_align;
mod scatter;
mod segment_reduce;
mod soft_nms;
mod voxels;
mod warp;

pub use {
    aggregate::*, allocator::*, box_iou::*, call::*, cluster::*, convert::*, descriptor::*,
    focal_loss::*, image::*, letterbox::*, library::*, memory::*, neighbors::*, nms::*,
    roi_align::*, scatter::*, segment_reduce::*, soft_nms::*, voxels::*, warp::*,
};

use crate::error::Result;

/// Stores a result that the caller may not want.
///
/// # Safety
/// `out` is null or writable.
unsafe fn store<T>(out: *mut T, value: T) {
    if !out.is_null() {
        // SAFETY: the caller's contract.
        unsafe { out.write_unaligned(value) }
    }
}

fn check_not_null<T>(name: &str, pointer: *const T) -> Result<()> {
    ensure!(!pointer.is_null(), INB_ERROR_NULL_POINTER, "{name} is null; it is required");
    Ok(())
}

/// An option that has an f32 field, and an f64 field that takes its place unless it is zero.
fn widest(narrow: f32, wide: f64) -> f64 {
    if wide == 0.0 { narrow.into() } else { wide }
}

fn read_flag(name: &str, value: i32) -> Result<bool> {
    ensure!(
        value == 0 || value == 1,
        INB_ERROR_INVALID_ARGUMENT,
        "options.{name} is {value}; it must be 0 or 1"
    );
    Ok(value == 1)
}

fn check_reserved(reserved: u32) -> Result<()> {
    ensure!(
        reserved == 0,
        INB_ERROR_INVALID_ARGUMENT,
        "options.reserved is {reserved}; it must be zero"
    );
    Ok(())
}

/// The three fields with which an options struct names a label to ignore.
fn read_ignore_index(index: i64, has_index: i32, reserved: u32) -> Result<Option<i64>> {
    check_reserved(reserved)?;
    Ok(read_flag("has_ignore_index", has_index)?.then_some(index))
}
