//! Scratch for the grid-wide primitives in `kernels/common`, laid out as the structs there.

use crate::cuda::{Arena, Array, Gpu};

/// Threads in a block of a cooperative kernel.
pub(super) const BLOCK_THREADS: usize = 1024;
const DIGITS: usize = 256;
const ARRIVAL_SPACING: usize = 8;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct GridSpace {
    totals: Array<u64>,
}

impl GridSpace {
    pub fn carve(arena: &mut Arena) -> Self {
        Self { totals: arena.take(2 * Gpu::MAX_BLOCKS) }
    }
}

/// The barrier counters for `Grid::split`.
pub fn carve_arrivals(arena: &mut Arena, teams: usize) -> Array<u32> {
    arena.take(teams * ARRIVAL_SPACING)
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SortSpace {
    front: Array<[u32; 2]>,
    back: Array<[u32; 2]>,
    histograms: Array<u32>,
}

impl SortSpace {
    pub fn carve(arena: &mut Arena, items: usize) -> Self {
        let blocks = Gpu::MAX_BLOCKS.min(items.div_ceil(BLOCK_THREADS));
        Self {
            front: arena.take(items),
            back: arena.take(items),
            histograms: arena.take(blocks * DIGITS),
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Buckets {
    starts: Array<u32>,
    tickets: Array<[u32; 2]>,
}

impl Buckets {
    pub fn carve(arena: &mut Arena, buckets: usize, items: usize) -> Self {
        Self { starts: arena.take(buckets + 1), tickets: arena.take(items) }
    }
}

/// Blocks worth launching for a kernel that sorts `items`: a warp ranks one short key at a time.
pub fn blocks_for(items: usize) -> usize {
    items.div_ceil(32)
}
