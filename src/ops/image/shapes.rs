//! The shapes and dtypes that image operators take.

use crate::error::Result;
use crate::tensor::Axis::{Any, Is};
use crate::tensor::{Dtype, Tensor};

pub const PIXELS: &[Dtype] =
    &[Dtype::U8, Dtype::U16, Dtype::I16, Dtype::F16, Dtype::Bf16, Dtype::F32];

/// Whether f32 sums would spoil such an image, or mean nothing, so that it can only be copied.
pub fn is_label(dtype: Dtype) -> bool {
    !PIXELS.contains(&dtype)
}

/// `copies` says whether each pixel of the output is one of the image.
fn check_dtype(image: &Tensor, copies: bool) -> Result<()> {
    ensure!(
        copies || !is_label(image.dtype()),
        INB_ERROR_DTYPE,
        "{} has dtype {}, which only nearest interpolation takes; to blend pixels it must be \
         u8, u16, i16, f16, bf16 or f32",
        image.name,
        image.dtype()
    );
    Ok(())
}

/// Which of a tensor's axes are the image, row, column and channel, for `Tensor::view_of`.
pub type Axes = [Option<usize>; 4];

pub fn check_image(image: &Tensor, copies: bool) -> Result<Axes> {
    check_dtype(image, copies)?;
    let dtypes = &[image.dtype()];
    let (height, width, channels) = (Any("H"), Any("W"), Any("C"));
    match image.shape().len() {
        2 => image.check(dtypes, [height, width]).and(Ok([None, Some(0), Some(1), None])),
        3 => {
            image.check(dtypes, [height, width, channels])?;
            Ok([None, Some(0), Some(1), Some(2)])
        }
        4 => {
            image.check(dtypes, [Any("N"), height, width, channels])?;
            Ok([Some(0), Some(1), Some(2), Some(3)])
        }
        _ => Err(error!(
            INB_ERROR_SHAPE,
            "{} has shape {:?}; it must be [H, W], [H, W, C] or [N, H, W, C]",
            image.name,
            image.shape()
        )),
    }
}

/// Checks an image, and an output that differs from it only in height and width.
pub fn check_image_and_out(image: &Tensor, copies: bool, out: &Tensor) -> Result<Axes> {
    let axes = check_image(image, copies)?;
    let (height, width, same) = (Any("H"), Any("W"), &[image.dtype()]);
    match *image.shape() {
        [n, _, _, channels] => out.check(same, [Is(n), height, width, Is(channels)]).map(drop),
        [_, _, channels] => out.check(same, [height, width, Is(channels)]).map(drop),
        _ => out.check(same, [height, width]).map(drop),
    }?;
    ensure!(
        out.extent().is_empty() || !image.extent().is_empty(),
        INB_ERROR_SHAPE,
        "image has shape {:?}; it needs at least one pixel to fill out, of shape {:?}",
        image.shape(),
        out.shape()
    );
    Ok(axes)
}
