//! RoIAlign and its gradient.

mod bins;
mod cpu;
mod gpu;
mod gpu_gradient;
mod lopsided;
mod pyramid;
mod tables;

pub use pyramid::{roi_align_level_backward, roi_align_pyramid};

use super::RoiAlignOptions;
use crate::cuda::Alarm;
use crate::cuda::kernels::boxes::roi_align_bins::{PATCH_SIDE, Patches, Pooling};
pub use crate::cuda::kernels::boxes::roi_align_bins::{Sampling, Variant};
use crate::error::{RangeRule, Result};
use crate::ops::{Call, Path, workspace_bytes};
use crate::tensor::{Dtype, INB_MAX_LENGTH, Tensor, View};

const IMAGE_RULE: RangeRule = RangeRule {
    operator: "roi_align",
    argument: "boxes",
    requirement: "the first column must be the number of an image, or -1 for padding",
};
const IMAGE_RULE_BACKWARD: RangeRule = RangeRule { operator: "roi_align_backward", ..IMAGE_RULE };

impl Sampling {
    fn new(options: RoiAlignOptions) -> Result<Self> {
        let RoiAlignOptions { spatial_scale: wide_scale, sampling_ratio: ratio, variant } = options;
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
        let (levels, level, bad_images) = (View::absent(), 0, Alarm::UNUSED);
        Self { map, pooled, boxes, warnings, levels, level, bad_images, sampling, patches, aligned }
    }

    fn is_elsewhere(&self, roi: usize) -> bool {
        self.levels.is_present() && self.levels.get::<i32>([roi]) != self.level
    }
}

/// Whether a call computes in f64.
fn is_wide(features: &Tensor, boxes: &Tensor) -> bool {
    features.dtype() == Dtype::F64 || boxes.dtype() == Dtype::F64
}

pub fn roi_align(
    input: Tensor,
    boxes: Tensor,
    options: RoiAlignOptions,
    out: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    let sampling = Sampling::new(options)?;
    if out.extent().is_empty() {
        return Ok(());
    }
    let pooling = Pooling::new(&input, &out, &boxes, sampling, call);
    match (path, is_wide(&input, &boxes)) {
        (Path::Cpu, false) => cpu::forward::<f32>(&pooling, call),
        (Path::Cpu, true) => cpu::forward::<f64>(&pooling, call),
        (Path::Gpu(mut gpu), is_wide) => {
            let bad_images = call.alarm(&mut gpu, IMAGE_RULE)?;
            gpu::forward(&gpu, Pooling { bad_images, ..pooling }, is_wide)?;
            gpu.finish()
        }
    }
}

/// The checked inputs of the backward pass.
pub struct Backward {
    grad_out: Tensor,
    boxes: Tensor,
    sampling: Sampling,
    /// In a pyramid, those of the boxes and that of the map.
    levels: (View<1>, i32),
}

pub fn roi_align_backward(
    grad_out: Tensor,
    boxes: Tensor,
    options: RoiAlignOptions,
) -> Result<Backward> {
    let shape = grad_out.shape();
    ensure!(
        Patches::new(&grad_out.view()).total(shape[0] as usize) <= INB_MAX_LENGTH as usize,
        INB_ERROR_TOO_LARGE,
        "grad_out has shape {shape:?}; the limit for K * ceil(PH / 8) * ceil(PW / 8) is \
         {INB_MAX_LENGTH}"
    );
    Ok(Backward { grad_out, boxes, sampling: Sampling::new(options)?, levels: (View::absent(), 0) })
}

impl Backward {
    pub fn workspace_bytes(&self) -> usize {
        if is_wide(&self.grad_out, &self.boxes) {
            return 0;
        }
        workspace_bytes(&self.grad_out, |arena| gpu_gradient::carve(arena, &self.grad_out.view()))
    }

    pub fn run(&self, grad_input: Tensor, call: &Call, path: Path) -> Result<()> {
        let Self { grad_out, boxes, sampling, levels: (levels, level) } = self;
        if grad_input.extent().is_empty() {
            return Ok(());
        }
        let pooling = Pooling::new(&grad_input, grad_out, boxes, *sampling, call);
        let pooling = Pooling { levels: *levels, level: *level, ..pooling };
        match (path, is_wide(grad_out, boxes)) {
            (Path::Cpu, false) => cpu::backward::<f32>(&pooling, call),
            (Path::Cpu, true) => cpu::backward::<f64>(&pooling, call),
            (Path::Gpu(mut gpu), is_wide) => {
                let bad_images = call.alarm(&mut gpu, IMAGE_RULE_BACKWARD)?;
                gpu::backward(&mut gpu, Pooling { bad_images, ..pooling }, is_wide)?;
                gpu.finish()
            }
        }
    }
}
