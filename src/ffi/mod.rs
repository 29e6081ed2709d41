//! The C ABI. Exports convert their arguments, guard against panics, and call `ops`.
//!
//! Every export has one safety contract, stated at the top of the header: pointers are null or
//! valid, host tensors lie in live memory, and the stream is live.

#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod allocator;
mod barrier;
mod call;
mod descriptor;
mod float_mode;
mod generated;
mod library;
mod memory;
mod options;
mod rotation;
mod stop;

pub use {allocator::*, call::*, descriptor::*, generated::*, library::*, memory::*, rotation::*};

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
