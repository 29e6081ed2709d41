//! The exponential in f64: `kernels/common/exponential.cuh`, operation for operation.

use std::f64::consts::{LN_2, LOG2_E};

/// exp(-x), for x from 0 to `VANISHED_F64`.
#[inline(always)]
pub fn decay(x: f64) -> f64 {
    let shift = ((3_i64 << 51) + 1023) as f64;
    let shifted = x.mul_add(-LOG2_E, shift);
    let rest = (shifted - shift).mul_add(-LN_2, -x);
    let term = |sum: f64, n: i32| sum.mul_add(rest * (1.0 / f64::from(n)), 1.0);
    (1..14).rfold(1.0, term) * f64::from_bits(shifted.to_bits() << 52)
}
