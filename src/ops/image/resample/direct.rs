//! When `kernels/image/resample_direct.cu` serves a source, and its launch.

use super::tiling::Share;
use super::{Filter, Source, Target};
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::image::resample_direct::{DirectParams, ROWS, WARPS};
use crate::cuda::{Gpu, kernels};
use crate::error::Result;
use crate::ops::divisor::Divisor;
use crate::tensor::Dtype;

/// A job is a lap of a row's elements, in a band of rows, of a plane, of an image.
fn jobs_along(Source { image, axes: [down, across], .. }: &Source) -> [usize; 4] {
    let [images, planes, _, _, channels] = image.shape();
    [
        (across.to as usize * channels).div_ceil(LANES),
        (down.to as usize).div_ceil(ROWS),
        planes,
        images,
    ]
}

fn jobs(source: &Source) -> usize {
    jobs_along(source).iter().product()
}

/// Its indices are 31 bits wide.
pub fn can_serve(source: &Source, target: &Target) -> bool {
    let Source { axes: [down, across], .. } = source;
    target.is_letterbox == 0
        && down.taps_with_outside().max(across.taps_with_outside()) <= 2
        && across.filter != Filter::Lanczos
        && jobs(source).max(jobs_along(source)[0] * LANES) <= i32::MAX as usize
}

/// Staging reads whole rows, and takes longer to start. It pays most for narrow elements.
pub fn beats_staging(source: &Source, share: Share) -> bool {
    const RESIDENT_WARPS: usize = 32;
    let ratio = source.down().ratio().min(source.across().ratio());
    match source.image.dtype() {
        Dtype::F32 => ratio >= 2.5 || jobs(source) as f64 <= share.wave_jobs(RESIDENT_WARPS),
        Dtype::U8 if source.down().most_taps > 1 => ratio >= 4.5,
        _ => ratio >= 7.0,
    }
}

pub fn launch(gpu: &Gpu, &source: &Source, target: &Target) -> Result<()> {
    let [laps, bands, planes, _] = jobs_along(&source);
    let [laps, bands, planes, channels] =
        [laps, bands, planes, source.image.shape()[4]].map(Divisor::new);
    let (out, jobs, rounds_between) =
        (target.out, jobs(&source) as u32, target.rounds_between.into());
    let params = DirectParams { out, source, laps, bands, planes, channels, jobs, rounds_between };
    gpu.launch(kernels::RESAMPLE_DIRECT, jobs.div_ceil(WARPS as u32).into(), &params)
}
