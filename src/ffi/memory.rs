//! Exports that let a program use a GPU without a CUDA toolkit.

use super::barrier::guard;
use super::{check_not_null, store};
use crate::cuda::{Stream, helpers};
use crate::error::inb_status;
use std::ffi::c_void;

/// Allocates uninitialised memory on `device`. Zero bytes give null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_allocate(
    device: i32,
    bytes: usize,
    out_data: *mut *mut c_void,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        check_not_null("out_data", out_data)?;
        store(out_data, std::ptr::without_provenance_mut(helpers::allocate(device, bytes)?));
        Ok(())
    })
}

/// Frees memory from `inb_allocate`, after the work queued so far on `stream`. Null does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_free(data: *mut c_void, stream: *mut c_void) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        if data.is_null() { Ok(()) } else { helpers::free(data.addr(), Stream::new(stream)) }
    })
}

/// Finds the device that holds `data`, or that allocated it if it is pinned or managed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_device_of(data: *const c_void, out_device: *mut i32) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        check_not_null("out_device", out_device)?;
        store(out_device, helpers::device_of(data.addr())?);
        Ok(())
    })
}

/// Copies bytes to, from or within one device, in order on `stream`. If either side is on the host,
/// it waits for the copy, and then reports like `inb_stream_wait`. Device extents are checked, and
/// the two sides cannot overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_copy(
    destination: *mut c_void,
    source: *const c_void,
    bytes: usize,
    stream: *mut c_void,
) -> inb_status {
    let (to, from) = (destination.expose_provenance(), source.expose_provenance());
    let bytes = i64::try_from(bytes).unwrap_or(i64::MAX);
    // SAFETY: the header's contract.
    guard(|| unsafe {
        if bytes == 0 { Ok(()) } else { helpers::copy(to, from, bytes, Stream::new(stream)) }
    })
}

/// Creates a stream on `device` that does not synchronise with the default stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_stream_create(
    device: i32,
    out_stream: *mut *mut c_void,
) -> inb_status {
    // SAFETY: the header's contract.
    unsafe { create_stream(device, false, out_stream) }
}

/// Creates a stream on `device` that waits for the default stream's earlier work, as the default
/// stream does for its. So `inb_free` on the default stream is safe for memory that it uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_stream_create_blocking(
    device: i32,
    out_stream: *mut *mut c_void,
) -> inb_status {
    // SAFETY: the header's contract.
    unsafe { create_stream(device, true, out_stream) }
}

unsafe fn create_stream(device: i32, blocks: bool, out_stream: *mut *mut c_void) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        check_not_null("out_stream", out_stream)?;
        store(out_stream, helpers::create_stream(device, blocks)?.cast());
        Ok(())
    })
}

/// Destroys a stream that this library created. Its queued work still finishes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_stream_destroy(stream: *mut c_void) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe { helpers::destroy_stream(Stream::new(stream)) })
}

/// Waits for the work queued on a stream of `device`. Null is its default stream. Afterwards it
/// gives `INB_ERROR_OUT_OF_RANGE` if a call of this thread has met such a value on the device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_stream_wait(device: i32, stream: *mut c_void) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| helpers::wait(device, unsafe { Stream::new(stream) }))
}

/// Stores 1 if `inb_stream_wait` would have nothing to wait for, or else 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_stream_is_idle(
    device: i32,
    stream: *mut c_void,
    out_is_idle: *mut i32,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        check_not_null("out_is_idle", out_is_idle)?;
        store(out_is_idle, helpers::is_idle(device, Stream::new(stream))?.into());
        Ok(())
    })
}
