//! Plans and launches the product over pairs of rows in `kernels/sparse/weight_gradient_tile.cuh`.

use crate::cuda::kernels::common::warp_tile::{FEWEST_STAGES, MOST_STAGES, SLAB_BYTES};
use crate::cuda::kernels::sparse::pairs::{PairList, PairSums};
use crate::cuda::kernels::sparse::weight_gradient_tile::LINE_PADDING;
use crate::cuda::{Arena, Gpu, Kernel, kernels as k};
use crate::error::Result;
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
#[derive(Clone, Copy)]
pub struct PairProduct {
    kernel: Kernel<PairSums>,
    side: usize,
    resident_blocks: usize,
    tiles: usize,
    channels: [usize; 2],
    pub list: PairList,
}

impl PairProduct {
    /// For these output and input channels, and a tap with at most a pair for each row.
    pub fn carve(
        arena: &mut Arena,
        dtype: Dtype,
        channels @ [outputs, inputs]: [usize; 2],
        rows: usize,
        taps: usize,
    ) -> Self {
        let tiles_of = |side: usize| outputs.div_ceil(side) * inputs.div_ceil(side);
        let time = |side: usize| tiles_of(side) * side * (side + BALANCED_SIDE);
        let choices = TILES.into_iter().zip(kernels_for(dtype));
        let ((side, resident_blocks), kernel) =
            choices.min_by_key(|&((side, _), _)| time(side)).expect("there are tiles");
        let (tiles, entries) = (tiles_of(side), (rows * taps).max(1));
        let at_once = PLANNED_MULTIPROCESSORS * resident_blocks / tiles.max(1);
        let wanted = (SHARES_A_TAP * taps).next_multiple_of(at_once.max(1)) - taps;
        let shares =
            taps + wanted.clamp(entries.div_ceil(LONGEST_SHARE), entries.div_ceil(SHORTEST_SHARE));
        let list = PairList {
            pairs: arena.take(rows * taps),
            starts: arena.take(taps + 1),
            partial_sums: arena.take(shares.saturating_mul(outputs * inputs.div_ceil(2))),
            shares: shares as u32,
        };
        Self { kernel, side, resident_blocks, tiles, channels, list }
    }

    /// Fills the partial sums of the list, whose pairs are rows of these two.
    pub fn launch(&self, gpu: &Gpu, grad_out: View<2>, features: View<2>) -> Result<()> {
        let stage_bytes = 2 * 2 * SLAB_BYTES * (self.side + LINE_PADDING);
        // As many stages as leave room for the blocks that should share a multiprocessor.
        let stages = (gpu.shared_room(self.kernel, self.resident_blocks)? / stage_bytes)
            .clamp(FEWEST_STAGES, MOST_STAGES);
        let (list, [outputs, inputs]) = (self.list, self.channels.map(|count| count as u32));
        let params = PairSums { features, grad_out, list, outputs, inputs, stages: stages as u32 };
        let kernel = self.kernel.with_shared_bytes(stages * stage_bytes);
        gpu.launch(kernel, u64::from(list.shares) * self.tiles as u64, &params)
    }
}
