//! Reducing lists of rows by the fixed tree of `kernels/points/segments.cuh`.

pub mod cpu;
pub mod gpu;

pub use crate::cuda::kernels::points::segments::{CHUNK, Reduce};

impl Reduce {
    /// Whether the result is one of the values.
    pub fn selects(self) -> bool {
        matches!(self, Self::Max | Self::Min)
    }
}
