//! How much shared memory a block of an image kernel takes on the device at hand.

use crate::cuda::{Gpu, Kernel};
use crate::error::Result;

/// The dynamic shared memory of each block, and how many blocks then share a multiprocessor.
#[derive(Clone, Copy)]
pub struct Pool {
    pub bytes: usize,
    pub blocks: usize,
}

impl Pool {
    /// What this device allows of a kernel's best pool, and then the whole of it, for work that
    /// does not fit the first. On a device with room for the best, the two are the same.
    ///
    /// A block computes only once its source has arrived, so a multiprocessor needs several to keep
    /// busy. Smaller tiles repeat more work at their edges, so a pool gives up at most a third.
    pub fn choices<P: Copy>(self, gpu: &Gpu, kernel: Kernel<P>) -> Result<[Self; 2]> {
        let with_at_least = |bytes: usize| -> Result<Self> {
            for blocks in (2..=self.blocks).rev() {
                let room = gpu.shared_room(kernel, blocks)?;
                if room >= bytes {
                    return Ok(Self { bytes: room.min(self.bytes), blocks });
                }
            }
            Ok(Self { blocks: 1, ..self })
        };
        Ok([with_at_least(self.bytes * 2 / 3)?, with_at_least(self.bytes)?])
    }
}
