//! Sigmoid focal loss, and its gradient.

mod cpu;
mod formula;
mod gpu;

use crate::error::{RangeRule, Result};
use crate::ops::{Call, Operands, Path};
use crate::tensor::{Axis, Dtype, INTEGERS, REALS, Tensor, View};

const MOST_GAMMA: f64 = 1e6;

#[derive(Clone, Copy)]
pub struct Options {
    /// The target that names column 0. If it is 1, a negative target means that a row is ignored.
    first_label: u32,
    gamma: f64,
    alpha: f64,
    ignore_index: Option<i64>,
}

impl Options {
    pub fn new(one_based: bool, gamma: f64, alpha: f64, ignore_index: Option<i64>) -> Result<Self> {
        ensure!(
            (0.0..=MOST_GAMMA).contains(&gamma),
            INB_ERROR_INVALID_ARGUMENT,
            "gamma is {gamma:?}; it must be 0 to {MOST_GAMMA}"
        );
        ensure!(
            (0.0..=1.0).contains(&alpha),
            INB_ERROR_INVALID_ARGUMENT,
            "alpha is {alpha:?}; it must be 0 to 1"
        );
        Ok(Self { first_label: one_based.into(), gamma, alpha, ignore_index })
    }

    fn ignores(&self, target: i64) -> bool {
        (self.first_label == 1 && target < 0) || self.ignore_index == Some(target)
    }
}

pub struct Inputs {
    pub logits: Tensor,
    pub targets: Tensor,
    pub weight: Option<Tensor>,
    /// The gradient of the loss. With it, the result is the gradient of the logits.
    pub upstream: Option<Tensor>,
}

struct FocalLoss {
    logits: View<2>,
    targets: View<1>,
    weight: View<1>,
    upstream: View<2>,
    out: View<2>,
    dtype: Dtype,
    target_bytes: usize,
    options: Options,
}

impl FocalLoss {
    fn target_rule(&self) -> RangeRule {
        let backward = self.upstream.is_present();
        RangeRule {
            operator: if backward { "sigmoid_focal_loss_backward" } else { "sigmoid_focal_loss" },
            argument: "targets",
            requirement: "each must be from 0 to the number of classes, or be ignore_index",
        }
    }
}

pub fn run(inputs: &Inputs, options: Options, out: &Tensor, call: &Call) -> Result<()> {
    let Inputs { logits, targets, weight, upstream } = inputs;
    let (weight, upstream, dtype) = (weight.as_ref(), upstream.as_ref(), logits.dtype());
    let shape = logits.check(REALS, [Axis::Any("N"), Axis::Any("C")])?.map(Axis::Is);
    targets.check(INTEGERS, [shape[0]])?;
    if let Some(weight) = weight {
        weight.check(REALS, [shape[1]])?;
    }
    for like_logits in upstream.into_iter().chain([out]) {
        like_logits.check(&[dtype], shape)?;
    }

    let loss = FocalLoss {
        logits: logits.view(),
        targets: targets.view(),
        weight: View::optional(weight),
        upstream: View::optional(upstream),
        out: out.view(),
        dtype,
        target_bytes: targets.dtype().size(),
        options,
    };
    let inputs = &[Some(logits), Some(targets), weight, upstream];
    match call.path(Operands { inputs, outputs: &[Some(out)], count: None })? {
        _ if out.extent().is_empty() => Ok(()),
        Path::Cpu => cpu::run(&loss, call),
        Path::Gpu(gpu) => gpu::run(gpu, &loss, call),
    }
}
