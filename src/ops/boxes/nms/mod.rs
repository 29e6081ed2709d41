//! Exact greedy non-maximum suppression.

mod cpu;
mod gpu;
mod window;

use crate::error::Result;
use crate::ops::{Call, Operands, Path, check_count, workspace_bytes};
use crate::tensor::{Axis, FLOAT32, INTEGERS, Tensor};

pub struct Nms {
    boxes: Tensor,
    scores: Tensor,
    groups: Option<Tensor>,
    threshold: f32,
    size: usize,
}

impl Nms {
    pub fn new(
        boxes: Tensor,
        scores: Tensor,
        groups: Option<Tensor>,
        threshold: f32,
    ) -> Result<Self> {
        let [size, _] = boxes.check(FLOAT32, [Axis::Any("N"), Axis::Is(4)])?;
        scores.check(FLOAT32, [Axis::Is(size)])?;
        if let Some(groups) = &groups {
            groups.check(INTEGERS, [Axis::Is(size)])?;
        }
        ensure!(
            !threshold.is_nan(),
            INB_ERROR_INVALID_ARGUMENT,
            "iou_threshold is NaN; it must be a number"
        );
        Ok(Self { boxes, scores, groups, threshold, size: size as usize })
    }

    pub fn capacity(&self) -> i64 {
        self.size as i64
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.boxes, |arena| gpu::Scratch::carve(arena, self))
    }

    pub fn run(&self, keep: &Tensor, count: &Tensor, call: &Call) -> Result<()> {
        keep.check(INTEGERS, [Axis::Holds(self.capacity())])?;
        check_count(count, 1)?;
        let inputs = &[Some(&self.boxes), Some(&self.scores), self.groups.as_ref()];
        match call.path(Operands { inputs, outputs: &[Some(keep)], count: Some(count) })? {
            Path::Cpu => cpu::run(self, keep, count, call),
            Path::Gpu(gpu) => gpu::run(gpu, self, keep, count, call),
        }
    }
}
