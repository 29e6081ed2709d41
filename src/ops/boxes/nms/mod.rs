//! Exact greedy non-maximum suppression, of one image or a batch.

mod cpu;
mod gpu;
mod kept;
mod rule;
mod window;

pub use crate::cuda::kernels::boxes::nms_rule::Arithmetic;
use crate::error::{RangeRule, Result};
use crate::ops::{Call, Operands, Path, check_count, workspace_bytes};
use crate::tensor::{Axis, Dtype, INB_MAX_LENGTH, INTEGERS, REALS, Tensor, View};
use rule::Rule;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Corners,
    Pixels,
    Clockwise,
    CounterClockwise,
}

impl Format {
    fn is_rotated(self) -> bool {
        matches!(self, Self::Clockwise | Self::CounterClockwise)
    }

    fn fields(self) -> Axis {
        Axis::Is(if self.is_rotated() { 5 } else { 4 })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Score,
    Index,
}

const LENGTH_RULE: RangeRule = RangeRule {
    operator: "nms_batch",
    argument: "lengths",
    requirement: "each must be from 0 to the number of boxes in an image",
};

pub struct Options {
    pub iou_threshold: f64,
    pub arithmetic: Arithmetic,
    pub format: Format,
    pub order: Order,
    pub score_threshold: Option<f64>,
    pub limit: Option<usize>,
}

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

impl Nms {
    pub fn of_image(inputs: Inputs, options: &Options) -> Result<Self> {
        let [size, _] = inputs.boxes.check(REALS, [Axis::Any("N"), options.format.fields()])?;
        inputs.scores.check(REALS, [Axis::Is(size)])?;
        if let Some(groups) = &inputs.groups {
            groups.check(INTEGERS, [Axis::Is(size)])?;
        }
        Self::new(inputs, options, 1, size as usize)
    }

    pub fn of_batch(inputs: Inputs, options: &Options) -> Result<Self> {
        let axes = [Axis::Any("B"), Axis::Any("N"), options.format.fields()];
        let shape @ [images, size, _] = inputs.boxes.check(REALS, axes)?;
        ensure!(
            images * size <= INB_MAX_LENGTH,
            INB_ERROR_TOO_LARGE,
            "boxes has shape {shape:?}; the limit for B * N is {INB_MAX_LENGTH}"
        );
        inputs.scores.check(REALS, [Axis::Is(images), Axis::Is(size)])?;
        if let Some(groups) = &inputs.groups {
            groups.check(INTEGERS, [Axis::Is(images), Axis::Is(size)])?;
        }
        if let Some(lengths) = &inputs.lengths {
            lengths.check(INTEGERS, [Axis::Is(images)])?;
        }
        Self::new(inputs, options, images as usize, size as usize)
    }

    fn new(inputs: Inputs, options: &Options, images: usize, size: usize) -> Result<Self> {
        let &Options { iou_threshold, arithmetic, format, order, score_threshold, limit } = options;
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

    pub fn capacity(&self) -> i64 {
        self.limit as i64
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.inputs.boxes, |arena| gpu::carve(arena, self))
    }

    /// One image's `counts` may be on the host. A batch's are an output like any other.
    pub fn run(&self, keep: &Tensor, counts: &Tensor, call: &Call) -> Result<()> {
        let (images, room) = (Axis::Is(self.images as i64), Axis::Holds(self.capacity()));
        let (outputs, count) = if self.is_batch() {
            keep.check(INTEGERS, [images, room])?;
            counts.check(INTEGERS, [images])?;
            (&[Some(keep), Some(counts)], None)
        } else {
            keep.check(INTEGERS, [call.room(self.capacity())])?;
            check_count(counts, 1)?;
            (&[Some(keep), None], Some(counts))
        };
        let Inputs { boxes, scores, groups, lengths } = &self.inputs;
        let inputs = &[Some(boxes), Some(scores), groups.as_ref(), lengths.as_ref()];
        match call.path(Operands { inputs, outputs, count })? {
            Path::Cpu => cpu::run(self, keep, &counts.view(), call),
            Path::Gpu(gpu) => gpu::run(gpu, self, keep, counts, call),
        }
    }
}
