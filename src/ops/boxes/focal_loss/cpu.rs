//! Focal loss on the CPU.

use super::formula::{Elementary, focal};
use super::{FocalLoss, Options};
use crate::ops::{Call, INB_WARN_OUT_OF_RANGE};
use crate::tensor::Dtype;

const RUN: usize = 128;

pub fn run(loss: &FocalLoss, call: &Call) {
    if loss.dtype == Dtype::F64 { fill::<f64>(loss, call) } else { fill::<f32>(loss, call) }
}

// Without the instruction, `mul_add` is a library call.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn fill<T: Elementary>(loss: &FocalLoss, call: &Call) {
    let FocalLoss { logits, targets, weight, upstream, out, .. } = loss;
    let Options { first_label, gamma, alpha } = loss.options;
    let [gamma, alpha, beta] = [gamma, alpha, 1.0 - alpha].map(T::rounded);
    let ([rows, classes], backward) = (logits.shape(), upstream.is_present());
    let mut run = [T::from(0.0); RUN];
    for row in 0..rows {
        let target = targets.get_integer([row]);
        let ignored = first_label == 1 && target < 0;
        call.warn_if(!ignored && !(0..=classes as i64).contains(&target), INB_WARN_OUT_OF_RANGE);
        let target_column = (target as usize).wrapping_sub(first_label as usize);
        let is_weighted = weight.is_present() && target_column < classes;
        let scale = if is_weighted { T::read(weight, [target_column]) } else { T::from(1.0) };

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
