//! Launches the weight gradient of `kernels/sparse/weight_gradient_tile.cuh`, or that of f64.

use super::BackwardWeight;
use super::rows::carve_rows;
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::sparse::conv::WeightGradient;
use crate::cuda::kernels::sparse::sparse_conv_f64::PLAIN_THREADS;
use crate::cuda::kernels::sparse::sparse_pairs::{ADD_THREADS, BAND_RUNS, PairParams};
use crate::cuda::kernels::sparse::sparse_repack::{REPACK_THREADS, RepackParams};
use crate::cuda::{Arena, Array, Gpu, kernels as k};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::sparse::pair_product::PairProduct;
use crate::tensor::{Dtype, View};

/// Each band reads the counts of all.
const MOST_BANDS: usize = 256;
/// The partial sums that one lane adds, on average, and the most lanes for an element.
const SUMS_AN_ADDER: usize = 4;
const MOST_ADDERS: usize = 8;

pub(super) struct Scratch {
    features: View<2>,
    grad_out: View<2>,
    repacking: RepackParams,
    product: PairProduct,
    band_counts: Array<u32>,
    earlier_in_band: Array<u32>,
    is_broken: Array<u32>,
}

impl BackwardWeight {
    /// The rows of a run, and the number of bands.
    fn bands(&self) -> (usize, usize) {
        let rows = self.links.rows.max(1);
        let run_rows = rows.div_ceil(MOST_BANDS * BAND_RUNS).next_multiple_of(LANES);
        (run_rows, rows.div_ceil(run_rows * BAND_RUNS))
    }

    /// f64 needs none.
    pub(super) fn carve(&self, arena: &mut Arena, in_workspace: bool) -> Option<Scratch> {
        if self.features.dtype() == Dtype::F64 {
            return None;
        }
        let (features, first) = carve_rows(arena, &self.features, in_workspace);
        let (grad_out, second) = carve_rows(arena, &self.grad_out, in_workspace);
        let channels = [&self.grad_out, &self.features].map(|tensor| tensor.shape()[1] as usize);
        let (rows, taps, (_, bands)) = (self.links.rows, self.links.taps, self.bands());
        Some(Scratch {
            features,
            grad_out,
            repacking: RepackParams { first, second },
            product: PairProduct::carve(arena, self.features.dtype(), channels, rows, taps),
            band_counts: arena.take(bands * taps),
            earlier_in_band: arena.take(bands * BAND_RUNS * taps),
            is_broken: arena.take(taps),
        })
    }
}

pub fn run(mut gpu: Gpu, job: &BackwardWeight, grad_weight: View<3>, call: &Call) -> Result<()> {
    let (dtype, [outputs, taps, inputs]) = (job.features.dtype(), grad_weight.shape());
    let gradient = WeightGradient {
        features: job.features.view(),
        grad_out: job.grad_out.view(),
        grad_weight,
        links: job.links.for_kernel(&mut gpu, call)?,
        is_mirrored: job.is_mirrored,
    };
    if dtype == Dtype::F64 {
        let blocks = (taps * (outputs * inputs).max(1)).div_ceil(PLAIN_THREADS);
        gpu.launch(k::SPARSE_WEIGHT_GRADIENT_F64, blocks as u64, &gradient)?;
        return gpu.finish();
    }
    let Scratch { features, grad_out, repacking, product, band_counts, earlier_in_band, is_broken } =
        gpu.scratch(|arena| job.carve(arena, call.workspace.is_some()))?
            .expect("the dtype is not f64");
    let (list, (run_rows, bands)) = (product.list, job.bands());
    let adders = (list.shares as usize / taps / SUMS_AN_ADDER).next_power_of_two().min(MOST_ADDERS);
    let params = PairParams {
        weight_gradient: gradient,
        list,
        band_counts,
        earlier_in_band,
        is_broken,
        run_rows: run_rows as u32,
        adders: adders as u32,
    };

    let pieces = repacking.first.pieces.max(repacking.second.pieces);
    if pieces != 0 {
        gpu.launch(k::SPARSE_REPACK, pieces.div_ceil(REPACK_THREADS as u64), &repacking)?;
    }
    gpu.launch(k::COUNT_PAIRS, bands as u64, &params)?;
    gpu.launch(k::LIST_PAIRS, bands as u64, &params)?;
    product.launch(&gpu, grad_out, features)?;
    let blocks = taps * (outputs * inputs.div_ceil(2) * adders).div_ceil(ADD_THREADS);
    gpu.launch(k::ADD_PARTIAL_SUMS, blocks as u64, &params)?;
    gpu.finish()
}
