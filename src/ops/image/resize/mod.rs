//! Resizing, with the conventions of `cv::resize`.

mod cpu;
mod gpu;
mod taps;

pub use taps::Interpolation;

use crate::error::Result;
use crate::ops::{Call, Operands, Path};
use crate::tensor::Axis::{Any, Is};
use crate::tensor::{Dtype, Tensor, View};

const DTYPES: &[Dtype] = &[Dtype::U8, Dtype::F32];

/// The axes of both views are image, plane, row, column and channel.
struct Resize {
    image: View<5>,
    out: View<5>,
    dtype: Dtype,
    interpolation: Interpolation,
}

/// Checks both shapes, and returns which of their axes are the image, row, column and channel.
fn check_shapes(image: &Tensor, out: &Tensor) -> Result<[Option<usize>; 4]> {
    let (height, width, same) = (Any("H"), Any("W"), &[image.dtype()]);
    match image.shape().len() {
        2 => {
            image.check(DTYPES, [height, width])?;
            out.check(same, [height, width])?;
            Ok([None, Some(0), Some(1), None])
        }
        3 => {
            let [_, _, channels] = image.check(DTYPES, [height, width, Any("C")])?;
            out.check(same, [height, width, Is(channels)])?;
            Ok([None, Some(0), Some(1), Some(2)])
        }
        4 => {
            let [images, _, _, channels] =
                image.check(DTYPES, [Any("N"), height, width, Any("C")])?;
            out.check(same, [Is(images), height, width, Is(channels)])?;
            Ok([Some(0), Some(1), Some(2), Some(3)])
        }
        _ => Err(error!(
            INB_ERROR_SHAPE,
            "image has shape {:?}; it must be [H, W], [H, W, C] or [N, H, W, C]",
            image.shape()
        )),
    }
}

pub fn run(image: &Tensor, interpolation: Interpolation, out: &Tensor, call: &Call) -> Result<()> {
    let [batch, row, column, channel] = check_shapes(image, out)?;
    let nothing_to_do = out.extent().is_empty();
    ensure!(
        nothing_to_do || !image.extent().is_empty(),
        INB_ERROR_SHAPE,
        "image has shape {:?}; it needs at least one pixel to fill out, of shape {:?}",
        image.shape(),
        out.shape()
    );
    let path =
        call.path(Operands { inputs: &[Some(image)], outputs: &[Some(out)], count: None })?;
    if nothing_to_do {
        return Ok(());
    }

    // Channels that lie further apart than columns are planes, so that accesses stay consecutive.
    let mut axes = [batch, None, row, column, channel];
    let strides = out.view_of(axes).strides();
    if strides[4].abs() > strides[3].abs() && strides[3] != 0 {
        axes.swap(1, 4);
    }
    let (dtype, image, out) = (image.dtype(), image.view_of(axes), out.view_of(axes));
    let resize = Resize { image, out, dtype, interpolation };
    match path {
        Path::Cpu => cpu::run(&resize),
        Path::Gpu(gpu) => gpu::run(gpu, &resize),
    }
}
