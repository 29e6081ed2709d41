//! Launches the kernels that share `kernels/image/resample.cuh`.

use super::tiling::{Plan, Route, Share, plan};
use super::{Source, Target, direct, narrow, pyramid_down};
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

    /// A letterbox of thin images is mostly padding, which any of a block's `warps` can write.
    fn blocks(&self, warps: usize) -> u64 {
        let images = u64::from(self.end_image - self.sources[0].first_image);
        let rows = u64::from(self.target.is_letterbox) * images * self.target.out.shape()[1] as u64;
        self.jobs.max(rows.min(2048) / warps as u64)
    }
}

fn launch(gpu: &Gpu, route: Route, params: &ResampleParams) -> Result<()> {
    let (kernel, warps) = match route {
        Route::Narrow(index) => (narrow::KERNELS[index].code, TUNED_WARPS),
        Route::Wide => (kernels::RESAMPLE_WIDE, TUNED_WARPS),
        Route::General => (kernels::RESAMPLE_GENERAL, resample_general::WARPS),
        Route::Long => return launch_long(gpu, *params),
    };
    let pool_bytes = params.tilings.iter().fold(0, |most, tiling| tiling.pool_bytes.max(most));
    gpu.launch(kernel.with_shared_bytes(pool_bytes as usize), params.blocks(warps), params)
}

/// The kernel keeps as many weights of a window as the device has room for.
fn launch_long(gpu: &Gpu, resample_params: ResampleParams) -> Result<()> {
    let room = gpu.shared_room(kernels::RESAMPLE_LONG, resample_long::RESIDENT_BLOCKS)?;
    let windows = resample_params.sources.iter().map(|source| source.across().most_taps);
    let kept_weights = windows.fold(0, u32::max).min((room / size_of::<f32>()) as u32);
    let kernel = kernels::RESAMPLE_LONG.with_shared_bytes(kept_weights as usize * size_of::<f32>());
    let blocks = resample_params.blocks(resample_long::WARPS);
    gpu.launch(kernel, blocks, &resample_long::LongParams { resample_params, kept_weights })
}

pub fn queue(gpu: &Gpu, work: impl ExactSizeIterator<Item = (Target, Source)>) -> Result<()> {
    let share = Share { gpu, sources: work.len().min(MOST_SOURCES) };
    let mut planned =
        work.map(|(target, source)| (plan(&source, &target, share), target, source)).peekable();
    while let Some((plan, target, source)) = planned.next() {
        let (route, tiling) = match plan? {
            Plan::Tiled(route, tiling) => (route, tiling),
            Plan::Direct => {
                direct::launch(gpu, &source, &target)?;
                continue;
            }
            Plan::PyramidDown => {
                pyramid_down::launch(gpu, &source, &target)?;
                continue;
            }
        };
        let mut params = ResampleParams::new(target, source, tiling);
        while let Some(&(Ok(Plan::Tiled(next_route, tiling)), target, source)) = planned.peek() {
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
