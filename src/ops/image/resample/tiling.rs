//! Picks a kernel for a source, and cuts its output into jobs, each of which one block computes.
//!
//! A job is a rectangle of one plane of one image: a band of rows by a strip of columns. An output
//! pixel's window is the run of source pixels that it reads along an axis. Each of them is a tap.

use super::{Source, Target, direct, narrow, pyramid_down, staging, wide};
use crate::cuda::Gpu;
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::image::resample::{MOST_SOURCES, Tiling};
use crate::cuda::kernels::image::{resample_general, resample_long};
use crate::error::Result;
use crate::ops::divisor::Divisor;
use std::ops::RangeInclusive;

/// The narrow and wide kernels take a block for each job, and a grid has fewer than 2^31 blocks.
const MOST_STAGED_JOBS: u64 = i32::MAX as u64 / MOST_SOURCES as u64;

pub enum Plan {
    /// These two kernels need no tiling.
    Direct,
    PyramidDown,
    Tiled(Route, Tiling),
}

/// The kernels that take a tiling.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// An index into `narrow::KERNELS`.
    Narrow(usize),
    Wide,
    General,
    Long,
}

/// The part of a device that one source has, while several run in one launch.
#[derive(Clone, Copy)]
pub struct Share<'a> {
    pub gpu: &'a Gpu,
    pub sources: usize,
}

impl Share<'_> {
    /// The source's jobs that run at once, if a multiprocessor holds this many.
    pub fn wave_jobs(self, resident: usize) -> f64 {
        self.gpu.multiprocessors() as f64 / self.sources as f64 * resident as f64
    }
}

impl Tiling {
    /// Cuts the output into strips of `strip` columns, and into equal bands whose height is within
    /// `heights` if the output is tall enough.
    ///
    /// The device runs a wave of `wave_jobs` jobs at once. A last wave that is partly empty takes
    /// as long as a full one, so the bands are made shorter until their jobs fill it.
    pub fn new(
        source: &Source,
        strip: usize,
        heights: RangeInclusive<usize>,
        wave_jobs: f64,
    ) -> Self {
        let [images, planes, ..] = source.image.shape();
        let (height, strips) = (source.down().to, source.across().to.div_ceil(strip as u32));
        let fewest_bands = height.div_ceil(*heights.end() as u32);
        let most_bands = height / *heights.start() as u32;
        let bands_per_wave = wave_jobs / ((images * planes) as f64 * f64::from(strips));
        let waves = (f64::from(fewest_bands) / bands_per_wave).ceil();
        let bands = ((waves * bands_per_wave) as u32).min(most_bands).max(fewest_bands);
        let [strips, planes] = [strips as usize, planes].map(Divisor::new);
        Self { strip: strip as u32, strips, planes, ..Self::default() }
            .with_band(source, height.div_ceil(bands))
    }

    pub fn with_band(self, source: &Source, band: u32) -> Self {
        Self { band, bands: Divisor::new(source.down().to.div_ceil(band) as usize), ..self }
    }

    pub fn starting_at(self, first_job: u64) -> Self {
        Self { first_job, ..self }
    }

    pub fn jobs(&self, source: &Source) -> u64 {
        let [images, planes, ..] = source.image.shape();
        (images * planes) as u64 * u64::from(self.bands.value) * u64::from(self.strips.value)
    }
}

pub fn plan(source: &Source, target: &Target, share: Share) -> Result<Plan> {
    if source.is_long() {
        return Ok(Plan::Tiled(Route::Long, long_tiling(source, share)));
    }
    if pyramid_down::can_serve(source, target) {
        return Ok(Plan::PyramidDown);
    }
    let may_go_direct = direct::can_serve(source, target);
    if may_go_direct && direct::beats_staging(source, share) {
        return Ok(Plan::Direct);
    }
    Ok(match staged_plan(source, target, share)? {
        Some(plan) => plan,
        None if may_go_direct => Plan::Direct,
        None => Plan::Tiled(Route::General, general_tiling(source, share)),
    })
}

/// A plan for a narrow kernel or else the wide one, if either can serve the source.
fn staged_plan(source: &Source, target: &Target, share: Share) -> Result<Option<Plan>> {
    if !staging::can_serve(source, target) {
        return Ok(None);
    }
    let found = match narrow::plan(source, target, share)? {
        None => wide::tiling(source, share)?.map(|tiling| (Route::Wide, tiling)),
        narrow => narrow,
    };
    let stores_rows = staging::stores_rows(source, target).into();
    Ok(found
        .filter(|(_, tiling)| tiling.jobs(source) <= MOST_STAGED_JOBS)
        .map(|(route, tiling)| Plan::Tiled(route, Tiling { stores_rows, ..tiling })))
}

fn general_tiling(source: &Source, share: Share) -> Tiling {
    /// The kernel finds the weights of a job's rows, and of its columns, with one warp.
    const MOST_SIDE: usize = LANES;
    // A job must have enough work to repay finding its weights. With long windows, any job has.
    let has_long_windows = source.across().most_taps >= 16;
    let row_elements = if has_long_windows { 32 } else { 512 };
    let least_band = if has_long_windows { 1 } else { 8 };
    let strip = (row_elements / source.image.shape()[4]).clamp(1, MOST_SIDE);
    let wave_jobs = share.wave_jobs(resample_general::RESIDENT_BLOCKS);
    let taps = source.down().most_taps.max(source.across().most_taps);
    let pool_bytes = taps * resample_general::TAP_BYTES as u32;
    Tiling { pool_bytes, ..Tiling::new(source, strip, least_band..=MOST_SIDE, wave_jobs) }
}

/// A job of the kernel for long windows is one column wide.
fn long_tiling(source: &Source, share: Share) -> Tiling {
    const JOBS_PER_MULTIPROCESSOR: usize = 9;
    Tiling::new(source, 1, 1..=resample_long::MOST_BAND, share.wave_jobs(JOBS_PER_MULTIPROCESSOR))
}
