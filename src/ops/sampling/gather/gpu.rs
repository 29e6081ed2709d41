//! Launches `kernels/sampling/weighted_gather.cu`.

use super::{Backward, Terms, planes_of};
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::sampling::levels::LevelTable;
use crate::cuda::kernels::sampling::weighted_gather::{
    GATHER_CHANNELS, GATHER_THREADS, GatherTerms, Gathering, NotingTerms, TERM_LANES, WeighingTerms,
};
use crate::cuda::{Arena, Gpu, kernels as k};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::sampling::limits::product;
use crate::ops::sampling::spread::Spreading;
use crate::ops::sampling::staging::{Staging, padded};
use crate::tensor::{Dtype, View};

impl Terms {
    fn for_kernel(&self, gpu: &mut Gpu, sources: usize, call: &Call) -> Result<GatherTerms> {
        let (&Self { indices, weights, .. }, stray) = (self, call.alarm(gpu, self.rule)?);
        Ok(GatherTerms { indices, weights, stray, sources: sources as u32 })
    }
}

pub fn gather(
    mut gpu: Gpu,
    terms: &Terms,
    features: View<3>,
    out: View<3>,
    call: &Call,
) -> Result<()> {
    let ([items, channels, rows], size) = (out.shape(), out.item_size());
    let is_by_channel = out.strides()[1].unsigned_abs() == size as u64;
    let step = if is_by_channel {
        channels.div_ceil(GATHER_CHANNELS).next_power_of_two().min(LANES)
    } else {
        1
    };
    let params = Gathering {
        gather_terms: terms.for_kernel(&mut gpu, features.shape()[2], call)?,
        features,
        out,
        row_lanes: step as u32,
        is_aligned: features.is_aligned(size, 3) && out.is_aligned(size, 3),
    };
    let across = channels.max(1).div_ceil(GATHER_CHANNELS * step);
    let tiles = items * across * rows.div_ceil(LANES / step);
    let kernel =
        if out.dtype() == Dtype::F64 { k::WEIGHTED_GATHER_F64 } else { k::WEIGHTED_GATHER_F32 };
    gpu.launch(kernel, tiles.div_ceil(GATHER_THREADS / LANES) as u64, &params)?;
    gpu.finish()
}

pub fn weigh(mut gpu: Gpu, terms: &Terms, views: [View<3>; 3], call: &Call) -> Result<()> {
    let [features, grad_out, grad_weights] = views;
    let gather_terms = terms.for_kernel(&mut gpu, features.shape()[2], call)?;
    let is_aligned = [features, grad_out].iter().all(|it| it.is_aligned(it.item_size(), 3));
    let params = WeighingTerms { gather_terms, features, grad_out, grad_weights, is_aligned };
    let kernel =
        if features.dtype() == Dtype::F64 { k::WEIGH_TERMS_F64 } else { k::WEIGH_TERMS_F32 };
    let blocks = product(&grad_weights.shape()).div_ceil(GATHER_THREADS / TERM_LANES);
    gpu.launch(kernel, blocks as u64, &params)?;
    gpu.finish()
}

pub fn carve(arena: &mut Arena, job: &Backward) -> (Spreading, [Staging; 2]) {
    let (grad_out, dtype) = (job.grad_out.view::<3>(), job.grad_out.dtype());
    let ([items, channels, _], terms) = (grad_out.shape(), product(&job.terms.indices.shape()));
    let map = [items, job.sources, 1, padded(channels, dtype)];
    let stagings = [grad_out, View::on_device(0, [items, channels, job.sources], dtype)]
        .map(|view| Staging::carve(arena, &planes_of(view)));
    (Spreading::carve(arena, terms, map, dtype), stagings)
}

pub fn spread(mut gpu: Gpu, job: &Backward, out: View<3>, call: &Call) -> Result<()> {
    let (spreading, [of_rows, of_points]) = gpu.scratch(|arena| carve(arena, job))?;
    let gather_terms = job.terms.for_kernel(&mut gpu, job.sources, call)?;
    let params = NotingTerms { gather_terms, lists: spreading.lists() };
    let kernel = if out.dtype() == Dtype::F64 { k::NOTE_TERMS_F64 } else { k::NOTE_TERMS_F32 };
    gpu.launch(kernel, params.lists.list_of.len().div_ceil(GATHER_THREADS) as u64, &params)?;
    let (gradient, planes) = (of_rows.read(&gpu, planes_of(job.grad_out.view()))?, planes_of(out));
    let levels = LevelTable::of_one_map([1, job.sources]);
    spreading.launch(&gpu, gradient, of_points.rows(&planes), levels)?;
    of_points.write(&gpu, planes)?;
    gpu.finish()
}
