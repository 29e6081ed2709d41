//! Exact Soft-NMS.

mod cpu;
mod decay;
mod gpu;
mod gpu_f32;
mod gpu_f64;
mod score;
mod tree;

use super::SoftNmsOptions as Options;
pub use crate::cuda::kernels::boxes::soft_nms_decay::Method;
use crate::error::Result;
use crate::ops::{Call, Path, workspace_bytes};
use crate::tensor::{Dtype, Tensor};

pub struct SoftNms {
    boxes: Tensor,
    scores: Tensor,
    groups: Option<Tensor>,
    options: Options,
    size: usize,
    limit: usize,
}

pub struct Picks {
    pub keep: Tensor,
    pub decayed: Tensor,
    pub count: Tensor,
}

impl Options {
    fn check(&self) -> Result<()> {
        let &Self { method, iou_threshold, sigma, min_score, .. } = self;
        ensure!(
            !iou_threshold.is_nan(),
            INB_ERROR_INVALID_ARGUMENT,
            "iou_threshold is NaN; it must be a number"
        );
        ensure!(
            method != Method::Gaussian || sigma > 0.0,
            INB_ERROR_INVALID_ARGUMENT,
            "sigma is {sigma}; it must be above 0"
        );
        // A decay would raise a negative score, and every route relies on scores only falling.
        ensure!(
            min_score >= 0.0,
            INB_ERROR_INVALID_ARGUMENT,
            "min_score is {min_score}; it must be at least 0"
        );
        Ok(())
    }
}

pub fn soft_nms(
    boxes: Tensor,
    scores: Tensor,
    groups: Option<Tensor>,
    options: Options,
) -> Result<SoftNms> {
    options.check()?;
    let size = boxes.shape()[0] as usize;
    let limit = options.limit.map_or(size, |limit| limit.min(size));
    Ok(SoftNms { boxes, scores, groups, options, size, limit })
}

impl SoftNms {
    pub fn capacities(&self) -> [i64; 1] {
        [self.limit as i64]
    }

    /// Whether the call computes in f64.
    fn is_wide(&self) -> bool {
        self.boxes.dtype() == Dtype::F64 || self.scores.dtype() == Dtype::F64
    }

    fn keeps_zeros(&self) -> bool {
        let least = self.options.min_score;
        if self.is_wide() { least == 0.0 } else { least as f32 == 0.0 }
    }

    pub fn workspace_bytes(&self) -> usize {
        if self.is_wide() {
            workspace_bytes(&self.boxes, |arena| gpu::carve::<gpu_f64::Scratch>(arena, self))
        } else {
            workspace_bytes(&self.boxes, |arena| gpu::carve::<gpu_f32::Scratch>(arena, self))
        }
    }

    pub fn run(
        &self,
        keep: Tensor,
        decayed: Tensor,
        count: Tensor,
        call: &Call,
        path: Path,
    ) -> Result<()> {
        let picks = &Picks { keep, decayed, count };
        match (path, self.is_wide()) {
            (Path::Cpu, false) => cpu::run::<f32>(self, picks, call),
            (Path::Cpu, true) => cpu::run::<f64>(self, picks, call),
            (Path::Gpu(gpu), false) => gpu::run::<gpu_f32::Scratch>(gpu, self, picks, call),
            (Path::Gpu(gpu), true) => gpu::run::<gpu_f64::Scratch>(gpu, self, picks, call),
        }
    }
}
