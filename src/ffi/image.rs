//! Exports for images.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::descriptor::{CALL, inb_tensor};
use crate::error::inb_status;
use crate::ops::image::resize::{self, Interpolation};

/// How samples between pixels are formed. The values are OpenCV's.
pub type inb_interpolation = i32;
/// The pixel that `cv::resize` picks with `INTER_NEAREST`.
pub const INB_NEAREST: inb_interpolation = 0;
/// Bilinear, with pixel centres at half-integers.
pub const INB_LINEAR: inb_interpolation = 1;
/// Bicubic.
pub const INB_CUBIC: inb_interpolation = 2;

/// Whose results to reproduce, where OpenCV's CPU and CUDA functions differ.
pub type inb_convention = i32;
/// Those of the functions in `cv`.
pub const INB_OPENCV: inb_convention = 0;
/// Those of the functions in `cv::cuda`.
pub const INB_OPENCV_CUDA: inb_convention = 1;

/// Options of `inb_resize`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_resize_options {
    /// `sizeof(inb_resize_options)`.
    pub size: u32,
    /// `INB_NEAREST` or `INB_LINEAR`.
    pub interpolation: inb_interpolation,
}

/// Resizes `image` to the height and width of `out`, as `cv::resize` does. Needs no workspace.
///
///   image  u8 or f32 [H, W], [H, W, C] or [N, H, W, C]
///   out    the same, with its own height and width
///
/// Strides give the layout: a planar image is [H, W, C] with strides W, 1, H * W. An empty `out`
/// does nothing; otherwise `image` needs at least one pixel. A NaN or an infinity reaches only the
/// pixels in which it has some weight, and sets no warning.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_resize(
    image: *const inb_tensor,
    options: *const inb_resize_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let interpolation = match read_sized("options", options)?.interpolation {
            INB_NEAREST => Interpolation::Nearest,
            INB_LINEAR => Interpolation::Linear,
            other => Err(error!(
                INB_ERROR_INVALID_ARGUMENT,
                "options.interpolation is {other}; it must be INB_NEAREST or INB_LINEAR"
            ))?,
        };
        let (image, out) = (CALL.required("image", image)?, CALL.required("out", out)?);
        resize::run(&image, interpolation, &out, &read_call(call)?)
    })
}
