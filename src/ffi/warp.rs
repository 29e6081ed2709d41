//! Exports for warping images.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_grown};
use super::check_not_null;
use super::descriptor::{CALL, inb_tensor};
use super::image::{
    INB_CUBIC, INB_LINEAR, INB_NEAREST, INB_OPENCV, INB_OPENCV_CUDA, inb_convention,
    inb_interpolation,
};
use super::read_flag;
use crate::error::{Result, inb_status};
use crate::ops::image::fill::Fill;
use crate::ops::image::warp::{self, Border, Filter, Style, Transform};
use crate::tensor::Tensor;
use std::mem::offset_of;

/// What lies outside an image whose row is abc. The values are OpenCV's.
pub type inb_border = i32;
/// The fill.
pub const INB_BORDER_CONSTANT: inb_border = 0;
/// aaa|abc|ccc
pub const INB_BORDER_REPLICATE: inb_border = 1;
/// cba|abc|cba
pub const INB_BORDER_REFLECT: inb_border = 2;
/// abc|abc|abc
pub const INB_BORDER_WRAP: inb_border = 3;
/// bcb|abc|bab
pub const INB_BORDER_REFLECT_101: inb_border = 4;

/// The kind of a warp's matrix.
pub type inb_transform = i32;
/// 2 x 3.
pub const INB_AFFINE: inb_transform = 0;
/// 3 x 3.
pub const INB_PERSPECTIVE: inb_transform = 1;

/// Options of `inb_warp`. `inb_warp_maps` reads only `transform`, `inverse` and `matrix`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_warp_options {
    /// `sizeof(inb_warp_options)`.
    pub size: u32,
    /// `INB_AFFINE` or `INB_PERSPECTIVE`.
    pub transform: inb_transform,
    /// 0 if the matrix takes the source to the output, or 1 if it takes the output to the source.
    pub inverse: i32,
    /// `INB_NEAREST`, `INB_LINEAR` or `INB_CUBIC`.
    pub interpolation: inb_interpolation,
    /// Applied to each tap.
    pub border: inb_border,
    /// With `INB_OPENCV`, nearest rounds half to even and cubic has a = -0.75. With
    /// `INB_OPENCV_CUDA`, nearest truncates toward zero and cubic has a = -0.5.
    pub convention: inb_convention,
    /// Channel c of a constant border is `fill[c % 4]`. It is rounded to a pixel type, and must be
    /// within its range. The dtype of a label image must hold it exactly.
    pub fill: [f32; 4],
    /// By rows. An affine matrix is the first six.
    pub matrix: [f64; 9],
    /// Null, or in place of `fill`, and needed for a label from 2^24 on: i64, u64 or f64, of rank 0
    /// or [C]. It is on the host wherever the image is, and is read before the call returns.
    pub exact_fill: *const inb_tensor,
}

/// cbindgen:ignore
const FIRST_WARP_SIZE: usize = offset_of!(inb_warp_options, exact_fill);

/// Options of `inb_remap`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_remap_options {
    /// `sizeof(inb_remap_options)`.
    pub size: u32,
    /// 1 if the maps hold offsets from each output pixel's own position, or else 0.
    pub relative: i32,
    /// This field and the rest are as in `inb_warp_options`.
    pub interpolation: inb_interpolation,
    /// Applied to each tap.
    pub border: inb_border,
    /// Decides how nearest rounds, and the coefficient of cubic.
    pub convention: inb_convention,
    /// The channels of a constant border.
    pub fill: [f32; 4],
    /// Must be zero.
    pub reserved: u32,
    /// Null, or in place of `fill`.
    pub exact_fill: *const inb_tensor,
}

/// The meaning of an option's value. `rule` lists the values.
fn choose<T: Copy>(name: &str, value: i32, meanings: &[(i32, T)], rule: &str) -> Result<T> {
    let found = meanings.iter().find(|&&(code, _)| code == value).map(|&(_, meaning)| meaning);
    found.ok_or_else(|| {
        error!(INB_ERROR_INVALID_ARGUMENT, "options.{name} is {value}; it must be {rule}")
    })
}

fn style<'a>(
    interpolation: inb_interpolation,
    border: inb_border,
    convention: inb_convention,
    fill: Fill<'a>,
    fills: Option<&'a Tensor>,
) -> Result<Style<'a>> {
    let filters =
        &[(INB_NEAREST, Filter::Nearest), (INB_LINEAR, Filter::Linear), (INB_CUBIC, Filter::Cubic)];
    let borders = &[
        (INB_BORDER_CONSTANT, Border::Constant),
        (INB_BORDER_REPLICATE, Border::Replicate),
        (INB_BORDER_REFLECT, Border::Reflect),
        (INB_BORDER_WRAP, Border::Wrap),
        (INB_BORDER_REFLECT_101, Border::Reflect101),
    ];
    let conventions = &[(INB_OPENCV, false), (INB_OPENCV_CUDA, true)];
    let filter =
        choose("interpolation", interpolation, filters, "INB_NEAREST, INB_LINEAR or INB_CUBIC")?;
    let border = choose("border", border, borders, "one of the INB_BORDER_ values")?;
    let like_opencv_cuda =
        choose("convention", convention, conventions, "INB_OPENCV or INB_OPENCV_CUDA")?;
    Ok(Style { filter, border, like_opencv_cuda, fill, fills })
}

fn transform<'a>(
    options: &inb_warp_options,
    matrices: Option<&'a Tensor>,
) -> Result<Transform<'a>> {
    let kinds = &[(INB_AFFINE, false), (INB_PERSPECTIVE, true)];
    let is_perspective =
        choose("transform", options.transform, kinds, "INB_AFFINE or INB_PERSPECTIVE")?;
    let is_inverse = read_flag("inverse", options.inverse)?;
    Ok(Transform { matrices, matrix: options.matrix, is_perspective, is_inverse })
}

/// Warps `image` into `out`, as `cv::warpAffine` or `cv::warpPerspective` does. Integers are pixel
/// centres. Needs no workspace.
///
///   image     as for `inb_resize`: of a pixel type, or with nearest of any dtype
///   matrices  null, or in place of `options.matrix`: f32 or f64 [R, 3], or [N, R, 3] for a batch,
///             where R is 2 for an affine warp and 3 for a perspective one
///   fills     null, or in place of `options.fill` for a pixel type: f32 [C]. Only the kernel
///             reads it, so a value outside the type's range is saturated
///   out       like `image`, with its own height and width
///
/// An empty `out` does nothing; otherwise `image` needs at least one pixel. A source coordinate is
/// clamped to +-2^30, and NaN counts as -2^30, so the border decides such a pixel. One that is not
/// finite, as from a singular matrix or a zero divisor, sets `INB_WARN_NOT_FINITE`. Without a word
/// for warnings, a matrix on the host that is not finite or cannot be inverted is refused. No side
/// of `image` or `out` is over 2^24.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_warp(
    image: *const inb_tensor,
    matrices: *const inb_tensor,
    fills: *const inb_tensor,
    options: *const inb_warp_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let options = read_grown("options", options, FIRST_WARP_SIZE)?;
        let inb_warp_options { interpolation, border, convention, fill, .. } = options;
        let (image, out) = (CALL.required("image", image)?, CALL.required("out", out)?);
        let (matrices, fills) =
            (CALL.optional("matrices", matrices)?, CALL.optional("fills", fills)?);
        let transform = transform(&options, matrices.as_ref())?;
        let exact_fill = CALL.optional("exact_fill", options.exact_fill)?;
        let fill = Fill { short: fill, exact: exact_fill.as_ref() };
        let style = style(interpolation, border, convention, fill, fills.as_ref())?;
        warp::warp(&image, &transform, &style, &out, &read_call(call)?)
    })
}

/// Samples `image` at the points of two maps, as `cv::remap` does. The rest is as for `inb_warp`.
///
///   map_x, map_y  f32 with the height and width of `out`: both [H, W], or [N, H, W] for a batch
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_remap(
    image: *const inb_tensor,
    map_x: *const inb_tensor,
    map_y: *const inb_tensor,
    fills: *const inb_tensor,
    options: *const inb_remap_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let options = read_grown("options", options, offset_of!(inb_remap_options, reserved))?;
        let inb_remap_options {
            relative, interpolation, border, convention, fill, reserved, ..
        } = options;
        ensure!(
            reserved == 0,
            INB_ERROR_INVALID_ARGUMENT,
            "options.reserved is {reserved}; it must be zero"
        );
        let (image, out) = (CALL.required("image", image)?, CALL.required("out", out)?);
        let maps = [&CALL.required("map_x", map_x)?, &CALL.required("map_y", map_y)?];
        let fills = CALL.optional("fills", fills)?;
        let exact_fill = CALL.optional("exact_fill", options.exact_fill)?;
        let fill = Fill { short: fill, exact: exact_fill.as_ref() };
        let style = style(interpolation, border, convention, fill, fills.as_ref())?;
        warp::remap(&image, maps, read_flag("relative", relative)?, &style, &out, &read_call(call)?)
    })
}

/// Writes the points that `inb_warp` samples, so that `inb_remap` of them gives the same bits.
/// Needs no workspace.
///
///   matrices      as for `inb_warp`
///   map_x, map_y  f32, both [H, W] or both [N, H, W]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_warp_maps(
    matrices: *const inb_tensor,
    options: *const inb_warp_options,
    map_x: *const inb_tensor,
    map_y: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let (options, matrices) = (
            read_grown("options", options, FIRST_WARP_SIZE)?,
            CALL.optional("matrices", matrices)?,
        );
        let (map_x, map_y) = (CALL.required("map_x", map_x)?, CALL.required("map_y", map_y)?);
        let transform = transform(&options, matrices.as_ref())?;
        warp::build_maps(&transform, &map_x, &map_y, &read_call(call)?)
    })
}

/// Writes the six entries of the affine matrix with which `inb_warp` is `cv::cuda::rotate`: a turn
/// about (0, 0), counter-clockwise on the screen, and then a shift. Quarter turns are exact.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_rotation_matrix(
    degrees: f64,
    x_shift: f64,
    y_shift: f64,
    out_matrix: *mut f64,
) -> inb_status {
    guard(|| {
        check_not_null("out_matrix", out_matrix)?;
        let entries = warp::rotation(degrees, x_shift, y_shift)?;
        // SAFETY: the header's contract.
        unsafe { out_matrix.cast::<[f64; 6]>().write_unaligned(entries) };
        Ok(())
    })
}
