//! Exports that resize images.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::descriptor::{CALL, inb_tensor};
use super::read_flag;
use crate::error::{Result, inb_status};
use crate::ops::image::conventions::{Convention, Interpolation, Method};
use crate::ops::image::resize::{self, Direction};

/// How samples between pixels are formed. The values are OpenCV's.
pub type inb_interpolation = i32;
/// One pixel, by the convention's own rule.
pub const INB_NEAREST: inb_interpolation = 0;
/// Bilinear.
pub const INB_LINEAR: inb_interpolation = 1;
/// Bicubic.
pub const INB_CUBIC: inb_interpolation = 2;
/// The mean over an output pixel. Not for warps.
pub const INB_AREA: inb_interpolation = 3;
/// Four lobes, or three with antialiasing. Not for warps.
pub const INB_LANCZOS: inb_interpolation = 4;
/// The pixel under the output pixel's centre. Not for warps.
pub const INB_NEAREST_EXACT: inb_interpolation = 6;

/// Whose pixels to reproduce. Warps take only the first two.
pub type inb_convention = i32;
/// Those of the functions in `cv`.
pub const INB_OPENCV: inb_convention = 0;
/// Those of the functions in `cv::cuda`.
pub const INB_OPENCV_CUDA: inb_convention = 1;
/// Those of `torch.nn.functional.interpolate`.
pub const INB_PYTORCH: inb_convention = 2;
/// The same with `align_corners=True`, for `INB_LINEAR` and `INB_CUBIC`.
pub const INB_PYTORCH_ALIGN_CORNERS: inb_convention = 3;
/// Those of Pillow's `Image.resize`, which always antialiases.
pub const INB_PILLOW: inb_convention = 4;

pub(super) fn read_method(
    interpolation: inb_interpolation,
    convention: inb_convention,
    antialias: i32,
) -> Result<Method> {
    let interpolation = match interpolation {
        INB_NEAREST => Interpolation::Nearest,
        INB_LINEAR => Interpolation::Linear,
        INB_CUBIC => Interpolation::Cubic,
        INB_AREA => Interpolation::Area,
        INB_LANCZOS => Interpolation::Lanczos,
        INB_NEAREST_EXACT => Interpolation::NearestExact,
        other => Err(error!(
            INB_ERROR_INVALID_ARGUMENT,
            "options.interpolation is {other}; it must be INB_NEAREST, INB_LINEAR, INB_CUBIC, \
             INB_AREA, INB_LANCZOS or INB_NEAREST_EXACT"
        ))?,
    };
    let convention = match convention {
        INB_OPENCV => Convention::OpenCv,
        INB_OPENCV_CUDA => Convention::OpenCvCuda,
        INB_PYTORCH => Convention::PyTorch,
        INB_PYTORCH_ALIGN_CORNERS => Convention::AlignCorners,
        INB_PILLOW => Convention::Pillow,
        other => Err(error!(
            INB_ERROR_INVALID_ARGUMENT,
            "options.convention is {other}; it must be INB_OPENCV, INB_OPENCV_CUDA, INB_PYTORCH, \
             INB_PYTORCH_ALIGN_CORNERS or INB_PILLOW"
        ))?,
    };
    Ok(Method { interpolation, convention, antialias: read_flag("antialias", antialias)? })
}

/// Options of `inb_resize`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_resize_options {
    /// `sizeof(inb_resize_options)`.
    pub size: u32,
    /// Any `inb_interpolation`.
    pub interpolation: inb_interpolation,
    /// Any `inb_convention`.
    pub convention: inb_convention,
    /// 1 widens a linear, cubic or Lanczos filter by the ratio, as PyTorch and Pillow do.
    pub antialias: i32,
    /// Zero, or the factor that the height was computed from, by rounding or flooring. Rows are
    /// then sampled by it, as with OpenCV's `fy` and PyTorch's `scale_factor`.
    pub scale_y: f64,
    /// Likewise for the width.
    pub scale_x: f64,
}

/// Resizes `image` to the height and width of `out`. Needs no workspace.
///
///   image  [H, W], [H, W, C] or [N, H, W, C] of a pixel type: u8, u16, i16, f16, bf16 or f32. With
///          nearest it may be a label image, of any other dtype, whose bits are copied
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
        let options = read_sized("options", options)?;
        let method = read_method(options.interpolation, options.convention, options.antialias)?;
        let factors =
            [options.scale_y, options.scale_x].map(|factor| (factor != 0.0).then_some(factor));
        let (image, out) = (CALL.required("image", image)?, CALL.required("out", out)?);
        resize::resize(&image, method, factors, &out, &read_call(call)?)
    })
}

/// A step in a Gaussian pyramid.
pub type inb_pyramid_direction = i32;
/// `cv::pyrDown`: to half the height and width, rounded up.
pub const INB_PYRAMID_DOWN: inb_pyramid_direction = 0;
/// `cv::pyrUp`: to twice the height and width.
pub const INB_PYRAMID_UP: inb_pyramid_direction = 1;

/// Options of `inb_pyramid`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_pyramid_options {
    /// `sizeof(inb_pyramid_options)`.
    pub size: u32,
    /// `INB_PYRAMID_DOWN` or `INB_PYRAMID_UP`.
    pub direction: inb_pyramid_direction,
}

/// Blurs and halves an image, or doubles and blurs it. The tensors are as for `inb_resize`, of a
/// pixel type. Needs no workspace.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_pyramid(
    image: *const inb_tensor,
    options: *const inb_pyramid_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let direction = match read_sized("options", options)?.direction {
            INB_PYRAMID_DOWN => Direction::Down,
            INB_PYRAMID_UP => Direction::Up,
            other => Err(error!(
                INB_ERROR_INVALID_ARGUMENT,
                "options.direction is {other}; it must be INB_PYRAMID_DOWN or INB_PYRAMID_UP"
            ))?,
        };
        let (image, out) = (CALL.required("image", image)?, CALL.required("out", out)?);
        resize::pyramid(&image, direction, &out, &read_call(call)?)
    })
}
