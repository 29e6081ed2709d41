//! Exact greedy non-maximum suppression, of one image or a batch.

mod cpu;
mod gpu;
mod kept;
mod leaders;
mod rule;
mod suspects;
mod tree;
mod window;

use super::{Format, NmsOptions, Order};
pub use crate::cuda::kernels::boxes::nms_rule::Arithmetic;
use crate::error::{RangeRule, Result};
use crate::ops::{Call, Path, workspace_bytes};
use crate::tensor::{Dtype, INB_MAX_LENGTH, Tensor, View};
pub use leaders::nms_match;
use rule::Rule;

impl Format {
    fn is_rotated(self) -> bool {
        matches!(self, Self::Clockwise | Self::CounterClockwise | Self::Bev)
    }
}

const LENGTH_RULE: RangeRule = RangeRule {
    operator: "nms_batch",
    argument: "lengths",
    requirement: "each must be from 0 to the number of boxes in an image",
};

pub struct Inputs {
    pub boxes: Tensor,
    pub scores: Tensor,
    pub groups: Option<Tensor>,
    /// Only for a batch.
    pub lengths: Option<Tensor>,
}

/// The inputs, with an axis for the image.
#[derive(Clone, Copy)]
struct Views {
    boxes: View<3>,
    scores: View<2>,
    groups: View<2>,
    lengths: View<1>,
}

pub struct Nms {
    inputs: Inputs,
    rule: Rule,
    order: Order,
    score_threshold: Option<f64>,
    images: usize,
    /// The boxes in one image.
    size: usize,
    /// At most `size`.
    limit: usize,
}

pub fn nms(
    boxes: Tensor,
    scores: Tensor,
    groups: Option<Tensor>,
    options: NmsOptions,
) -> Result<Nms> {
    let size = boxes.shape()[0] as usize;
    Nms::new(Inputs { boxes, scores, groups, lengths: None }, options, 1, size)
}

pub fn refuse_huge_batch(boxes: &Tensor) -> Result<()> {
    let shape = boxes.shape();
    ensure!(
        shape.len() != 3 || shape[0].saturating_mul(shape[1]) <= INB_MAX_LENGTH,
        INB_ERROR_TOO_LARGE,
        "boxes has shape {shape:?}; the limit for B * N is {INB_MAX_LENGTH}"
    );
    Ok(())
}

pub fn nms_batch(
    boxes: Tensor,
    scores: Tensor,
    groups: Option<Tensor>,
    lengths: Option<Tensor>,
    options: NmsOptions,
) -> Result<Nms> {
    let [images, size, _] = boxes.view().shape();
    Nms::new(Inputs { boxes, scores, groups, lengths }, options, images, size)
}

impl Nms {
    fn new(inputs: Inputs, options: NmsOptions, images: usize, size: usize) -> Result<Self> {
        let NmsOptions { iou_threshold, arithmetic, format, order, score_threshold, limit } =
            options;
        ensure!(
            arithmetic == Arithmetic::Fused || !format.is_rotated(),
            INB_ERROR_INVALID_ARGUMENT,
            "options.arithmetic is {}; it must be 0 for rotated boxes",
            arithmetic as u32
        );
        ensure!(
            !iou_threshold.is_nan(),
            INB_ERROR_INVALID_ARGUMENT,
            "iou_threshold is NaN; it must be a number"
        );
        ensure!(
            !score_threshold.is_some_and(f64::is_nan),
            INB_ERROR_INVALID_ARGUMENT,
            "score_threshold is NaN; it must be a number"
        );
        // So that a score of 0.3 in f32 is not above a threshold of 0.3.
        let rounded = |value: f64| match inputs.scores.dtype() {
            Dtype::F64 => value,
            _ => f64::from(value as f32),
        };
        Ok(Self {
            rule: Rule::new(format, arithmetic, inputs.boxes.dtype(), iou_threshold),
            score_threshold: score_threshold.map(rounded),
            limit: limit.map_or(size, |limit| limit.min(size)),
            inputs,
            order,
            images,
            size,
        })
    }

    fn is_batch(&self) -> bool {
        self.inputs.boxes.shape().len() == 3
    }

    fn by_image<const R: usize>(&self, tensor: &Tensor) -> View<R> {
        let missing = usize::from(!self.is_batch());
        tensor.view_of(std::array::from_fn(|axis| axis.checked_sub(missing)))
    }

    fn views(&self) -> Views {
        let Inputs { boxes, scores, groups, lengths } = &self.inputs;
        Views {
            boxes: self.by_image(boxes),
            scores: self.by_image(scores),
            groups: groups.as_ref().map_or(View::absent(), |groups| self.by_image(groups)),
            lengths: View::optional(lengths.as_ref()),
        }
    }

    pub fn capacities(&self) -> [i64; 1] {
        [self.limit as i64]
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.inputs.boxes, |arena| gpu::carve(arena, self))
    }

    /// One image's `counts` may be on the host. A batch's are an output like any other.
    pub fn run(&self, keep: Tensor, counts: Tensor, call: &Call, path: Path) -> Result<()> {
        match path {
            Path::Cpu => cpu::run(self, &keep, &counts.view(), call),
            Path::Gpu(gpu) => gpu::run(gpu, self, &keep, &counts, call),
        }
    }
}
