//! Sigmoid focal loss, and its gradient.

mod cpu;
mod formula;
mod gpu;

use super::{Labels, SigmoidFocalLossOptions};
use crate::error::{RangeRule, Result};
use crate::ops::{Call, Path};
use crate::tensor::{Dtype, Tensor, View};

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
    fn new(given: SigmoidFocalLossOptions) -> Result<Self> {
        let SigmoidFocalLossOptions { labels, gamma, alpha, ignore_index } = given;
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
        Ok(Self { first_label: (labels == Labels::OneBased).into(), gamma, alpha, ignore_index })
    }

    fn ignores(&self, target: i64) -> bool {
        (self.first_label == 1 && target < 0) || self.ignore_index == Some(target)
    }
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

pub fn sigmoid_focal_loss(
    logits: Tensor,
    targets: Tensor,
    weight: Option<Tensor>,
    options: SigmoidFocalLossOptions,
    loss: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    run(&logits, &targets, weight.as_ref(), None, options, &loss, call, path)
}

pub fn sigmoid_focal_loss_backward(
    logits: Tensor,
    targets: Tensor,
    weight: Option<Tensor>,
    grad_loss: Tensor,
    options: SigmoidFocalLossOptions,
    grad_logits: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    run(&logits, &targets, weight.as_ref(), Some(&grad_loss), options, &grad_logits, call, path)
}

/// With `upstream`, the gradient of the loss, the result is the gradient of the logits.
fn run(
    logits: &Tensor,
    targets: &Tensor,
    weight: Option<&Tensor>,
    upstream: Option<&Tensor>,
    options: SigmoidFocalLossOptions,
    out: &Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    let loss = FocalLoss {
        logits: logits.view(),
        targets: targets.view(),
        weight: View::optional(weight),
        upstream: View::optional(upstream),
        out: out.view(),
        dtype: logits.dtype(),
        target_bytes: targets.dtype().size(),
        options: Options::new(options)?,
    };
    match path {
        _ if out.extent().is_empty() => Ok(()),
        Path::Cpu => cpu::run(&loss, call),
        Path::Gpu(gpu) => gpu::run(gpu, &loss, call),
    }
}
