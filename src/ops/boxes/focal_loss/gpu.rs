//! Picks a kernel of `kernels/boxes/focal_loss.cu`.

use super::{FocalLoss, Options};
use crate::cuda::kernels::boxes::focal_loss::{FocalLossParams, PIECE_BYTES, THREADS};
use crate::cuda::{Gpu, Kernel, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::tensor::{Dtype, View};

/// A thread takes up to this many pieces or elements, once there are enough blocks.
const MOST_STEPS: usize = 4;
const ENOUGH_BLOCKS: usize = 2048;

/// The forward and backward kernels, and how many elements they take in a step.
fn plan(
    &FocalLoss { logits, targets, upstream, out, dtype, target_bytes, .. }: &FocalLoss,
) -> ([Kernel<FocalLossParams>; 2], usize) {
    use kernels::*;
    let is_run = |view: View<2>| view.is_packed(2) && view.is_aligned(PIECE_BYTES, 0);
    let is_one_value = upstream.strides() == [0, 0] && upstream.is_aligned(dtype.size(), 0);
    let packed = is_run(logits) && is_run(out) && (is_one_value || is_run(upstream));
    let packed = packed && targets.is_aligned(target_bytes, 1);
    let piece = PIECE_BYTES / dtype.size();
    match dtype {
        Dtype::F32 if packed => ([FOCAL_LOSS_F32, FOCAL_GRADIENT_F32], piece),
        Dtype::F16 if packed => ([FOCAL_LOSS_F16, FOCAL_GRADIENT_F16], piece),
        Dtype::Bf16 if packed => ([FOCAL_LOSS_BF16, FOCAL_GRADIENT_BF16], piece),
        Dtype::F64 => ([FOCAL_LOSS_F64, FOCAL_GRADIENT_F64], 1),
        _ => ([FOCAL_LOSS_STRIDED, FOCAL_GRADIENT_STRIDED], 1),
    }
}

pub fn run(mut gpu: Gpu, loss: &FocalLoss, call: &Call) -> Result<()> {
    let &FocalLoss { logits, targets, weight, upstream, out, .. } = loss;
    let Options { first_label, gamma, alpha, ignore_index } = loss.options;
    let ([forward, backward], per_step) = plan(loss);
    let [rows, classes] = out.shape();
    let block_steps = (rows * classes).div_ceil(THREADS * per_step);
    let blocks = block_steps.div_ceil((block_steps / ENOUGH_BLOCKS).clamp(1, MOST_STEPS));
    let blocks = blocks.min(Gpu::MOST_INDEPENDENT_BLOCKS as usize);
    let step = blocks * THREADS * per_step;
    let background = if first_label == 0 { classes as i64 } else { 0 };
    let ignored_column = ignore_index.map(|label| (label as u64).wrapping_sub(first_label.into()));
    let params = FocalLossParams {
        logits,
        upstream,
        out,
        targets,
        weight,
        bad_targets: call.alarm(&mut gpu, loss.target_rule())?,
        ignore_index: ignore_index.unwrap_or(0),
        background,
        counted_classes: ignored_column.unwrap_or(u64::MAX).min(classes as u64),
        step_rows: (step / classes) as i64,
        gamma,
        alpha,
        gamma_f32: gamma as f32,
        alpha_f32: alpha as f32,
        beta_f32: (1.0 - alpha) as f32,
        first_label,
        has_ignore_index: ignore_index.is_some().into(),
        counts_background: (ignore_index != Some(background)).into(),
        step_columns: (step % classes) as u32,
    };
    gpu.launch(if upstream.is_present() { backward } else { forward }, blocks as u64, &params)?;
    gpu.finish()
}
