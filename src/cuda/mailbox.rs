//! Pinned slots into which a kernel writes its counts, so that the host reads them without a copy.

use super::driver::{Driver, call};
use crate::error::Result;
use crate::tensor::{Dtype, View};
use crossbeam_queue::SegQueue;
use cudarc::driver::sys::CU_MEMHOSTALLOC_DEVICEMAP;

/// A slot is one cache line.
const SLOT_BYTES: usize = 64;
const SLOTS_AT_ONCE: usize = 256;

/// The idle slots of one context, which frees them when it ends.
#[derive(Default)]
pub struct Mailboxes(SegQueue<usize>);

pub struct Mailbox {
    address: usize,
    home: &'static Mailboxes,
}

impl Mailboxes {
    /// The context must be current.
    pub fn take(&'static self, driver: &Driver) -> Result<Mailbox> {
        if let Some(address) = self.0.pop() {
            return Ok(Mailbox { address, home: self });
        }
        let (mut block, bytes) = (std::ptr::null_mut(), SLOT_BYTES * SLOTS_AT_ONCE);
        // SAFETY: the pointer is to a local.
        unsafe { call!(driver, cuMemHostAlloc(&mut block, bytes, CU_MEMHOSTALLOC_DEVICEMAP)) }?;
        let address = block.expose_provenance();
        (1..SLOTS_AT_ONCE).for_each(|slot| self.0.push(address + slot * SLOT_BYTES));
        Ok(Mailbox { address, home: self })
    }
}

impl Mailbox {
    /// With unified addressing, pinned memory has the same address on the device.
    pub fn view(&self, length: usize) -> View<1> {
        assert!(length * size_of::<i64>() <= SLOT_BYTES);
        View::on_device(self.address, length, Dtype::I64)
    }

    /// Call once the kernel has finished.
    pub fn read(&self, index: usize) -> i64 {
        assert!(index < SLOT_BYTES / size_of::<i64>());
        let slot = std::ptr::with_exposed_provenance::<i64>(self.address);
        // SAFETY: the slot is ours, aligned, and lasts as long as the context in use.
        unsafe { slot.add(index).read_volatile() }
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        self.home.0.push(self.address);
    }
}
