//! Launches `carafe_tiled.cu` or `carafe_plain.cu` of `kernels/sampling`.

use super::{Reassembly, Wanted};
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::sampling::carafe_plain::PLAIN_THREADS;
use crate::cuda::kernels::sampling::carafe_tiled::{
    PATCH_ROWS, TILED_SCALE, TILED_SIDE, TiledReassembly,
};
use crate::cuda::{Gpu, kernels as k};
use crate::error::Result;
use crate::ops::sampling::limits::product;
use crate::tensor::Dtype;

/// Enough channels for a block to repay the loading of its masks.
const SLICE: usize = 64;

fn is_tiled(job: &Reassembly, wanted: Wanted) -> bool {
    let (size, result) = (job.input.item_size(), job.result(wanted));
    let stores_pairs = result.is_packed(1) && result.is_aligned(2 * size, 3);
    (job.side as usize, job.scale as usize) == (TILED_SIDE, TILED_SCALE)
        && job.input.dtype() != Dtype::F64
        && job.input.shape()[1] != 0
        && [job.input, job.masks, job.out].iter().all(|view| view.is_aligned(size, 4))
        && (stores_pairs || wanted == Wanted::Input)
}

pub fn launch(gpu: &Gpu, job: Reassembly, wanted: Wanted) -> Result<()> {
    let (plain, of_f32, of_half) = match wanted {
        Wanted::Out => (k::CARAFE_PLAIN, k::CARAFE_F32, k::CARAFE_HALF),
        Wanted::Input => (k::CARAFE_INPUT_PLAIN, k::CARAFE_INPUT_F32, k::CARAFE_INPUT_HALF),
        Wanted::Masks => (k::CARAFE_MASKS_PLAIN, k::CARAFE_MASKS_F32, k::CARAFE_MASKS_HALF),
    };
    if !is_tiled(&job, wanted) {
        let blocks = product(&job.result(wanted).shape()).div_ceil(PLAIN_THREADS);
        return gpu.launch(plain, blocks as u64, &job);
    }
    let ([images, channels, height, width], groups) = (job.input.shape(), job.groups as usize);
    let slice = if wanted == Wanted::Masks { channels / groups } else { SLICE };
    let slices = groups * (channels / groups).div_ceil(slice);
    let blocks = images * slices * height.div_ceil(PATCH_ROWS) * width.div_ceil(LANES);
    let kernel = if job.input.dtype() == Dtype::F32 { of_f32 } else { of_half };
    gpu.launch(kernel, blocks as u64, &TiledReassembly { reassembly: job, slice: slice as u32 })
}
