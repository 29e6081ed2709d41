//! Scratch for the grid-wide primitives in `kernels/common`.

pub use crate::cuda::kernels::common::bounds_tree::BoundsTree;
use crate::cuda::kernels::common::bounds_tree::TREE_LEVELS;
pub use crate::cuda::kernels::common::buckets::Buckets;
use crate::cuda::kernels::common::grid::{ARRIVAL_SPACING, MOST_BLOCKS};
pub use crate::cuda::kernels::common::grid::{BLOCK_THREADS, GridSpace};
use crate::cuda::kernels::common::sort::DIGITS;
pub use crate::cuda::kernels::common::sort::SortSpace;
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::points::curve::CURVE_WORDS;
use crate::cuda::{Arena, Array};

impl GridSpace {
    pub fn carve(arena: &mut Arena) -> Self {
        Self { totals: arena.take(2 * MOST_BLOCKS), counters: arena.take(2) }
    }
}

/// The barrier counters for `Grid::split`.
pub fn carve_arrivals(arena: &mut Arena, teams: usize) -> Array<u32> {
    arena.take(teams * ARRIVAL_SPACING)
}

impl SortSpace {
    pub fn carve(arena: &mut Arena, items: usize) -> Self {
        let blocks = MOST_BLOCKS.min(items.div_ceil(BLOCK_THREADS));
        Self {
            front: arena.take(items),
            back: arena.take(items),
            histograms: arena.take(blocks * DIGITS),
        }
    }
}

impl Buckets {
    pub fn carve(arena: &mut Arena, buckets: usize, items: usize) -> Self {
        Self { starts: arena.take(buckets + 1), tickets: arena.take(items) }
    }
}

impl<Bounds> BoundsTree<Bounds> {
    pub fn carve(arena: &mut Arena, items: usize) -> Self {
        let mut nodes = 0;
        let first_nodes: [u32; TREE_LEVELS] = std::array::from_fn(|level| {
            let first = nodes as u32;
            nodes += items.div_ceil(LANES.pow(level as u32 + 1));
            first
        });
        Self { nodes: arena.take(nodes), first_nodes }
    }
}

/// The room for `Curve`, with this many items and no more groups.
pub fn carve_curve(arena: &mut Arena, items: usize) -> Array<u64> {
    arena.take(items * CURVE_WORDS)
}

/// Blocks worth launching for a kernel that sorts `items`: a warp ranks one short key at a time.
pub fn blocks_for(items: usize) -> usize {
    items.div_ceil(32)
}
