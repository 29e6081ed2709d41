//! Exact Soft-NMS.

mod cpu;
mod decay;
mod gpu;
mod gpu_f32;
mod gpu_f64;
mod score;
mod tree;

pub use crate::cuda::kernels::boxes::soft_nms_decay::Method;
use crate::error::Result;
use crate::ops::{Call, Operands, Path, check_count, workspace_bytes};
use crate::tensor::{Axis, Dtype, INTEGERS, REALS, Tensor};

#[derive(Clone, Copy)]
pub struct Options {
    pub method: Method,
    pub iou_threshold: f64,
    pub sigma: f64,
    pub min_score: f64,
    pub offset: bool,
    pub strict: bool,
    /// Zero for no limit.
    pub limit: i64,
}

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
        let &Self { method, iou_threshold, sigma, min_score, limit, .. } = self;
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
        ensure!(
            limit >= 0,
            INB_ERROR_INVALID_ARGUMENT,
            "limit is {limit}; it must be positive, or 0 for no limit"
        );
        Ok(())
    }
}

impl SoftNms {
    pub fn new(
        boxes: Tensor,
        scores: Tensor,
        groups: Option<Tensor>,
        options: &Options,
    ) -> Result<Self> {
        let [size, _] = boxes.check(REALS, [Axis::Any("N"), Axis::Is(4)])?;
        scores.check(REALS, [Axis::Is(size)])?;
        if let Some(groups) = &groups {
            groups.check(INTEGERS, [Axis::Is(size)])?;
        }
        options.check()?;
        let limit = if options.limit == 0 { size } else { size.min(options.limit) };
        Ok(Self {
            boxes,
            scores,
            groups,
            options: *options,
            size: size as usize,
            limit: limit as usize,
        })
    }

    pub fn capacity(&self) -> i64 {
        self.limit as i64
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

    pub fn run(&self, picks: &Picks, call: &Call) -> Result<()> {
        let Picks { keep, decayed, count } = picks;
        keep.check(INTEGERS, [call.room(self.capacity())])?;
        decayed.check(REALS, [call.room(self.capacity())])?;
        check_count(count, 1)?;
        let inputs = &[Some(&self.boxes), Some(&self.scores), self.groups.as_ref()];
        let outputs = &[Some(keep), Some(decayed)];
        match (call.path(Operands { inputs, outputs, count: Some(count) })?, self.is_wide()) {
            (Path::Cpu, false) => cpu::run::<f32>(self, picks, call),
            (Path::Cpu, true) => cpu::run::<f64>(self, picks, call),
            (Path::Gpu(gpu), false) => gpu::run::<gpu_f32::Scratch>(gpu, self, picks, call),
            (Path::Gpu(gpu), true) => gpu::run::<gpu_f64::Scratch>(gpu, self, picks, call),
        }
    }
}
