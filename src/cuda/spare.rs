//! Blocks of scratch that a call leaves for the next one, once it has waited for its stream.
//!
//! A device without stream-ordered allocation, such as a virtual GPU, has no other scratch, since
//! freeing there synchronises the whole device. Elsewhere the blocks come from the pool, and spare
//! small calls a lock in the driver, for which they would queue behind other threads' launches.

use super::driver::{Driver, call};
use crate::error::Result;
use parking_lot::Mutex;
use std::ops::Range;

/// With more scratch than this, a call's kernels take so long that the pool's lock costs little.
pub(super) const LARGEST_POOLED_SPARE: usize = 4 << 20;

/// The blocks that no call is using.
#[derive(Default)]
pub struct SpareBlocks(Mutex<Vec<Range<usize>>>);

impl SpareBlocks {
    pub fn take(
        &self,
        bytes: usize,
        allocate: impl FnOnce(usize) -> Result<usize>,
    ) -> Result<Range<usize>> {
        {
            let mut idle = self.0.lock();
            let fitting = (0..idle.len()).filter(|&index| idle[index].len() >= bytes);
            if let Some(best) = fitting.min_by_key(|&index| idle[index].len()) {
                return Ok(idle.swap_remove(best));
            }
        }
        // With sizes that at least double, the outgrown blocks add up to less than the new one.
        let bytes = bytes.checked_next_power_of_two().unwrap_or(bytes);
        let address = allocate(bytes)?;
        Ok(address..address + bytes)
    }

    /// For a block from `take` that no queued work uses.
    pub fn give_back(&self, block: Range<usize>) {
        self.0.lock().push(block);
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    /// A context that can reach the blocks must be current.
    pub fn free_all(&self, driver: &Driver) -> Result<()> {
        let mut idle = self.0.lock();
        while let Some(block) = idle.last() {
            // SAFETY: the block came from `cuMemAlloc` or a pool, and nothing uses it.
            unsafe { call!(driver, cuMemFree_v2(block.start)) }?;
            idle.pop();
        }
        Ok(())
    }
}
