//! Exports about the library as a whole.

use super::barrier::{guard, last_message};
use super::{check_not_null, store};
use crate::cuda;
use crate::error::inb_status;
use std::ffi::c_char;

/// The library's version, as "major.minor.patch".
#[unsafe(no_mangle)]
pub extern "C" fn inb_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The message of this thread's latest failure, or "". The next failure overwrites it.
#[unsafe(no_mangle)]
pub extern "C" fn inb_last_error() -> *const c_char {
    last_message()
}

/// Writes text for a bug report: version, driver, devices and the code that each runs, or why there
/// is no GPU. It finds out by doing `inb_preload` on every device.
///
/// Writes at most `capacity` bytes, the final NUL included. `out_bytes`, unless null, receives the
/// capacity that the whole text needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_report(
    out_text: *mut c_char,
    capacity: usize,
    out_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract, and at most `capacity` bytes are written.
    guard(|| unsafe {
        if capacity > 0 {
            check_not_null("out_text", out_text)?;
        }
        let text = crate::report::report();
        if capacity > 0 {
            let length = text.floor_char_boundary(capacity - 1);
            out_text.copy_from_nonoverlapping(text.as_ptr().cast(), length);
            out_text.add(length).write(0);
        }
        store(out_bytes, text.len() + 1);
        Ok(())
    })
}

/// Starts CUDA and counts the devices. Without a usable one it stores 0, and the status says why.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_device_count(out_count: *mut i32) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        check_not_null("out_count", out_count)?;
        let devices = cuda::devices();
        store(out_count, devices.as_ref().map_or(0, |devices| devices.len() as i32));
        devices.map(drop)
    })
}

/// Loads every operator on `device` now. An operator's first use does so otherwise, which can
/// synchronise the device.
#[unsafe(no_mangle)]
pub extern "C" fn inb_preload(device: i32) -> inb_status {
    guard(|| cuda::helpers::preload(device))
}

/// Returns the idle memory of the library's scratch pools to the driver. Never starts CUDA.
#[unsafe(no_mangle)]
pub extern "C" fn inb_trim() -> inb_status {
    guard(cuda::helpers::trim)
}
