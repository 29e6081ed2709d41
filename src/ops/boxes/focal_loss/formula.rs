//! The focal loss of one logit: `kernels/boxes/focal_loss.cuh`, operation for operation. That file
//! explains the method.

use crate::cuda::kernels::common::exponential::{VANISHED_F32, VANISHED_F64};
use crate::ops::exponential;
use crate::ops::precision::Precision;
use std::f32;

pub trait Elementary: Precision {
    /// Where `decay` has reached exactly 0.
    /// cbindgen:ignore
    const VANISHED: Self;
    /// exp(-x), for x from 0 to `VANISHED`.
    fn decay(self) -> Self;
    /// ln(1 + x) / x, for x from 0 to 1.
    fn log_ratio(self) -> Self;
    /// 1 / (1 + x), for x from 0 to 1.
    fn inverse_of_one_plus(self) -> Self;
}

/// Coefficients come from the constant one up.
#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    coefficients[..N - 1].iter().rfold(coefficients[N - 1], |sum, &lower| sum.mul_add(x, lower))
}

impl Elementary for f32 {
    const VANISHED: f32 = VANISHED_F32;

    #[inline(always)]
    fn decay(self) -> f32 {
        let shift = ((3 << 22) + 127) as f32;
        let shifted = self.mul_add(-f32::consts::LOG2_E, shift);
        let rest = (shifted - shift).mul_add(-f32::consts::LN_2, -self);
        polynomial(rest, [1.0, 0.9999997, 0.49999148, 0.16667637, 0.041898098, 0.008290283])
            * f32::from_bits(shifted.to_bits() << 23)
    }

    #[rustfmt::skip]
    #[inline(always)]
    fn log_ratio(self) -> f32 {
        polynomial(self, [
            1.0, -0.4999818, 0.33284065, -0.24536866, 0.17847207, -0.1090229, 0.04498663,
            -0.008778953,
        ])
    }

    #[inline(always)]
    fn inverse_of_one_plus(self) -> f32 {
        let guess = polynomial(self, [1.0, -0.956498, 0.6925052, -0.23708875]);
        let error = (-self).mul_add(guess, 1.0 - guess);
        guess.mul_add(error.mul_add(error, error), guess)
    }
}

impl Elementary for f64 {
    const VANISHED: f64 = VANISHED_F64;

    #[inline(always)]
    fn decay(self) -> f64 {
        exponential::decay(self)
    }

    #[inline(always)]
    fn log_ratio(self) -> f64 {
        let scale = 1.0 / (2.0 + self);
        let square = (self * scale) * (self * scale);
        (0..17).rfold(0.0, |sum: f64, n| sum.mul_add(square, 2.0 / f64::from(2 * n + 1))) * scale
    }

    #[inline(always)]
    fn inverse_of_one_plus(self) -> f64 {
        1.0 / (1.0 + self)
    }
}

/// The loss, or its derivative by z. A z of -infinity gives 0.
#[inline(always)]
pub fn focal<T: Elementary>(z: T, gamma: T, derivative: bool) -> T {
    let small = z.max(-z).min(T::VANISHED).decay();
    let (ratio, inverse) = (small.log_ratio(), small.inverse_of_one_plus());
    let zero = T::from(0.0);
    let (wrong, right, margin, excess) = if z < zero {
        (small * inverse, inverse, -z, zero)
    } else {
        (inverse, small * inverse, zero, z)
    };
    let focus = if gamma == T::from(2.0) {
        wrong * wrong
    } else {
        (gamma * small.mul_add(ratio, margin)).min(T::VANISHED).decay()
    };
    if !derivative {
        return focus * small.mul_add(ratio, excess);
    }
    let softplus = small.mul_add(ratio, if excess > T::VANISHED { T::VANISHED } else { excess });
    focus * (gamma * right).mul_add(softplus, wrong)
}
