//! Launches `kernels/boxes/soft_nms_f64.cu`.

use super::SoftNms;
use super::decay::{Corners, Decay};
use super::gpu::{KernelScratch, Views};
use crate::cuda::{Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::grid::{GridSpace, SortSpace, blocks_for};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scratch {
    grid: GridSpace,
    sort: SortSpace,
    original: Array<u32>,
    boxes: Array<Corners<f64>>,
    scores: Array<f64>,
    starts: Array<u32>,
    results: Array<f64>,
}

/// Laid out as `WideParams` in the kernel.
#[derive(Clone, Copy)]
#[repr(C)]
struct WideParams {
    views: Views,
    scratch: Scratch,
    decay: Decay<f64>,
    keeps_zeros: u32,
    limit: u32,
}

impl KernelScratch for Scratch {
    fn carve(arena: &mut Arena, nms: &SoftNms) -> Self {
        let size = nms.size;
        Self {
            grid: GridSpace::carve(arena),
            sort: SortSpace::carve(arena, size),
            original: arena.take(size),
            boxes: arena.take(size),
            scores: arena.take(size),
            starts: arena.take(size + 1),
            results: arena.take(size),
        }
    }

    fn launch(self, gpu: &Gpu, nms: &SoftNms, views: Views) -> Result<()> {
        let (decay, keeps_zeros) = (Decay::new(&nms.options), nms.keeps_zeros().into());
        let params =
            WideParams { views, scratch: self, decay, keeps_zeros, limit: nms.limit as u32 };
        gpu.launch_together(kernels::SOFT_NMS_F64, blocks_for(nms.size), &params)
    }
}
