//! Focal loss on the CPU.

use super::formula::{Elementary, focal};
use super::{FocalLoss, Options};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::threads::Tasks;
use crate::tensor::Dtype;
use std::ops::Range;

const RUN: usize = 128;

pub fn run(loss: &FocalLoss, call: &Call) -> Result<()> {
    let stray = loss.targets.integers().find(|&(_, target)| is_stray(loss, target));
    call.check_range(loss.target_rule(), stray)?;
    let ([rows, classes], is_wide) = (loss.logits.shape(), loss.dtype == Dtype::F64);
    call.share(Tasks::new(rows, &[classes, 5]), |rows| {
        if is_wide {
            fill::<f64>(loss, rows)
        } else {
            fill::<f32>(loss, rows)
        }
        Ok(())
    })
}

fn is_stray(loss: &FocalLoss, target: i64) -> bool {
    !loss.options.ignores(target) && !(0..=loss.logits.shape()[1] as i64).contains(&target)
}

// Without the instruction, `mul_add` is a library call.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn fill<T: Elementary>(loss: &FocalLoss, rows: Range<usize>) {
    let FocalLoss { logits, targets, weight, upstream, out, .. } = loss;
    let Options { first_label, gamma, alpha, .. } = loss.options;
    let [gamma, alpha, beta] = [gamma, alpha, 1.0 - alpha].map(T::rounded);
    let ([_, classes], backward) = (logits.shape(), upstream.is_present());
    let mut run = [T::from(0.0); RUN];
    for row in rows {
        let target = targets.get_integer([row]);
        let ignored = loss.options.ignores(target);
        let target_column =
            if ignored { usize::MAX } else { (target as usize).wrapping_sub(first_label as usize) };
        let is_weighted = weight.is_present() && target_column < classes;
        let scale = if is_weighted { T::read(weight, [target_column]) } else { T::ONE };
        let scale = if is_stray(loss, target) { T::from(f32::NAN) } else { scale };

        // In three passes, so that the middle one vectorises.
        for first in (0..classes).step_by(RUN) {
            let values = &mut run[..RUN.min(classes - first)];
            for (z, column) in values.iter_mut().zip(first..) {
                *z = match T::read(logits, [row, column]) {
                    logit if column == target_column => -logit,
                    _ if ignored => T::from(f32::NEG_INFINITY),
                    logit => logit,
                };
            }
            for value in &mut *values {
                *value = focal(*value, gamma, backward);
            }
            for (&value, column) in values.iter().zip(first..) {
                let factor = match column == target_column {
                    true if backward => -alpha,
                    true => alpha,
                    false => beta,
                };
                let value = factor * scale * value;
                let value = if backward { value * T::read(upstream, [row, column]) } else { value };
                value.write(out, [row, column]);
            }
        }
    }
}
