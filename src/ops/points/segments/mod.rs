//! Reducing lists of rows by the fixed tree of `kernels/points/segments.cuh`.

pub mod cpu;
pub mod gpu;

/// cbindgen:ignore
pub const CHUNK: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Reduce {
    Sum,
    Mean,
    Max,
    Min,
}

impl Reduce {
    /// Whether the result is one of the values.
    pub fn selects(self) -> bool {
        matches!(self, Self::Max | Self::Min)
    }
}
