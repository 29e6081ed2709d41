//! The export that prepares a model's input.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_grown};
use super::descriptor::{CALL, inb_tensor};
use super::image::{inb_convention, inb_interpolation, read_method};
use super::{check_not_null, read_flag};
use crate::error::{Result, inb_status};
use crate::ops::heap::reserved;
use crate::ops::image::fill::Fill;
use crate::ops::image::letterbox::{self, Fit, Options};
use crate::tensor::Tensor;
use std::mem::offset_of;

/// How an image is fitted into the output.
pub type inb_fit = i32;
/// As large as its aspect allows, in the middle. An odd margin is wider below and on the right.
pub const INB_FIT_CENTRE: inb_fit = 0;
/// As large as its aspect allows, at the top left.
pub const INB_FIT_CORNER: inb_fit = 1;
/// Over the whole output, whatever its aspect.
pub const INB_FIT_STRETCH: inb_fit = 2;

/// Options of `inb_letterbox`. The fill, `mean` and `std` are in the order of the output's channels.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_letterbox_options {
    /// `sizeof(inb_letterbox_options)`.
    pub size: u32,
    /// How many descriptors `images` points to: at least 1.
    pub descriptors: i32,
    /// As for `inb_resize`.
    pub interpolation: inb_interpolation,
    /// As for `inb_resize`.
    pub convention: inb_convention,
    /// As for `inb_resize`.
    pub antialias: i32,
    /// Any `inb_fit`.
    pub fit: inb_fit,
    /// 1 leaves an image that is smaller than the output at its size.
    pub shrink_only: i32,
    /// 1 exchanges the first and third channels.
    pub swap_red_blue: i32,
    /// The padding, in the images' units. It is normalised like a pixel. One outside the range of
    /// the images' dtype is refused if `out`'s would saturate it.
    pub fill: [f32; 4],
    /// In the images' units.
    pub mean: [f32; 4],
    /// In the images' units, and not zero. 255 maps u8 to 0..1.
    pub std: [f32; 4],
    /// Null, or in place of `fill`, as in `inb_warp_options`.
    pub exact_fill: *const inb_tensor,
}

fn convert<'a>(
    options: &inb_letterbox_options,
    exact_fill: Option<&'a Tensor>,
) -> Result<Options<'a>> {
    ensure!(
        options.descriptors >= 1,
        INB_ERROR_INVALID_ARGUMENT,
        "options.descriptors is {}; it must be at least 1",
        options.descriptors
    );
    let fit = match options.fit {
        INB_FIT_CENTRE => Fit::Centre,
        INB_FIT_CORNER => Fit::Corner,
        INB_FIT_STRETCH => Fit::Stretch,
        other => Err(error!(
            INB_ERROR_INVALID_ARGUMENT,
            "options.fit is {other}; it must be INB_FIT_CENTRE, INB_FIT_CORNER or INB_FIT_STRETCH"
        ))?,
    };
    Ok(Options {
        method: read_method(options.interpolation, options.convention, options.antialias)?,
        fit,
        enlarge: !read_flag("shrink_only", options.shrink_only)?,
        swap_red_blue: read_flag("swap_red_blue", options.swap_red_blue)?,
        fill: Fill { short: options.fill, exact: exact_fill },
        mean: options.mean,
        deviation: options.std,
    })
}

/// Resizes each image as `inb_resize` does, pads it, and stores (pixel - mean) / std, in one pass.
/// Needs no workspace.
///
///   images      an array of `options.descriptors` tensors as for `inb_resize`, with one dtype and
///               1 to 4 channels, that hold N images between them
///   out         u8, u16, i16, f16, bf16 or f32 [N, H, W, C]; strides make it planar
///   placements  null, or f32 [N, 4]: each image's scale in x and y, and its left and top margin
///
/// Label images are copied: `out` has their dtype, `mean` is 0, `std` is 1, and the fill is exact.
///
/// A point (x, y) of an image lands at (x * scale_x + left, y * scale_y + top).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_letterbox(
    images: *const inb_tensor,
    options: *const inb_letterbox_options,
    out: *const inb_tensor,
    placements: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract, by which `images` has that many descriptors.
    guard(|| unsafe {
        let given = read_grown("options", options, offset_of!(inb_letterbox_options, exact_fill))?;
        let exact_fill = CALL.optional("exact_fill", given.exact_fill)?;
        let (options, count) = (convert(&given, exact_fill.as_ref())?, given.descriptors as usize);
        check_not_null("images", images)?;
        let mut tensors = reserved(count)?;
        for index in 0..count {
            let tensor = CALL.required("images", images.add(index));
            tensors.push(tensor.map_err(|error| error.at_index(index))?);
        }
        let (out, placements) =
            (CALL.required("out", out)?, CALL.optional("placements", placements)?);
        letterbox::run(&tensors, &options, &out, placements.as_ref(), &read_call(call)?)
    })
}
