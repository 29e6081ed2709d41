//! Affine and perspective warps and `remap`: a mapping gives each output pixel a point of the
//! source, and a sampling gives that point a value.

mod cpu;
mod cpu_words;
mod gpu;
mod mapping;
mod matrix;
mod parts;
mod sampling;

pub use mapping::Transform;
pub use matrix::rotation;
pub use sampling::{Border, Filter, Style};

use super::fill::Fill;
use super::shapes::check_image_and_out;
use super::{MatrixKind, RemapOptions, WarpOptions};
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

fn transform<'a>(options: &WarpOptions, matrices: Option<&'a Tensor>) -> Transform<'a> {
    let is_perspective = options.transform == MatrixKind::Perspective;
    Transform { matrices, matrix: options.matrix, is_perspective, is_inverse: options.inverse }
}

pub fn warp(
    image: Tensor,
    matrices: Option<Tensor>,
    fills: Option<Tensor>,
    options: WarpOptions,
    out: Tensor,
    call: &Call,
) -> Result<()> {
    let WarpOptions { interpolation, border, convention, .. } = options;
    let fill = Fill { short: options.fill, exact: options.exact_fill.as_ref() };
    let style = Style::new(interpolation, border, convention, fill, fills.as_ref())?;
    let transform = transform(&options, matrices.as_ref());
    let mapping = |images, _| Mapping::of_transform(&transform, images);
    run(&image, transform.matrices, [None; 2], mapping, &style, &out, call)
}

pub fn remap(
    image: Tensor,
    map_x: Tensor,
    map_y: Tensor,
    fills: Option<Tensor>,
    options: RemapOptions,
    out: Tensor,
    call: &Call,
) -> Result<()> {
    let RemapOptions { interpolation, border, convention, relative, .. } = options;
    let fill = Fill { short: options.fill, exact: options.exact_fill.as_ref() };
    let style = Style::new(interpolation, border, convention, fill, fills.as_ref())?;
    let maps = [&map_x, &map_y];
    let mapping = |images, size| Mapping::of_maps(maps, relative, images, size);
    run(&image, None, maps.map(Some), mapping, &style, &out, call)
}

/// `mapping` checks `matrices` or `maps`, given the length of the batch, if any, and the size of `out`.
fn run(
    image: &Tensor,
    matrices: Option<&Tensor>,
    maps: [Option<&Tensor>; 2],
    mapping: impl FnOnce(Option<i64>, [i64; 2]) -> Result<Mapping>,
    style: &Style,
    out: &Tensor,
    call: &Call,
) -> Result<()> {
    let axes = check_image_and_out(image, style.filter == Filter::Nearest, out)?;
    let [images, height, width, channels] = out.view_of(axes).shape();
    let mapping = mapping(axes[0].and(Some(images as i64)), [height as i64, width as i64])?;
    mapping.check_sides(image, &image.view_of(axes).shape()[1..3])?;
    mapping.check_sides(out, &[height, width])?;
    style.fill.check_tensor(channels, &[Some(out), call.warnings.as_ref()])?;
    let fill = style.checked_fill(image.dtype(), channels)?;
    let whole = Warp {
        image: image.view_of(axes),
        out: out.view_of(axes),
        dtype: image.dtype(),
        mapping,
        sampling: Sampling::new(style),
    };
    let inputs = &[Some(image), matrices, maps[0], maps[1], style.fills];
    let path = call.path(Operands { inputs, outputs: &[Some(out)], count: None })?;
    mapping.check_matrices(matrices, call)?;
    match path {
        _ if out.extent().is_empty() => Ok(()),
        Path::Cpu => parts::for_each(&whole, &fill, &|part| cpu::warp(part, call)),
        Path::Gpu(gpu) => {
            parts::for_each(&whole, &fill, &|part| gpu::queue_warp(&gpu, part, call))?;
            gpu.finish()
        }
    }
}

pub fn warp_maps(
    matrices: Option<Tensor>,
    options: WarpOptions,
    map_x: Tensor,
    map_y: Tensor,
    call: &Call,
) -> Result<()> {
    let (transform, map_x, map_y) = (&transform(&options, matrices.as_ref()), &map_x, &map_y);
    let (images, maps) = check_built_maps(map_x, map_y)?;
    let mapping = Mapping::of_transform(transform, images)?;
    mapping.check_sides(map_x, &maps[0].shape()[1..])?;
    let (inputs, outputs) = (&[transform.matrices], &[Some(map_x), Some(map_y)]);
    let path = call.path(Operands { inputs, outputs, count: None })?;
    mapping.check_matrices(transform.matrices, call)?;
    match path {
        _ if map_x.extent().is_empty() => Ok(()),
        Path::Cpu => cpu::build_maps(&mapping, &maps, call),
        Path::Gpu(gpu) => gpu::build_maps(gpu, mapping, maps, call),
    }
}
