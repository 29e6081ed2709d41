//! Launches the weight gradient of `kernels/sparse/weight_gradient_tile.cuh`, or that of f64.

use super::BackwardWeight;
use super::tiles::{carve_operand, repack, with_stages};
use crate::cuda::kernels::common::warp_tile::SLAB_BYTES;
use crate::cuda::kernels::sparse::conv::WeightGradient;
use crate::cuda::kernels::sparse::pairs::{PairList, PairSums};
use crate::cuda::kernels::sparse::sparse_conv_f64::PLAIN_THREADS;
use crate::cuda::kernels::sparse::sparse_pairs::{ADD_THREADS, PairParams, RUN_ROWS};
use crate::cuda::kernels::sparse::sparse_repack::RepackParams;
use crate::cuda::kernels::sparse::weight_gradient_tile::LINE_PADDING;
use crate::cuda::{Arena, Array, Gpu, Kernel, kernels as k};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::GridSpace;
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
const LISTED_ENTRIES_A_BLOCK: usize = 1 << 12;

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
}

pub(super) struct Scratch {
    features: View<2>,
    grad_out: View<2>,
    repacking: RepackParams,
    list: PairList,
    grid: GridSpace,
    run_starts: Array<u32>,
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
        let (tiles, entries) = (tiles_of(side), (self.links.rows * self.links.taps).max(1));
        let shares = (PLANNED_MULTIPROCESSORS * resident_blocks / tiles.max(1))
            .clamp(entries.div_ceil(LONGEST_SHARE), entries.div_ceil(SHORTEST_SHARE));
        Plan { kernel, side, resident_blocks, tiles, shares }
    }

    /// f64 needs none.
    pub(super) fn carve(&self, arena: &mut Arena) -> Option<Scratch> {
        let dtype = Some(self.features.dtype()).filter(|&dtype| dtype != Dtype::F64)?;
        let (features, first) = carve_operand(arena, &self.features, dtype);
        let (grad_out, second) = carve_operand(arena, &self.grad_out, dtype);
        let ([outputs, inputs], shares) = (self.channels(), self.plan().shares);
        let (rows, taps) = (self.links.rows, self.links.taps);
        let list = PairList {
            pairs: arena.take(rows * taps),
            starts: arena.take(taps + 1),
            partial_sums: arena.take((shares + taps).saturating_mul(outputs * inputs.div_ceil(2))),
            shares: shares as u32,
        };
        Some(Scratch {
            features,
            grad_out,
            repacking: RepackParams { first, second },
            list,
            grid: GridSpace::carve(arena),
            run_starts: arena.take(taps * rows.div_ceil(RUN_ROWS)),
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
    let Scratch { features, grad_out, repacking, list, grid, run_starts, is_broken } =
        gpu.scratch(|arena| job.carve(arena))?.expect("the dtype is not f64");
    let plan = job.plan();
    let stage_bytes = 2 * 2 * SLAB_BYTES * (plan.side + LINE_PADDING);
    let (kernel, stages) = with_stages(&gpu, plan.kernel, stage_bytes, plan.resident_blocks)?;
    let pair_sums = PairSums {
        weight_gradient: WeightGradient { features, grad_out, ..gradient },
        list,
        stages,
    };
    let params = PairParams { pair_sums, grid, run_starts, is_broken };

    repack(&gpu, &repacking)?;
    gpu.launch_together(k::LIST_PAIRS, job.links.rows * taps / LISTED_ENTRIES_A_BLOCK, &params)?;
    gpu.launch(kernel, (plan.shares * plan.tiles) as u64, &pair_sums)?;
    let blocks = (taps * outputs * inputs.div_ceil(2)).div_ceil(ADD_THREADS);
    gpu.launch(k::ADD_PARTIAL_SUMS, blocks as u64, &params)?;
    gpu.finish()
}
