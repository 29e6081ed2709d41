//! Spares kernels the divisions that turn a block's number into its place.

pub use crate::cuda::kernels::image::shortcuts::Divisor;

impl Divisor {
    /// Divides numbers below 2^31 by `value`.
    pub fn new(value: usize) -> Self {
        let shift = 31 + value.next_power_of_two().ilog2();
        let multiplier = (1u64 << shift).div_ceil(value as u64) as u32;
        Self { value: value as u32, multiplier, shift }
    }
}
