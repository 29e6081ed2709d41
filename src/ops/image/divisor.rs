//! Spares kernels the divisions that turn a block's number into its place.

/// Divides numbers below 2^31 by a multiplication and a shift. Laid out as `Divisor` in
/// `kernels/image/shortcuts.cuh`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Divisor {
    pub value: u32,
    multiplier: u32,
    shift: u32,
}

impl Divisor {
    pub fn new(value: usize) -> Self {
        let shift = 31 + value.next_power_of_two().ilog2();
        let multiplier = (1u64 << shift).div_ceil(value as u64) as u32;
        Self { value: value as u32, multiplier, shift }
    }
}
