//! Launches the kernels of `kernels/boxes/roi_align*.cu`.

use super::lopsided::Lopsided;
use super::{Patches, Pooling};
use crate::cuda::kernels::boxes::roi_align::{ForwardParams, MOST_CHANNELS, WIDTH};
use crate::cuda::kernels::boxes::roi_align_backward::{by_channels, by_pixels};
use crate::cuda::kernels::boxes::roi_align_f64 as in_f64;
use crate::cuda::kernels::boxes::roi_align_lopsided::{LopsidedParams, RUN};
use crate::cuda::kernels::boxes::roi_align_visits::{
    BackwardParams, BackwardScratch, PATCH_THREADS,
};
use crate::cuda::kernels::*;
use crate::cuda::{Arena, Gpu, Kernel};
use crate::error::Result;
use crate::ops::grid::{BLOCK_THREADS, GridSpace};
use crate::tensor::{Dtype, View};

/// Enough blocks to fill a large GPU a few times over.
const MANY_BLOCKS: usize = 2048;

/// Below this many channels, the gradient is gathered with a thread for each pixel.
const MANY_CHANNELS: usize = 25;

/// With fewer tiles than this for each multiprocessor, the most crowded one decides the time. Smaller
/// tiles then pay, though they repeat more work.
const FEW_TILES: u64 = 8;

/// A block's share of the gradient.
struct Tile<P> {
    kernel: Kernel<P>,
    side: usize,
    channels: usize,
}

/// Each kind has its usual tile, and a small one.
const BY_CHANNELS: [Tile<BackwardParams>; 2] = {
    use by_channels::*;
    [
        Tile { kernel: ROI_ALIGN_BACKWARD_BY_CHANNELS, side: USUAL_SIDE, channels: THREADS },
        Tile { kernel: ROI_ALIGN_BACKWARD_BY_CHANNELS_SMALL, side: SMALL_SIDE, channels: THREADS },
    ]
};
const BY_PIXELS: [Tile<BackwardParams>; 2] = {
    use by_pixels::*;
    [
        Tile { kernel: ROI_ALIGN_BACKWARD_BY_PIXELS, side: USUAL_SIDE, channels: SLICE },
        Tile { kernel: ROI_ALIGN_BACKWARD_BY_PIXELS_SMALL, side: SMALL_SIDE, channels: SLICE },
    ]
};
const IN_F64: Tile<Pooling> =
    Tile { kernel: ROI_ALIGN_BACKWARD_F64, side: in_f64::SIDE, channels: in_f64::SLICE };

impl<P> Tile<P> {
    fn blocks_for(&self, map: &View<4>) -> u64 {
        let [images, channels, height, width] = map.shape();
        let tiles = images * height.div_ceil(self.side) * width.div_ceil(self.side);
        (tiles * channels.div_ceil(self.channels)) as u64
    }
}

/// Whether each pixel's channels are a run of aligned vectors.
fn has_vectors(map: &View<4>, dtype: Dtype) -> bool {
    let ([image, channel, row, column], bytes) = (map.strides(), WIDTH * dtype.size());
    channel == dtype.size() as i64
        && map.shape()[1].is_multiple_of(WIDTH)
        && map.is_aligned(bytes, 0)
        && [image, row, column].iter().all(|stride| stride % bytes as i64 == 0)
}

/// The base-2 logarithm of the channels for one block. More of them share the cost of listing the
/// taps. Fewer spread a small call over the device, and a large RoI if it has many samples.
fn slice_bits(pooling: &Pooling, patches: usize) -> u32 {
    let channels = pooling.pooled.shape()[1];
    let most = if matches!(pooling.sampling.ratio, 1..=4) { MOST_CHANNELS.ilog2() } else { 5 };
    let fills = |&bits: &u32| channels >> bits > 0 && patches * (channels >> bits) >= MANY_BLOCKS;
    (5..=most).rev().find(fills).unwrap_or(4)
}

pub fn forward(gpu: &Gpu, pooling: Pooling, is_wide: bool) -> Result<()> {
    if let Some(job) = Lopsided::of(&pooling, is_wide) {
        return job.launch(gpu, ROI_ALIGN_LOPSIDED, &job.pooling.pooled, 3);
    }
    if is_wide {
        let elements: usize = pooling.pooled.shape().iter().product();
        return gpu.launch(ROI_ALIGN_F64, elements.div_ceil(in_f64::THREADS) as u64, &pooling);
    }
    let in_vectors = pooling.aligned != 0 && has_vectors(&pooling.map, pooling.map.dtype());
    let kernel = if in_vectors { ROI_ALIGN_BY_CHANNELS } else { ROI_ALIGN_BY_ROWS };
    let [rois, channels, ..] = pooling.pooled.shape();
    let patches = pooling.patches.total(rois);
    let slice_bits = slice_bits(&pooling, patches);
    let blocks = (patches * channels.div_ceil(1 << slice_bits)) as u64;
    gpu.launch(kernel, blocks, &ForwardParams { pooling, blocks, slice_bits })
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
    }
}

pub fn backward(gpu: &mut Gpu, pooling: Pooling, is_wide: bool) -> Result<()> {
    if let Some(job) = Lopsided::of(&pooling, is_wide) {
        return job.launch(gpu, ROI_ALIGN_BACKWARD_LOPSIDED, &job.pooling.map, 2);
    }
    if is_wide {
        return gpu.launch(IN_F64.kernel, IN_F64.blocks_for(&pooling.map), &pooling);
    }
    let scratch = gpu.scratch(|arena| carve(arena, &pooling.pooled))?;
    let channels = pooling.map.shape()[1];
    let [usual, small] =
        if pooling.aligned != 0 && channels >= MANY_CHANNELS { BY_CHANNELS } else { BY_PIXELS };
    let is_few = usual.blocks_for(&pooling.map) < FEW_TILES * gpu.multiprocessors() as u64;
    let tile = if is_few { small } else { usual };
    let blocks = tile.blocks_for(&pooling.map);
    let bins = pooling.patches.total(pooling.pooled.shape()[0]) * PATCH_THREADS;
    let params = BackwardParams { pooling, scratch, blocks };

    if bins > 0 {
        gpu.launch_together(ROI_ALIGN_LOCATE, bins.div_ceil(BLOCK_THREADS), &params)?;
    }
    gpu.launch(tile.kernel, blocks, &params)
}

impl Lopsided {
    /// A block takes a run of `results` along `long_axis`.
    fn launch(
        self,
        gpu: &Gpu,
        kernel: Kernel<LopsidedParams>,
        results: &View<4>,
        long_axis: usize,
    ) -> Result<()> {
        let mut shape = results.shape();
        shape[long_axis] = shape[long_axis].div_ceil(RUN);
        let runs = shape.iter().product::<usize>() as u64;
        gpu.launch(kernel, runs, &LopsidedParams { lopsided: self, runs })
    }
}
