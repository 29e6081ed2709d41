//! Structs that start with their size, and the one that says how a call runs.

use super::allocator::{self, inb_output_allocator};
use super::check_not_null;
use super::descriptor::{CALL, inb_tensor};
use super::stop::{self, inb_stop_check};
use crate::cuda::Stream;
use crate::error::Result;
use crate::ops::Call;
use crate::tensor::{Dtype, Layout, Memory, Tensor};
use std::ffi::c_void;
use std::mem::{MaybeUninit, offset_of};

/// With a count on the host, return as soon as it is known. The other outputs are then complete
/// only for later work on the same stream.
pub const INB_CALL_EARLY_COUNT: u32 = 1;

/// How an operator runs. Passing null is the same as zeroing every field after `size`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_call {
    /// `sizeof(inb_call)`.
    pub size: u32,
    /// Zero, or `INB_CALL_EARLY_COUNT`.
    pub flags: u32,
    /// A `CUstream` or `cudaStream_t` of the tensors' device. Null is the legacy default stream,
    /// and 0x2 the per-thread one. Host calls ignore it.
    pub stream: *mut c_void,
    /// Device memory for scratch, at any alignment and with any content, or null to use the
    /// library's pool. Calls that may run at the same time need one each. Host calls ignore it.
    pub workspace: *mut c_void,
    /// At least what the operator's query reports.
    pub workspace_bytes: usize,
    /// Null, or one aligned i32 beside the data, into which the call ORs `INB_WARN_` bits. With it,
    /// a value that is out of range sets a bit instead of giving `INB_ERROR_OUT_OF_RANGE`.
    pub warnings: *const inb_tensor,
    /// Null, or a function that allocates the outputs whose length depends on the data, once that
    /// is known. Describe those outputs with a first length of 0, and put `count` on the host. The
    /// function is called at most once, on the calling thread, with them in the order of the
    /// arguments. Operators without a `count` ignore it.
    pub allocate_outputs: inb_output_allocator,
    /// The first argument of `allocate_outputs`.
    pub allocator_context: *mut c_void,
    /// The most threads that a host call may use, the caller's included. Zero means one. They end
    /// before the call returns, and their number changes no result.
    pub threads: usize,
    /// Null, or a function that a long host call asks about ten times a second, on the calling
    /// thread. If it returns nonzero, the call soon ends with `INB_ERROR_STOPPED`. A child that it
    /// forks must not return from it.
    pub should_stop: inb_stop_check,
    /// The argument of `should_stop`.
    pub stop_context: *mut c_void,
}

/// No struct will grow this large, so a size above it is an uninitialised field.
const LARGEST_STRUCT: usize = 1024;

/// Reads a struct that starts with its size, and was first released with `first_size` bytes. The
/// fields that an older caller lacks are zero, and a newer caller's extra ones must be.
///
/// # Safety
/// `T` is plain data that starts with a `u32`, and `pointer` is null or has that many bytes.
pub(super) unsafe fn read_sized<T: Copy>(
    name: &str,
    pointer: *const T,
    first_size: usize,
) -> Result<T> {
    check_not_null(name, pointer)?;
    // SAFETY: the caller's contract.
    let size = unsafe { pointer.cast::<u32>().read_unaligned() } as usize;
    let known = size_of::<T>();
    // No release's struct ends within a field.
    let is_whole = size == first_size || size > known || size.is_multiple_of(align_of::<T>());
    ensure!(
        is_whole && (first_size..=LARGEST_STRUCT).contains(&size),
        INB_ERROR_INVALID_ARGUMENT,
        "{name}.size is {size}; it must be the size of the struct, {known}"
    );
    // SAFETY: the caller's contract.
    let bytes = unsafe { std::slice::from_raw_parts(pointer.cast::<u8>(), size) };
    let (fields, extra) = bytes.split_at(size.min(known));
    ensure!(
        extra.iter().all(|&byte| byte == 0),
        INB_ERROR_INVALID_ARGUMENT,
        "{name}.size is {size}, and it sets fields past the {known} bytes that this version knows"
    );
    let mut value = MaybeUninit::<T>::zeroed();
    // SAFETY: `fields` is no longer than a `T`, for which any bytes are a value.
    unsafe {
        value.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(fields.as_ptr(), fields.len());
        Ok(value.assume_init())
    }
}

/// # Safety
/// `call` is null or meets the header's contract.
pub(super) unsafe fn read_call(call: *const inb_call) -> Result<Call> {
    if call.is_null() {
        return Ok(Call::PLAIN);
    }
    // SAFETY: the caller's contract.
    let call = unsafe { read_sized("call", call, offset_of!(inb_call, allocate_outputs)) }?;
    let inb_call { flags, workspace, workspace_bytes, .. } = call;
    ensure!(
        flags & !INB_CALL_EARLY_COUNT == 0,
        INB_ERROR_INVALID_ARGUMENT,
        "call.flags is {flags}; it must be zero or INB_CALL_EARLY_COUNT"
    );
    let describe = || {
        let shape = &[i64::try_from(workspace_bytes).unwrap_or(i64::MAX)];
        let (data, dtype, memory) = (workspace.addr(), Dtype::U8, Memory::Device);
        Tensor::new("workspace", &Layout { data, dtype, memory, shape, strides: &[1] })
    };
    let workspace = (!workspace.is_null() || workspace_bytes > 0).then(describe).transpose()?;
    // SAFETY: the caller's contract.
    let (stream, warnings) =
        unsafe { (Stream::new(call.stream), CALL.optional("warnings", call.warnings)?) };
    // SAFETY: the caller's contract.
    let allocator = unsafe { allocator::wrap(call.allocate_outputs, call.allocator_context) };
    // SAFETY: the caller's contract.
    let stop = unsafe { stop::wrap(call.should_stop, call.stop_context) };
    let (early_count, threads) = (flags == INB_CALL_EARLY_COUNT, call.threads.max(1));
    Ok(Call { stream, workspace, warnings, early_count, allocator, threads, stop })
}
