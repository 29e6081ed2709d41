//! Scratch for a device without stream-ordered allocation, such as a virtual GPU.
//!
//! Freeing there synchronises the whole device. So a call waits for its own stream instead, and
//! then leaves its block for the next call.

use super::driver::{Driver, call};
use crate::error::Result;
use parking_lot::Mutex;
use std::ops::Range;

/// The blocks of one context that no call is using.
#[derive(Default)]
pub struct SpareBlocks(Mutex<Vec<Range<usize>>>);

impl SpareBlocks {
    /// The context must be current.
    pub fn take(&self, driver: &Driver, bytes: usize) -> Result<Range<usize>> {
        {
            let mut idle = self.0.lock();
            let fitting = (0..idle.len()).filter(|&index| idle[index].len() >= bytes);
            if let Some(best) = fitting.min_by_key(|&index| idle[index].len()) {
                return Ok(idle.swap_remove(best));
            }
        }
        // With sizes that at least double, the outgrown blocks add up to less than the new one.
        let (mut address, bytes) = (0, bytes.checked_next_power_of_two().unwrap_or(bytes));
        // SAFETY: the pointer is to a local.
        unsafe { call!(driver, cuMemAlloc_v2(&mut address, bytes)) }?;
        Ok(address..address + bytes)
    }

    /// For a block from `take` that no queued work uses.
    pub fn give_back(&self, block: Range<usize>) {
        self.0.lock().push(block);
    }

    /// The context must be current.
    pub fn free_all(&self, driver: &Driver) -> Result<()> {
        let mut idle = self.0.lock();
        while let Some(block) = idle.last() {
            // SAFETY: the block came from `cuMemAlloc`, and nothing uses it.
            unsafe { call!(driver, cuMemFree_v2(block.start)) }?;
            idle.pop();
        }
        Ok(())
    }
}
