//! RoIAlign and its gradient.

mod bins;
mod cpu;
mod gpu;

use crate::cuda::Alarm;
use crate::cuda::kernels::boxes::roi_align_bins::{PATCH_SIDE, Patches, Pooling};
pub use crate::cuda::kernels::boxes::roi_align_bins::{Sampling, Variant};
use crate::error::{RangeRule, Result};
use crate::ops::{Call, Operands, Path, workspace_bytes};
use crate::tensor::Axis::{Any, Is};
use crate::tensor::{Dtype, INB_MAX_LENGTH, REALS, Tensor, View};

const IMAGE_RULE: RangeRule = RangeRule {
    operator: "roi_align",
    argument: "boxes",
    requirement: "the first column must be the number of an image, or -1 for padding",
};
const IMAGE_RULE_BACKWARD: RangeRule = RangeRule { operator: "roi_align_backward", ..IMAGE_RULE };

impl Sampling {
    pub fn new(wide_scale: f64, ratio: i32, variant: Variant) -> Result<Self> {
        let scale = wide_scale as f32;
        ensure!(
            scale.is_finite() && scale > 0.0,
            INB_ERROR_INVALID_ARGUMENT,
            "spatial_scale is {wide_scale}; it must be positive and finite, also as f32"
        );
        Ok(Self { wide_scale, scale, ratio, variant })
    }
}

impl Patches {
    fn new(pooled: &View<4>) -> Self {
        let [_, _, bins @ ..] = pooled.shape();
        let along = bins.map(|bins| bins.div_ceil(PATCH_SIDE));
        let shape = [0, 1].map(|axis| bins[axis].div_ceil(along[axis].max(1)) as u32);
        Self { shape, along: along.map(|count| count as u32) }
    }

    fn total(self, rois: usize) -> usize {
        rois.saturating_mul(self.along[0] as usize * self.along[1] as usize)
    }
}

impl Pooling {
    fn new(map: &Tensor, pooled: &Tensor, boxes: &Tensor, sampling: Sampling, call: &Call) -> Self {
        let item = map.dtype().size();
        let (map, pooled, boxes) = (map.view(), pooled.view(), boxes.view());
        let (warnings, patches) = (call.warnings_view(), Patches::new(&pooled));
        let aligned = (map.is_aligned(item, 4) && pooled.is_aligned(item, 4)).into();
        Self { map, pooled, boxes, warnings, bad_images: Alarm::UNUSED, sampling, patches, aligned }
    }
}

/// Whether a call computes in f64.
fn is_wide(features: &Tensor, boxes: &Tensor) -> bool {
    features.dtype() == Dtype::F64 || boxes.dtype() == Dtype::F64
}

pub fn forward(
    input: &Tensor,
    boxes: &Tensor,
    sampling: Sampling,
    out: &Tensor,
    call: &Call,
) -> Result<()> {
    let [_, channels, ..] = input.check(REALS, [Any("N"), Any("C"), Any("H"), Any("W")])?;
    let [rois, _] = boxes.check(REALS, [Any("K"), Is(5)])?;
    out.check(&[input.dtype()], [Is(rois), Is(channels), Any("PH"), Any("PW")])?;
    let inputs = &[Some(input), Some(boxes)];
    let path = call.path(Operands { inputs, outputs: &[Some(out)], count: None })?;
    if out.extent().is_empty() {
        return Ok(());
    }
    let pooling = Pooling::new(input, out, boxes, sampling, call);
    match (path, is_wide(input, boxes)) {
        (Path::Cpu, false) => cpu::forward::<f32>(&pooling, call),
        (Path::Cpu, true) => cpu::forward::<f64>(&pooling, call),
        (Path::Gpu(gpu), false) => gpu::forward(gpu, pooling, input.dtype(), call),
        (Path::Gpu(gpu), true) => gpu::forward_f64(gpu, pooling, call),
    }
}

/// The checked inputs of the backward pass.
pub struct Backward {
    grad_out: Tensor,
    boxes: Tensor,
    sampling: Sampling,
}

impl Backward {
    pub fn new(grad_out: Tensor, boxes: Tensor, sampling: Sampling) -> Result<Self> {
        let [rois, ..] = grad_out.check(REALS, [Any("K"), Any("C"), Any("PH"), Any("PW")])?;
        boxes.check(REALS, [Is(rois), Is(5)])?;
        ensure!(
            Patches::new(&grad_out.view()).total(rois as usize) <= INB_MAX_LENGTH as usize,
            INB_ERROR_TOO_LARGE,
            "grad_out has shape {:?}; the limit for K * ceil(PH / 8) * ceil(PW / 8) is \
             {INB_MAX_LENGTH}",
            grad_out.shape()
        );
        Ok(Self { grad_out, boxes, sampling })
    }

    pub fn workspace_bytes(&self) -> usize {
        if is_wide(&self.grad_out, &self.boxes) {
            return 0;
        }
        workspace_bytes(&self.grad_out, |arena| gpu::carve(arena, &self.grad_out.view()))
    }

    pub fn run(&self, grad_input: &Tensor, call: &Call) -> Result<()> {
        let Self { grad_out, boxes, sampling } = self;
        let (dtype, channels) = (grad_out.dtype(), grad_out.shape()[1]);
        grad_input.check(&[dtype], [Any("N"), Is(channels), Any("H"), Any("W")])?;
        let inputs = &[Some(grad_out), Some(boxes)];
        let path = call.path(Operands { inputs, outputs: &[Some(grad_input)], count: None })?;
        if grad_input.extent().is_empty() {
            return Ok(());
        }
        let pooling = Pooling::new(grad_input, grad_out, boxes, *sampling, call);
        match (path, is_wide(grad_out, boxes)) {
            (Path::Cpu, false) => cpu::backward::<f32>(&pooling, call),
            (Path::Cpu, true) => cpu::backward::<f64>(&pooling, call),
            (Path::Gpu(gpu), false) => gpu::backward(gpu, pooling, call),
            (Path::Gpu(gpu), true) => gpu::backward_f64(gpu, pooling, call),
        }
    }
}
