//! Affine and perspective warps and `remap`: a mapping gives each output pixel a point of the
//! source, and a sampling gives that point a value.

mod cpu;
mod gpu;
mod mapping;
mod matrix;
mod sampling;

pub use mapping::Transform;
pub use matrix::rotation;
pub use sampling::{Border, Filter, Style};

use super::shapes::{PIXELS_AND_I32, check_image_and_out};
use crate::error::Result;
use crate::ops::{Call, Operands, Path};
use crate::tensor::{Dtype, Tensor, View};
use mapping::{Mapping, check_built_maps};
use sampling::Sampling;

/// The axes of both views are image, row, column and channel.
#[derive(Clone, Copy)]
struct Warp {
    image: View<4>,
    out: View<4>,
    dtype: Dtype,
    mapping: Mapping,
    sampling: Sampling,
}

pub fn warp(
    image: &Tensor,
    transform: &Transform,
    style: &Style,
    out: &Tensor,
    call: &Call,
) -> Result<()> {
    let mapping = |images, _| Mapping::of_transform(transform, images);
    run(image, [transform.matrices, None], mapping, style, out, call)
}

pub fn remap(
    image: &Tensor,
    maps: [&Tensor; 2],
    is_relative: bool,
    style: &Style,
    out: &Tensor,
    call: &Call,
) -> Result<()> {
    let mapping = |images, size| Mapping::of_maps(maps, is_relative, images, size);
    run(image, maps.map(Some), mapping, style, out, call)
}

/// `mapping` checks `tables`, given the length of the batch, if any, and the size of `out`.
fn run(
    image: &Tensor,
    tables: [Option<&Tensor>; 2],
    mapping: impl FnOnce(Option<i64>, [i64; 2]) -> Result<Mapping>,
    style: &Style,
    out: &Tensor,
    call: &Call,
) -> Result<()> {
    let axes = check_image_and_out(image, PIXELS_AND_I32, out)?;
    let [images, height, width, channels] = out.view_of(axes).shape().map(|length| length as i64);
    let warp = Warp {
        image: image.view_of(axes),
        out: out.view_of(axes),
        dtype: image.dtype(),
        mapping: mapping(axes[0].and(Some(images)), [height, width])?,
        sampling: Sampling::new(style, channels)?,
    };
    let inputs = &[Some(image), tables[0], tables[1], style.fills];
    match call.path(Operands { inputs, outputs: &[Some(out)], count: None })? {
        _ if out.extent().is_empty() => {}
        Path::Cpu => cpu::warp(&warp, call),
        Path::Gpu(gpu) => gpu::warp(gpu, &warp, call)?,
    }
    Ok(())
}

pub fn build_maps(
    transform: &Transform,
    map_x: &Tensor,
    map_y: &Tensor,
    call: &Call,
) -> Result<()> {
    let (images, maps) = check_built_maps(map_x, map_y)?;
    let mapping = Mapping::of_transform(transform, images)?;
    let (inputs, outputs) = (&[transform.matrices], &[Some(map_x), Some(map_y)]);
    match call.path(Operands { inputs, outputs, count: None })? {
        _ if map_x.extent().is_empty() => {}
        Path::Cpu => cpu::build_maps(&mapping, &maps, call),
        Path::Gpu(gpu) => gpu::build_maps(gpu, mapping, maps, call)?,
    }
    Ok(())
}
