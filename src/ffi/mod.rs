//! The C ABI. Exports convert their arguments, guard against panics, and call `ops`.
//!
//! Every export has one safety contract, stated at the top of the header: pointers are null or
//! valid, host tensors lie in live memory, and the stream is live.

#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod aggregate;
mod barrier;
mod box_iou;
mod call;
mod cluster;
mod convert;
mod descriptor;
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
    aggregate::*, box_iou::*, call::*, cluster::*, convert::*, descriptor::*, focal_loss::*,
    image::*, letterbox::*, library::*, memory::*, neighbors::*, nms::*, roi_align::*, scatter::*,
    segment_reduce::*, soft_nms::*, voxels::*, warp::*,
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

fn read_flag(name: &str, value: i32) -> Result<bool> {
    ensure!(
        value == 0 || value == 1,
        INB_ERROR_INVALID_ARGUMENT,
        "options.{name} is {value}; it must be 0 or 1"
    );
    Ok(value == 1)
}
