//! f32 or f64, for a CPU path that computes in either.

use crate::tensor::View;
use std::ops::{Add, Div, Mul, Neg, Sub};

pub trait Precision:
    Copy
    + PartialOrd
    + From<f32>
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    fn rounded(value: f64) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn mul_add(self, factor: Self, term: Self) -> Self;
    /// From a tensor of any real type.
    fn read<const R: usize>(view: &View<R>, index: [usize; R]) -> Self;
    /// An f32 goes to a tensor of any real type, and an f64 only to one of f64.
    fn write<const R: usize>(self, view: &View<R>, index: [usize; R]);
}

macro_rules! precision {
    ($real:ty, $get:ident, $set:ident) => {
        impl Precision for $real {
            fn rounded(value: f64) -> Self {
                value as $real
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

precision!(f32, get_f32, set_f32);
precision!(f64, get_f64, set);
