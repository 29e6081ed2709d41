//! f32 or f64, for an operator that computes in either.

use crate::error::Result;
use crate::tensor::{Dtype, Tensor, View};
use half::{bf16, f16};
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Refuses f64 parameters that would be narrowed.
pub fn check_not_narrowed(parameters: &[Option<&Tensor>], features: &Tensor) -> Result<()> {
    for parameter in parameters.iter().flatten() {
        ensure!(
            parameter.dtype() != Dtype::F64 || features.dtype() == Dtype::F64,
            INB_ERROR_DTYPE,
            "{} has dtype f64, but {} has {}; it would lose its precision, so convert one of them",
            parameter.name,
            features.name,
            features.dtype()
        );
    }
    Ok(())
}

pub trait Precision:
    Copy
    + Send
    + Sync
    + Default
    + PartialOrd
    + From<f32>
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// cbindgen:ignore
    const IS_F32: bool = size_of::<Self>() == 4;
    /// cbindgen:ignore
    const ZERO: Self;
    /// cbindgen:ignore
    const HALF: Self;
    /// cbindgen:ignore
    const ONE: Self;
    fn rounded(value: f64) -> Self;
    fn of_index(index: usize) -> Self;
    /// Rounds towards zero. A negative number or NaN gives 0.
    fn to_index(self) -> usize;
    fn abs(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    /// Halves round away from zero.
    fn round(self) -> Self;
    fn is_nan(self) -> bool;
    fn is_finite(self) -> bool;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn mul_add(self, factor: Self, term: Self) -> Self;
    /// From a tensor of any real type.
    fn read<const R: usize>(view: &View<R>, index: [usize; R]) -> Self;
    /// To a tensor of any real type.
    fn write<const R: usize>(self, view: &View<R>, index: [usize; R]);
}

macro_rules! precision {
    ($real:ty, $get:ident, $set:ident) => {
        impl Precision for $real {
            const ZERO: Self = 0.0;
            const HALF: Self = 0.5;
            const ONE: Self = 1.0;
            fn rounded(value: f64) -> Self {
                value as $real
            }
            #[inline(always)]
            fn of_index(index: usize) -> Self {
                index as $real
            }
            #[inline(always)]
            fn to_index(self) -> usize {
                self as usize
            }
            #[inline(always)]
            fn abs(self) -> Self {
                <$real>::abs(self)
            }
            #[inline(always)]
            fn floor(self) -> Self {
                <$real>::floor(self)
            }
            #[inline(always)]
            fn ceil(self) -> Self {
                <$real>::ceil(self)
            }
            fn round(self) -> Self {
                <$real>::round(self)
            }
            #[inline(always)]
            fn is_nan(self) -> bool {
                <$real>::is_nan(self)
            }
            #[inline(always)]
            fn is_finite(self) -> bool {
                <$real>::is_finite(self)
            }
            fn min(self, other: Self) -> Self {
                <$real>::min(self, other)
            }
            fn max(self, other: Self) -> Self {
                <$real>::max(self, other)
            }
            #[inline(always)]
            fn mul_add(self, factor: Self, term: Self) -> Self {
                <$real>::mul_add(self, factor, term)
            }
            #[inline]
            fn read<const R: usize>(view: &View<R>, index: [usize; R]) -> Self {
                view.$get(index)
            }
            #[inline]
            fn write<const R: usize>(self, view: &View<R>, index: [usize; R]) {
                view.$set(index, self)
            }
        }
    };
}

/// As the lanes of a warp add their values. Their number is a power of two.
pub fn summed_by_lanes<R: Precision, const LANES: usize>(mut values: [R; LANES]) -> R {
    for step in (0..LANES.ilog2()).rev().map(|bit| 1 << bit) {
        (0..step).for_each(|lane| values[lane] = values[lane] + values[lane + step]);
    }
    values[0]
}

/// What a value becomes when it is stored as `dtype`.
#[inline(always)]
pub fn rounded_to<R: Precision>(dtype: Dtype, value: R) -> R {
    match dtype {
        Dtype::F16 => f16::from_f32(value.into() as f32).to_f32().into(),
        Dtype::Bf16 => bf16::from_f32(value.into() as f32).to_f32().into(),
        _ => value,
    }
}

precision!(f32, get_f32, set_f32);
precision!(f64, get_f64, set_f64);
