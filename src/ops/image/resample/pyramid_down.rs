//! When `kernels/image/pyramid_down.cu` serves a source, and its launch.

use super::taps::Edge;
use super::{Axis, Filter, Source, Target, staging};
use crate::cuda::kernels::image::pyramid_down::{BAND_ROWS, PyramidParams, STRIP_COLUMNS, WARPS};
use crate::cuda::{Gpu, kernels};
use crate::error::Result;
use crate::ops::divisor::Divisor;
use crate::tensor::Dtype;

/// A job is a band of a strip, of a plane, of an image.
fn jobs_along(Source { image, axes: [down, across], .. }: &Source) -> [usize; 4] {
    let [images, planes, ..] = image.shape();
    let strips = (across.to as usize).div_ceil(STRIP_COLUMNS);
    [strips, (down.to as usize).div_ceil(BAND_ROWS), planes, images]
}

pub fn can_serve(source: &Source, target: &Target) -> bool {
    // Its places are 32 bits wide, and reach a strip past the image.
    let steps_down = |axis: &Axis| {
        (axis.filter, axis.edge) == (Filter::Binomial, Edge::Mirror)
            && (3..=1 << 29).contains(&axis.from)
    };
    source.axes.iter().all(steps_down)
        && matches!((source.image.dtype(), source.image.shape()[4]), (Dtype::U8, 1 | 3 | 4))
        && staging::can_serve(source, target)
        && staging::stores_rows(source, target)
        && jobs_along(source).iter().product::<usize>() <= i32::MAX as usize
}

pub fn launch(gpu: &Gpu, source: &Source, target: &Target) -> Result<()> {
    let along = jobs_along(source);
    let ([strips, bands, planes, _], jobs) =
        (along.map(Divisor::new), along.iter().product::<usize>());
    let (image, out) = (source.image, target.out);
    let params = PyramidParams { image, out, strips, bands, planes, jobs: jobs as u32 };
    gpu.launch(kernels::PYRAMID_DOWN, jobs.div_ceil(WARPS) as u64, &params)
}
