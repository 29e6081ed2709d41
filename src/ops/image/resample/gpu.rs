//! Launches the kernels that share `kernels/image/resample.cuh`.

use super::tiling::{MOST_SOURCES, Route, Tiling, plan};
use super::{Source, Target, direct};
use crate::cuda::{Gpu, kernels};
use crate::error::Result;

#[derive(Clone, Copy)]
#[repr(C)]
struct Params {
    target: Target,
    source_count: u32,
    end_image: u32,
    jobs: u64,
    sources: [Source; MOST_SOURCES],
    tilings: [Tiling; MOST_SOURCES],
}

fn launch(gpu: &Gpu, route: Route, params: &Params) -> Result<()> {
    let (kernel, warps) = match route {
        Route::Direct => return direct::launch(gpu, &params.sources[0], &params.target),
        Route::TwoTaps => (kernels::RESAMPLE_TWO_TAPS, 4),
        Route::FourTaps => (kernels::RESAMPLE_FOUR_TAPS, 4),
        Route::Wide => (kernels::RESAMPLE_WIDE, 4),
        Route::General => (kernels::RESAMPLE_GENERAL, 8),
        Route::Long => (kernels::RESAMPLE_LONG, 8),
    };
    // A letterbox of thin images is mostly padding, which any warp can write.
    let images = u64::from(params.end_image - params.sources[0].first_image);
    let rows = u64::from(params.target.is_letterbox) * images * params.target.out.shape()[1] as u64;
    gpu.launch(kernel, params.jobs.max(rows.min(2048) / warps), params)
}

pub fn run(gpu: Gpu, work: impl ExactSizeIterator<Item = (Target, Source)>) -> Result<()> {
    let share = gpu.multiprocessors() as f64 / work.len().min(MOST_SOURCES) as f64;
    let mut planned =
        work.map(|(target, source)| (plan(&source, &target, share), target, source)).peekable();
    while let Some(&((route, tiling), target, source)) = planned.peek() {
        let (sources, tilings) = ([source; MOST_SOURCES], [tiling; MOST_SOURCES]);
        let mut params =
            Params { target, source_count: 0, end_image: 0, jobs: 0, sources, tilings };
        for k in 0..MOST_SOURCES {
            let Some(((_, tiling), _, source)) =
                planned.next_if(|next| next.0.0 == route && next.1.transposed == target.transposed)
            else {
                break;
            };
            (params.sources[k], params.tilings[k]) = (source, tiling.starting_at(params.jobs));
            params.jobs += tiling.jobs(&source);
            params.source_count += 1;
            params.end_image = source.first_image + source.image.shape()[0] as u32;
        }
        launch(&gpu, route, &params)?;
    }
    gpu.finish()
}
