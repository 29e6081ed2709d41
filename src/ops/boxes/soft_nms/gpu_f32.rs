//! Launches `kernels/boxes/soft_nms.cu`.

use super::SoftNms;
use super::gpu::KernelScratch;
use crate::cuda::kernels::boxes::soft_nms_decay::{Decay, DecayRule, SoftNmsViews};
pub use crate::cuda::kernels::boxes::soft_nms_state::SoftNmsScratch as Scratch;
use crate::cuda::kernels::boxes::soft_nms_state::{MOST_IN_WARP, SoftNmsParams};
use crate::cuda::{Arena, Gpu, kernels};
use crate::error::Result;
use crate::ops::grid::{GridSpace, SortSpace, blocks_for};

/// Up to this many boxes, the barriers of a grid cost more than its other blocks save.
const ALWAYS_IN_BLOCK: usize = 640;

/// The largest group that is left to one block. Blocks work side by side, in a time that grows with
/// the square of a group's size. The grid takes its groups in turn, in a time nearer their sum.
fn most_for_block(size: usize) -> usize {
    (2048 * size).isqrt().min(size / 2).max(ALWAYS_IN_BLOCK)
}

impl KernelScratch for Scratch {
    fn carve(arena: &mut Arena, nms: &SoftNms) -> Self {
        let size = nms.size;
        let grouped = if nms.groups.is_some() { size } else { 0 };
        let groups_above = |length: usize| size.saturating_sub(1) / length;
        Self {
            grid: GridSpace::carve(arena),
            sort: SortSpace::carve(arena, size),
            original: arena.take(size),
            boxes: arena.take(size),
            scores: arena.take(size),
            groups: arena.take(grouped),
            results: arena.take(size),
            starts: arena.take(grouped.max(1) + 1),
            block_groups: arena.take(groups_above(MOST_IN_WARP)),
            grid_groups: arena.take(groups_above(most_for_block(size))),
            boards: arena.take(groups_above(most_for_block(size))),
        }
    }

    fn launch(self, gpu: &Gpu, nms: &SoftNms, views: SoftNmsViews) -> Result<()> {
        let params = SoftNmsParams {
            soft_nms_views: views,
            scratch: self,
            decay: Decay { decay_rule: DecayRule::new(&nms.options) },
            keeps_zeros: nms.keeps_zeros().into(),
            limit: nms.limit as u32,
            most_for_block: most_for_block(nms.size) as u32,
        };
        gpu.launch_together(kernels::SOFT_NMS, blocks_for(nms.size), &params)
    }
}
