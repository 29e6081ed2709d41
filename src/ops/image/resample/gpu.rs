//! Launches the kernels that share `kernels/image/resample.cuh`.

use super::tiling::{Plan, Route, plan};
use super::{Source, Target, direct};
use crate::cuda::kernels::image::resample::{MOST_SOURCES, ResampleParams, Tiling};
use crate::cuda::kernels::image::{resample_general, resample_long, row_copier::TUNED_WARPS};
use crate::cuda::{Gpu, kernels};
use crate::error::Result;

impl ResampleParams {
    fn new(target: Target, source: Source, tiling: Tiling) -> Self {
        let (sources, tilings) = ([source; MOST_SOURCES], [tiling; MOST_SOURCES]);
        let mut params = Self { target, source_count: 0, end_image: 0, jobs: 0, sources, tilings };
        params.push(source, tiling);
        params
    }

    fn has_room_for(&self, target: &Target) -> bool {
        (self.source_count as usize) < MOST_SOURCES && target.transposed == self.target.transposed
    }

    fn push(&mut self, source: Source, tiling: Tiling) {
        let k = self.source_count as usize;
        (self.sources[k], self.tilings[k]) = (source, tiling.starting_at(self.jobs));
        self.jobs += tiling.jobs(&source);
        self.source_count += 1;
        self.end_image = source.first_image + source.image.shape()[0] as u32;
    }
}

fn launch(gpu: &Gpu, route: Route, params: &ResampleParams) -> Result<()> {
    let (kernel, warps) = match route {
        Route::TwoTaps => (kernels::RESAMPLE_TWO_TAPS, TUNED_WARPS),
        Route::FourTaps => (kernels::RESAMPLE_FOUR_TAPS, TUNED_WARPS),
        Route::Wide => (kernels::RESAMPLE_WIDE, TUNED_WARPS),
        Route::General => (kernels::RESAMPLE_GENERAL, resample_general::WARPS),
        Route::Long => (kernels::RESAMPLE_LONG, resample_long::WARPS),
    };
    // A letterbox of thin images is mostly padding, which any warp can write.
    let images = u64::from(params.end_image - params.sources[0].first_image);
    let rows = u64::from(params.target.is_letterbox) * images * params.target.out.shape()[1] as u64;
    gpu.launch(kernel, params.jobs.max(rows.min(2048) / warps as u64), params)
}

pub fn queue(gpu: &Gpu, work: impl ExactSizeIterator<Item = (Target, Source)>) -> Result<()> {
    let share = gpu.multiprocessors() as f64 / work.len().min(MOST_SOURCES) as f64;
    let mut planned =
        work.map(|(target, source)| (plan(&source, &target, share), target, source)).peekable();
    while let Some((plan, target, source)) = planned.next() {
        let Plan::Tiled(route, tiling) = plan else {
            direct::launch(gpu, &source, &target)?;
            continue;
        };
        let mut params = ResampleParams::new(target, source, tiling);
        while let Some(&(Plan::Tiled(next_route, tiling), target, source)) = planned.peek() {
            if next_route != route || !params.has_room_for(&target) {
                break;
            }
            params.push(source, tiling);
            planned.next();
        }
        launch(gpu, route, &params)?;
    }
    Ok(())
}
