//! Launches `kernels/boxes/soft_nms_f64.cu`.

use super::SoftNms;
use super::gpu::KernelScratch;
use crate::cuda::kernels::boxes::soft_nms_decay::{DecayRule, SoftNmsViews};
use crate::cuda::kernels::boxes::soft_nms_f64::WideParams;
pub use crate::cuda::kernels::boxes::soft_nms_f64::WideScratch as Scratch;
use crate::cuda::{Arena, Gpu, kernels};
use crate::error::Result;
use crate::ops::grid::{GridSpace, SortSpace, blocks_for};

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

    fn launch(self, gpu: &Gpu, nms: &SoftNms, soft_nms_views: SoftNmsViews) -> Result<()> {
        let (rule, keeps_zeros) = (DecayRule::new(&nms.options), nms.keeps_zeros().into());
        let params = WideParams {
            soft_nms_views,
            scratch: self,
            rule,
            keeps_zeros,
            limit: nms.limit as u32,
        };
        gpu.launch_together(kernels::SOFT_NMS_F64, blocks_for(nms.size), &params)
    }
}
