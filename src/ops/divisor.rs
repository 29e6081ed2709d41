//! Spares kernels the divisions that turn a block's number into its place.

pub use crate::cuda::kernels::common::divisor::Divisor;

impl Divisor {
    /// Divides numbers below 2^31 by `value`. A length of 0 has nothing to divide, and counts as 1.
    pub fn new(value: usize) -> Self {
        let value = value.clamp(1, 1 << 31);
        let shift = 31 + value.next_power_of_two().ilog2();
        let multiplier = (1u64 << shift).div_ceil(value as u64) as u32;
        Self { value: value as u32, multiplier, shift }
    }
}
