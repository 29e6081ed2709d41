//! Launches the weight gradient of `kernels/sparse/weight_gradient_tile.cuh`, or that of f64.

use super::BackwardWeight;
use super::rows::carve_rows;
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::common::warp_tile::{FEWEST_STAGES, MOST_STAGES, SLAB_BYTES};
use crate::cuda::kernels::sparse::conv::WeightGradient;
use crate::cuda::kernels::sparse::pairs::{PairList, PairSums};
use crate::cuda::kernels::sparse::sparse_conv_f64::PLAIN_THREADS;
use crate::cuda::kernels::sparse::sparse_pairs::{ADD_THREADS, BAND_RUNS, PairParams};
use crate::cuda::kernels::sparse::sparse_repack::{REPACK_THREADS, RepackParams};
use crate::cuda::kernels::sparse::weight_gradient_tile::LINE_PADDING;
use crate::cuda::{Arena, Array, Gpu, Kernel, kernels as k};
use crate::error::Result;
use crate::ops::Call;
use crate::tensor::{Dtype, View};

/// The side of each kernel's tile, and how many of its blocks should share a multiprocessor.
const TILES: [(usize, usize); 4] = [(32, 8), (64, 4), (96, 3), (128, 2)];
/// Gathering a tile's two operands takes about as long as multiplying them, if this is its side.
const BALANCED_SIDE: usize = 128;
/// The shares decide the order of the sums, so they are planned for this device on all of them.
const PLANNED_MULTIPROCESSORS: usize = 128;
/// In entries of the table. A shorter share does not repay its partial sums, and a longer one would
/// round too often.
const SHORTEST_SHARE: usize = 1 << 10;
const LONGEST_SHARE: usize = 1 << 16;
/// With fewer on average, the shares of different taps would be too unequal.
const SHARES_A_TAP: usize = 4;
/// Each band reads the counts of all.
const MOST_BANDS: usize = 256;
/// The partial sums that one lane adds, on average, and the most lanes for an element.
const SUMS_AN_ADDER: usize = 4;
const MOST_ADDERS: usize = 8;

fn kernels_for(dtype: Dtype) -> [Kernel<PairSums>; TILES.len()] {
    match dtype {
        Dtype::F16 => {
            [k::SUM_PAIRS_F16_32, k::SUM_PAIRS_F16_64, k::SUM_PAIRS_F16_96, k::SUM_PAIRS_F16_128]
        }
        Dtype::Bf16 => [
            k::SUM_PAIRS_BF16_32,
            k::SUM_PAIRS_BF16_64,
            k::SUM_PAIRS_BF16_96,
            k::SUM_PAIRS_BF16_128,
        ],
        _ => [k::SUM_PAIRS_F32_32, k::SUM_PAIRS_F32_64, k::SUM_PAIRS_F32_96, k::SUM_PAIRS_F32_128],
    }
}

/// How the product is cut into blocks.
struct Plan {
    kernel: Kernel<PairSums>,
    side: usize,
    resident_blocks: usize,
    tiles: usize,
    shares: usize,
    run_rows: usize,
    bands: usize,
}

pub(super) struct Scratch {
    features: View<2>,
    grad_out: View<2>,
    repacking: RepackParams,
    list: PairList,
    band_counts: Array<u32>,
    earlier_in_band: Array<u32>,
    is_broken: Array<u32>,
}

impl BackwardWeight {
    fn channels(&self) -> [usize; 2] {
        [&self.grad_out, &self.features].map(|tensor| tensor.shape()[1] as usize)
    }

    fn plan(&self) -> Plan {
        let [outputs, inputs] = self.channels();
        let tiles_of = |side: usize| outputs.div_ceil(side) * inputs.div_ceil(side);
        let time = |side: usize| tiles_of(side) * side * (side + BALANCED_SIDE);
        let choices = TILES.into_iter().zip(kernels_for(self.features.dtype()));
        let ((side, resident_blocks), kernel) =
            choices.min_by_key(|&((side, _), _)| time(side)).expect("there are tiles");
        let (tiles, rows, taps) = (tiles_of(side), self.links.rows, self.links.taps);
        let (at_once, entries) =
            (PLANNED_MULTIPROCESSORS * resident_blocks / tiles.max(1), (rows * taps).max(1));
        let wanted = (SHARES_A_TAP * taps).next_multiple_of(at_once.max(1)) - taps;
        let shares =
            taps + wanted.clamp(entries.div_ceil(LONGEST_SHARE), entries.div_ceil(SHORTEST_SHARE));
        let run_rows = rows.max(1).div_ceil(MOST_BANDS * BAND_RUNS).next_multiple_of(LANES);
        let bands = rows.max(1).div_ceil(run_rows * BAND_RUNS);
        Plan { kernel, side, resident_blocks, tiles, shares, run_rows, bands }
    }

    /// f64 needs none.
    pub(super) fn carve(&self, arena: &mut Arena, in_workspace: bool) -> Option<Scratch> {
        if self.features.dtype() == Dtype::F64 {
            return None;
        }
        let (features, first) = carve_rows(arena, &self.features, in_workspace);
        let (grad_out, second) = carve_rows(arena, &self.grad_out, in_workspace);
        let ([outputs, inputs], Plan { shares, bands, .. }) = (self.channels(), self.plan());
        let (rows, taps) = (self.links.rows, self.links.taps);
        let list = PairList {
            pairs: arena.take(rows * taps),
            starts: arena.take(taps + 1),
            partial_sums: arena.take(shares.saturating_mul(outputs * inputs.div_ceil(2))),
            shares: shares as u32,
        };
        Some(Scratch {
            features,
            grad_out,
            repacking: RepackParams { first, second },
            list,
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
    let Scratch { features, grad_out, repacking, list, band_counts, earlier_in_band, is_broken } =
        gpu.scratch(|arena| job.carve(arena, call.workspace.is_some()))?
            .expect("the dtype is not f64");
    let plan = job.plan();
    let stage_bytes = 2 * 2 * SLAB_BYTES * (plan.side + LINE_PADDING);
    // As many stages as leave room for the blocks that should share a multiprocessor.
    let stages = (gpu.shared_room(plan.kernel, plan.resident_blocks)? / stage_bytes)
        .clamp(FEWEST_STAGES, MOST_STAGES);
    let kernel = plan.kernel.with_shared_bytes(stages * stage_bytes);
    let pair_sums = PairSums {
        weight_gradient: WeightGradient { features, grad_out, ..gradient },
        list,
        stages: stages as u32,
    };
    let adders = (plan.shares / taps / SUMS_AN_ADDER).next_power_of_two().min(MOST_ADDERS);
    let params = PairParams {
        pair_sums,
        band_counts,
        earlier_in_band,
        is_broken,
        run_rows: plan.run_rows as u32,
        adders: adders as u32,
    };

    let pieces = repacking.first.pieces.max(repacking.second.pieces);
    if pieces != 0 {
        gpu.launch(k::SPARSE_REPACK, pieces.div_ceil(REPACK_THREADS as u64), &repacking)?;
    }
    gpu.launch(k::COUNT_PAIRS, plan.bands as u64, &params)?;
    gpu.launch(k::LIST_PAIRS, plan.bands as u64, &params)?;
    gpu.launch(kernel, (plan.shares * plan.tiles) as u64, &pair_sums)?;
    let blocks = taps * (outputs * inputs.div_ceil(2) * adders).div_ceil(ADD_THREADS);
    gpu.launch(k::ADD_PARTIAL_SUMS, blocks as u64, &params)?;
    gpu.finish()
}
