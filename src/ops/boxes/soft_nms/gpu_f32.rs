//! Launches `kernels/boxes/soft_nms.cu`. The constants and structs are as in `soft_nms_state.cuh`.

use super::SoftNms;
use super::decay::{Corners, Decay};
use super::gpu::{KernelScratch, Views};
use crate::cuda::{Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::grid::{BLOCK_THREADS, GridSpace, SortSpace, blocks_for};

const MOST_IN_WARP: usize = 64;
const WINDOW: usize = 128;
/// Up to this many boxes, the barriers of a grid cost more than its other blocks save.
const ALWAYS_IN_BLOCK: usize = 640;

#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Board {
    boxes: [Corners<f32>; WINDOW],
    scores: [f32; WINDOW],
    positions: [u32; WINDOW],
    bins: [u32; BLOCK_THREADS],
    best: u64,
    entries: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scratch {
    grid: GridSpace,
    sort: SortSpace,
    original: Array<u32>,
    boxes: Array<Corners<f32>>,
    scores: Array<f32>,
    groups: Array<i64>,
    results: Array<f32>,
    starts: Array<u32>,
    block_groups: Array<u32>,
    grid_groups: Array<u32>,
    boards: Array<Board>,
}

/// The largest group that is left to one block. Blocks work side by side, in a time that grows with
/// the square of a group's size. The grid takes its groups in turn, in a time nearer their sum.
fn most_for_block(size: usize) -> usize {
    (2048 * size).isqrt().min(size / 2).max(ALWAYS_IN_BLOCK)
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Params {
    views: Views,
    scratch: Scratch,
    decay: Decay<f32>,
    keeps_zeros: u32,
    limit: u32,
    most_for_block: u32,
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

    fn launch(self, gpu: &Gpu, nms: &SoftNms, views: Views) -> Result<()> {
        let params = Params {
            views,
            scratch: self,
            decay: Decay::new(&nms.options),
            keeps_zeros: nms.keeps_zeros().into(),
            limit: nms.limit as u32,
            most_for_block: most_for_block(nms.size) as u32,
        };
        gpu.launch_together(kernels::SOFT_NMS, blocks_for(nms.size), &params)
    }
}
