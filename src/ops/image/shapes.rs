//! The shapes that image operators take.

use crate::error::Result;
use crate::tensor::Axis::{Any, Is};
use crate::tensor::{Dtype, Tensor};

pub const PIXELS: &[Dtype] =
    &[Dtype::U8, Dtype::U16, Dtype::I16, Dtype::F16, Dtype::Bf16, Dtype::F32];
/// For the operators to which OpenCV gives i32 too, computed as f32.
pub const PIXELS_AND_I32: &[Dtype] =
    &[Dtype::U8, Dtype::U16, Dtype::I16, Dtype::I32, Dtype::F16, Dtype::Bf16, Dtype::F32];

/// Which of a tensor's axes are the image, row, column and channel, for `Tensor::view_of`.
pub type Axes = [Option<usize>; 4];

pub fn check_image(image: &Tensor, dtypes: &[Dtype]) -> Result<Axes> {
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
pub fn check_image_and_out(image: &Tensor, dtypes: &[Dtype], out: &Tensor) -> Result<Axes> {
    let axes = check_image(image, dtypes)?;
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
