//! The export that copies and converts tensors.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::descriptor::{CALL, inb_tensor};
use super::read_flag;
use crate::error::inb_status;
use crate::ops::image::convert;

/// Options of `inb_convert`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_convert_options {
    /// `sizeof(inb_convert_options)`.
    pub size: u32,
    /// 1 to apply `scale` and `shift`, or 0.
    pub is_scaled: i32,
    /// Each element is multiplied by this.
    pub scale: f64,
    /// And then this is added.
    pub shift: f64,
}

/// Copies `source` into `out`, whatever their strides and dtypes. Needs no workspace.
///
///   source  any dtype, with up to 4 axes; with strides of zero, it fills `out`
///   mask    null, or u8 or bool with that shape: where it is 0, `out` is left as it was
///   out     any dtype, with that shape
///
/// Between equal dtypes, without scaling, it copies the bits. Otherwise it computes in f64. Integers
/// round half to even and saturate, and NaN becomes 0. f16 and bf16 are rounded through f32.
/// bool, u32 and u64 can only be copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_convert(
    source: *const inb_tensor,
    mask: *const inb_tensor,
    options: *const inb_convert_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let inb_convert_options { is_scaled, scale, shift, .. } = read_sized("options", options)?;
        let scaling = read_flag("is_scaled", is_scaled)?.then_some([scale, shift]);
        let (source, mask) = (CALL.required("source", source)?, CALL.optional("mask", mask)?);
        convert::run(
            &source,
            mask.as_ref(),
            scaling,
            &CALL.required("out", out)?,
            &read_call(call)?,
        )
    })
}
