//! What Soft-NMS does differently in f32 and in f64.

use crate::cuda::kernels::common::exponential::VANISHED_F64;
use crate::ops::exponential::decay;
use crate::ops::precision::Precision;
use std::f32::consts::LN_2;
use std::f64::consts::LOG2_E;

pub trait Score: Precision {
    /// A score that is not negative, above the inverse of an index. Higher keys are picked first.
    type Key: Copy + Default + Ord;
    /// The least normal number.
    /// cbindgen:ignore
    const SMALLEST: Self;
    fn key(self, index: u32) -> Self::Key;
    fn next_down(self) -> Self;
    /// The factor of the squared IoU in the argument of `gaussian`.
    fn gaussian_rate(sigma: Self) -> Self;
    /// From operations that round alike everywhere. Never above 1.
    fn gaussian(self) -> Self;
}

impl Score for f32 {
    type Key = u64;
    const SMALLEST: Self = Self::MIN_POSITIVE;

    #[inline]
    fn key(self, index: u32) -> u64 {
        u64::from(self.to_bits()) << 32 | u64::from(!index)
    }

    fn next_down(self) -> Self {
        f32::next_down(self)
    }

    fn gaussian_rate(sigma: Self) -> Self {
        ((-LOG2_E / f64::from(sigma)) as f32).max(f32::MIN)
    }

    /// Two to a power of at most 0.
    #[inline]
    fn gaussian(self) -> Self {
        /// Adding this rounds to an integer, which lands in the lowest bits.
        const ROUNDER: f32 = 12_582_912.0;
        const TAYLOR: [f32; 6] = [1.3333558e-3, 9.618129e-3, 5.550411e-2, 0.2402265, LN_2, 1.0];
        let rounded = self + ROUNDER;
        let rest = self - (rounded - ROUNDER);
        let sum = TAYLOR.iter().fold(1.540353e-4, |sum, term| sum * rest + term);
        let scale = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
        if self < -125.0 { 0.0 } else { sum * scale }
    }
}

impl Score for f64 {
    type Key = u128;
    const SMALLEST: Self = Self::MIN_POSITIVE;

    #[inline]
    fn key(self, index: u32) -> u128 {
        u128::from(self.to_bits()) << 32 | u128::from(!index)
    }

    fn next_down(self) -> Self {
        f64::next_down(self)
    }

    fn gaussian_rate(sigma: Self) -> Self {
        1.0 / sigma
    }

    #[inline]
    fn gaussian(self) -> Self {
        decay(self.min(VANISHED_F64))
    }
}
