//! Plans and launches `kernels/boxes/roi_align_backward.cu`.

use super::{Patches, Pooling};
use crate::cuda::kernels::boxes::roi_align_backward::{CROWD_CHANNELS, SMALL_SIDE, USUAL_SIDE};
use crate::cuda::kernels::boxes::roi_align_by_channels::by_channels;
use crate::cuda::kernels::boxes::roi_align_by_pixels::CHANNEL_GROUP;
use crate::cuda::kernels::boxes::roi_align_visits::{
    BackwardParams, BackwardScratch, PATCH_THREADS,
};
use crate::cuda::kernels::*;
use crate::cuda::{Arena, Gpu, Kernel};
use crate::error::Result;
use crate::ops::crowds::{Crowds, Tier};
use crate::ops::divisor::Divisor;
use crate::ops::grid::GridSpace;
use crate::tensor::View;

/// Below this many channels, the gradient is gathered with a thread for each pixel.
const MANY_CHANNELS: usize = 25;

/// With fewer tiles than this for each multiprocessor, the most crowded one decides the time. Smaller
/// tiles then pay, though they repeat more work.
const FEW_TILES: u64 = 8;

/// A tile that holds this many patches goes before the rest.
const CROWDED_PATCHES: usize = 4;

/// Locating a bin is a long chain of instructions, so few warps should share a multiprocessor.
const BINS_A_BLOCK: usize = 256;

/// A block's share of the gradient.
pub struct Tile {
    pub side: usize,
    pub channels: usize,
}

impl Tile {
    fn count_in(&self, map: &View<4>) -> usize {
        let [images, _, height, width] = map.shape();
        images * height.div_ceil(self.side) * width.div_ceil(self.side)
    }

    pub fn blocks_for(&self, map: &View<4>) -> u64 {
        (self.count_in(map) * map.shape()[1].div_ceil(self.channels)) as u64
    }
}

struct Plan {
    kernel: Kernel<BackwardParams>,
    tile: Tile,
    /// The patches from which a tile is among the most crowded, if the kernel has a way for those.
    most_crowded: Option<usize>,
}

impl Plan {
    fn new(gpu: &Gpu, Pooling { map, aligned, .. }: &Pooling, patches: usize) -> Self {
        /// What a multiprocessor of an H100 gets through, in patches times channels, in the time
        /// that one block takes for a patch.
        const THROUGHPUT: usize = 330;
        let channels = map.shape()[1];
        if *aligned != 0 && channels >= MANY_CHANNELS {
            let tile = Tile { side: by_channels::SIDE, channels: by_channels::THREADS };
            // Writing a tile takes about half as long as adding a patch. A tile is shared out if
            // alone it would take as long as all of the work does on the whole device.
            let work = (patches + tile.count_in(map) / 2).saturating_mul(channels);
            let most_crowded = Some(work.div_ceil(gpu.multiprocessors() * THROUGHPUT));
            return Self { kernel: ROI_ALIGN_BACKWARD_BY_CHANNELS, tile, most_crowded };
        }
        let tile = Tile { side: USUAL_SIDE, channels: CHANNEL_GROUP };
        let (kernel, tile) = if tile.blocks_for(map) < FEW_TILES * gpu.multiprocessors() as u64 {
            (ROI_ALIGN_BACKWARD_BY_PIXELS_SMALL, Tile { side: SMALL_SIDE, ..tile })
        } else {
            (ROI_ALIGN_BACKWARD_BY_PIXELS, tile)
        };
        Self { kernel, tile, most_crowded: None }
    }
}

pub fn carve(arena: &mut Arena, grad_out: &View<4>) -> BackwardScratch {
    let rois = grad_out.shape()[0];
    let patches = Patches::new(grad_out).total(rois);
    BackwardScratch {
        grid: GridSpace::carve(arena),
        bins: arena.take(patches * PATCH_THREADS),
        footprints: arena.take(patches),
        images: arena.take(patches),
        ranges: arena.take(if patches == 0 { 0 } else { rois + 1 }),
        crowds: Crowds::carve(arena, patches),
    }
}

pub fn launch(gpu: &mut Gpu, pooling: Pooling) -> Result<()> {
    let mut scratch = gpu.scratch(|arena| carve(arena, &pooling.pooled))?;
    let patches = pooling.patches.total(pooling.pooled.shape()[0]);
    let Plan { kernel, tile, most_crowded } = Plan::new(gpu, &pooling, patches);
    let first = most_crowded.map_or(Tier::EMPTY, |least| Tier::EMPTY.next(least, patches));
    let second = first.next(CROWDED_PATCHES, patches);
    scratch.crowds = scratch.crowds.with_tiers([first, second]);

    let [images, channels, height, width] = pooling.map.shape();
    let [crowd_slices, slices] =
        [CROWD_CHANNELS, tile.channels].map(|each| Divisor::new(channels.div_ceil(each)));
    let mut params = BackwardParams {
        pooling,
        scratch,
        first_block: 0,
        side: tile.side as u32,
        images: Divisor::new(images),
        tiles: [height, width].map(|side| Divisor::new(side.div_ceil(tile.side))),
        patches_along: pooling.patches.along.map(|count| Divisor::new(count as usize)),
        crowd_slices,
        slices,
    };
    if patches > 0 {
        let blocks = (patches * PATCH_THREADS).div_ceil(BINS_A_BLOCK);
        gpu.launch_together(ROI_ALIGN_LOCATE, blocks, &params)?;
    }
    let blocks = first.blocks(crowd_slices) + second.blocks(slices) + tile.blocks_for(&pooling.map);
    while params.first_block < blocks {
        gpu.launch(kernel, blocks - params.first_block, &params)?;
        params.first_block += Gpu::MOST_INDEPENDENT_BLOCKS;
    }
    Ok(())
}
