//! Whether strided tensors share a byte.
//!
//! Two elements meet when a sum of strides, each taken a bounded number of times, lands in an
//! interval. Slices and transposes are decided in a few steps. The general problem is NP-hard, so a
//! search that runs out of steps counts as an overlap.

use super::{INB_MAX_RANK, Tensor};
use crate::error::Result;

const MAX_STEPS: u32 = 100_000;

/// Refuses an output that overlaps itself, another output or an input.
pub fn check_disjoint<'a>(
    inputs: impl Iterator<Item = &'a Tensor> + Clone,
    outputs: impl Iterator<Item = &'a Tensor> + Clone,
) -> Result<()> {
    for (position, output) in outputs.clone().enumerate() {
        let name = output.name;
        ensure!(
            !overlaps_itself(output),
            INB_ERROR_OVERLAP,
            "{name} has shape {:?} and byte strides {:?}; an output's elements cannot overlap",
            output.shape(),
            &output.strides[..output.rank]
        );
        for other in inputs.clone().chain(outputs.clone().take(position)) {
            ensure!(
                !overlap(output, other),
                INB_ERROR_OVERLAP,
                "{name} at {:#x?} overlaps {} at {:#x?}; an output needs memory of its own",
                output.extent,
                other.name,
                other.extent
            );
        }
    }
    Ok(())
}

/// `stride`, taken from 0 to `most` times.
#[derive(Clone, Copy, Default)]
struct Term {
    stride: i128,
    most: i128,
}

fn terms(tensor: &Tensor) -> impl Iterator<Item = Term> {
    let term = |(&length, &stride): (&i64, &i64)| Term {
        stride: i128::from(stride).abs(),
        most: i128::from(length) - 1,
    };
    tensor.shape().iter().zip(&tensor.strides).map(term).filter(|term| term.most > 0)
}

/// Fills `buffer` with the terms by falling stride.
fn sorted(terms: impl Iterator<Item = Term>, buffer: &mut [Term]) -> &mut [Term] {
    let count = buffer.iter_mut().zip(terms).map(|(slot, term)| *slot = term).count();
    buffer[..count].sort_unstable_by_key(|term| -term.stride);
    &mut buffer[..count]
}

fn reach(terms: &[Term]) -> i128 {
    terms.iter().map(|term| term.stride * term.most).sum()
}

fn overlap(a: &Tensor, b: &Tensor) -> bool {
    if a.extent.start >= b.extent.end || b.extent.start >= a.extent.end {
        return false;
    }
    let mut buffer = [Term::default(); 2 * INB_MAX_RANK];
    let terms = sorted(terms(a).chain(terms(b)).filter(|term| term.stride > 0), &mut buffer);
    // Walking up from a's lowest byte and down from b's highest must close the gap between them.
    let gap = (b.extent.end - 1 - a.extent.start) as i128;
    let slack = (a.dtype.size() + b.dtype.size() - 2) as i128;
    can_sum_to(terms, gap - slack, gap, &mut { MAX_STEPS })
}

fn overlaps_itself(tensor: &Tensor) -> bool {
    if tensor.extent.is_empty() {
        return false;
    }
    let mut buffer = [Term::default(); INB_MAX_RANK];
    let axes = sorted(terms(tensor), &mut buffer);
    if axes.last().is_some_and(|axis| axis.stride == 0) {
        return true;
    }
    // Two indices first differ on some axis, by at least 1. Later axes may differ either way.
    (0..axes.len()).any(|first| {
        let Term { stride, most } = axes[first];
        let target = reach(&axes[first + 1..]) - stride;
        if target < 0 {
            return false;
        }
        let later = axes[first + 1..].iter().map(|&term| Term { most: 2 * term.most, ..term });
        let mut buffer = [Term::default(); INB_MAX_RANK];
        let differences = [Term { stride, most: most - 1 }].into_iter().chain(later);
        can_sum_to(sorted(differences, &mut buffer), target, target, &mut { MAX_STEPS })
    })
}

/// Whether the terms, by falling stride, can sum to a value in `low..=high`.
fn can_sum_to(terms: &[Term], low: i128, high: i128, steps: &mut u32) -> bool {
    let Some(&Term { stride, .. }) = terms.first() else {
        return low <= 0 && 0 <= high;
    };
    if *steps == 0 {
        return true;
    }
    *steps -= 1;
    let divisor = terms.iter().fold(0, |divisor, term| gcd(divisor, term.stride));
    if high.div_euclid(divisor) * divisor < low {
        return false;
    }
    let (equal, rest) = terms.split_at(terms.partition_point(|term| term.stride == stride));
    let most = equal.iter().map(|term| term.most).sum::<i128>().min(high.div_euclid(stride));
    let least = (low - reach(rest) + stride - 1).div_euclid(stride).max(0);
    (least..=most).any(|times| can_sum_to(rest, low - times * stride, high - times * stride, steps))
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::{Dtype, Layout, Memory};
    use proptest::prelude::*;
    use std::collections::HashSet;

    fn tensor(data: usize, dtype: Dtype, shape: &[i64], strides: &[i64]) -> Tensor {
        Tensor::new("t", &Layout { data, dtype, memory: Memory::Device, shape, strides }).unwrap()
    }

    fn small_tensor() -> impl Strategy<Value = Tensor> {
        let dtypes = prop::sample::select(vec![Dtype::U8, Dtype::F32, Dtype::I64]);
        let axes = prop::collection::vec((0..5i64, -14..15i64), 0..4);
        (4096..4200usize, dtypes, axes).prop_map(|(data, dtype, axes)| {
            let (shape, strides): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
            tensor(data, dtype, &shape, &strides)
        })
    }

    fn every_byte(tensor: &Tensor) -> Vec<i64> {
        let mut bytes: Vec<i64> =
            (0..tensor.dtype.size()).map(|b| (tensor.data + b) as i64).collect();
        for (&length, &stride) in tensor.shape().iter().zip(&tensor.strides) {
            bytes = bytes.iter().flat_map(|&b| (0..length).map(move |i| b + i * stride)).collect();
        }
        bytes
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(20_000))]

        #[test]
        fn agrees_with_listing_every_byte(a in small_tensor(), b in small_tensor()) {
            let bytes = every_byte(&a);
            let distinct: HashSet<i64> = bytes.iter().copied().collect();
            prop_assert_eq!(overlaps_itself(&a), distinct.len() < bytes.len());
            prop_assert_eq!(overlap(&a, &b), every_byte(&b).iter().any(|b| distinct.contains(b)));
        }
    }

    #[test]
    fn regions_of_a_huge_image_are_told_apart() {
        let (side, base) = (1i64 << 20, 1 << 44);
        let half = |x: i64| {
            tensor(base + 3 * x as usize, Dtype::U8, &[side, side / 2, 3], &[3 * side, 3, 1])
        };
        assert!(!overlap(&half(0), &half(side / 2)));
        assert!(overlap(&half(1), &half(side / 2)));
        let channel = |c: usize| tensor(base + c, Dtype::U8, &[side, side], &[3 * side, 3]);
        assert!(!overlap(&channel(0), &channel(2)));
    }
}
