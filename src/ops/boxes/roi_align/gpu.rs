//! Launches the kernels of `kernels/boxes/roi_align*.cu`.

use super::Pooling;
use super::gpu_gradient::{self, Tile};
use super::lopsided::Lopsided;
use crate::cuda::kernels::boxes::roi_align::{ForwardParams, MOST_CHANNELS, WIDTH};
use crate::cuda::kernels::boxes::roi_align_f64 as in_f64;
use crate::cuda::kernels::boxes::roi_align_lopsided::{LopsidedParams, RUN};
use crate::cuda::kernels::*;
use crate::cuda::{Gpu, Kernel};
use crate::error::Result;
use crate::tensor::{Dtype, View};

/// Enough blocks to fill a large GPU a few times over.
const MANY_BLOCKS: usize = 2048;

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

pub fn backward(gpu: &mut Gpu, pooling: Pooling, is_wide: bool) -> Result<()> {
    if let Some(job) = Lopsided::of(&pooling, is_wide) {
        return job.launch(gpu, ROI_ALIGN_BACKWARD_LOPSIDED, &job.pooling.map, 2);
    }
    if is_wide {
        let tile = Tile { side: in_f64::SIDE, channels: in_f64::SLICE };
        return gpu.launch(ROI_ALIGN_BACKWARD_F64, tile.blocks_for(&pooling.map), &pooling);
    }
    gpu_gradient::launch(gpu, pooling)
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
