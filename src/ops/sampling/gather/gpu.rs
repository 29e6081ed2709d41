//! Launches `weighted_gather.cu` or `staged_gather.cu` of `kernels/sampling`.

use super::{Backward, Terms, planes_of};
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::sampling::gather_terms::GatherTerms;
use crate::cuda::kernels::sampling::levels::LevelTable;
use crate::cuda::kernels::sampling::staged_gather::{
    QUAD_CHANNELS, STAGING_THREADS, StagedGathering,
};
use crate::cuda::kernels::sampling::weighted_gather::{
    GATHER_CHANNELS, GATHER_THREADS, Gathering, NotingTerms, TERM_LANES, WeighingTerms,
};
use crate::cuda::{Arena, Gpu, kernels as k};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::divisor::Divisor;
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

/// Launches the staged kernel if it can take the job, and is quicker.
fn try_staged(gpu: &Gpu, terms: GatherTerms, features: View<3>, out: View<3>) -> Result<bool> {
    /// Fewer elements fit the cache, and do not repay the staging.
    const LEAST_ELEMENTS: usize = 1 << 18;
    const RESIDENT_BLOCKS: usize = 2;
    let (GatherTerms { indices, weights, .. }, size) = (terms, out.item_size());
    let ([items, channels, rows], sources, each) =
        (out.shape(), terms.sources as usize, indices.shape()[2]);
    // A task reads each source about once, at least.
    let least_rows = sources.div_ceil(each.max(1)).max(STAGING_THREADS);
    let suits = matches!(each, 1 | 3)
        && out.dtype() != Dtype::F64
        && (!weights.is_present() || weights.dtype() == Dtype::F32)
        && [features, out, indices, weights]
            .iter()
            .all(|it| it.is_aligned(it.item_size().max(1), 3))
        && [features, out].iter().all(|it| it.strides()[2].unsigned_abs() == size as u64)
        && rows >= least_rows
        && product(&out.shape()) >= LEAST_ELEMENTS;
    let of_quad = sources.max(1) * QUAD_CHANNELS * size_of::<f32>();
    let most_quads =
        if suits { gpu.shared_room(k::STAGED_GATHER, RESIDENT_BLOCKS)? / of_quad } else { 0 };
    if most_quads == 0 {
        return Ok(false);
    }
    let (all_quads, slots) =
        (channels.div_ceil(QUAD_CHANNELS), RESIDENT_BLOCKS * gpu.multiprocessors());
    // Each task reads all its rows' terms, so tasks should be wide. They then share out the rows.
    let most_down = rows / least_rows;
    let quads = (items * all_quads * most_down / slots).clamp(1, most_quads.min(all_quads));
    let across = all_quads.div_ceil(quads);
    let quads = all_quads.div_ceil(across);
    let strips = items * across;
    let waves = |down: usize| (strips * down).div_ceil(slots) * (rows.div_ceil(down) + least_rows);
    let down = (1..=most_down.min(slots)).min_by_key(|&down| waves(down)).unwrap_or(1);
    let rows = rows.div_ceil(down).next_multiple_of(LANES) as u32;
    let params = StagedGathering { gather_terms: terms, features, out, quads: quads as u32, rows };
    let kernel = k::STAGED_GATHER.with_shared_bytes(quads * of_quad);
    gpu.launch(kernel, (strips * down) as u64, &params).map(|()| true)
}

pub fn gather(
    mut gpu: Gpu,
    terms: &Terms,
    features: View<3>,
    out: View<3>,
    call: &Call,
) -> Result<()> {
    let gather_terms = terms.for_kernel(&mut gpu, features.shape()[2], call)?;
    if try_staged(&gpu, gather_terms, features, out)? {
        return gpu.finish();
    }
    let ([items, channels, rows], size) = (out.shape(), out.item_size());
    let is_by_channel = out.strides()[1].unsigned_abs() == size as u64;
    let step = if is_by_channel {
        channels.div_ceil(GATHER_CHANNELS).next_power_of_two().min(LANES)
    } else {
        1
    };
    let params = Gathering {
        gather_terms,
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
    let [_, rows, each] = grad_weights.shape().map(Divisor::new);
    let params =
        WeighingTerms { gather_terms, features, grad_out, grad_weights, each, rows, is_aligned };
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
