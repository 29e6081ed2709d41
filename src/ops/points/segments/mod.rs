//! Reducing lists of rows by the fixed tree of `kernels/points/segments.cuh`.

pub mod cpu;
pub mod gpu;

pub use crate::cuda::kernels::points::segments::{CHUNK, Reduce};
use crate::error::Result;
use crate::tensor::Tensor;

impl Reduce {
    /// Whether the result is one of the values.
    pub fn selects(self) -> bool {
        matches!(self, Self::Max | Self::Min)
    }

    /// For a gradient, which needs the winners of a selection.
    pub fn check_winners(self, winners: Option<&Tensor>) -> Result<()> {
        ensure!(
            winners.is_some() || !self.selects(),
            INB_ERROR_NULL_POINTER,
            "winners is null; the gradient of a minimum or maximum requires it"
        );
        Ok(())
    }
}
