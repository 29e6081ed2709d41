//! Pinned slots into which a kernel writes its counts, so that the host reads them without a copy.

use super::driver::{Driver, call};
use crate::error::Result;
use crate::tensor::{Dtype, View};
use crossbeam_queue::SegQueue;
use cudarc::driver::sys::CU_MEMHOSTALLOC_DEVICEMAP;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::{Duration, Instant};

/// A slot is one cache line.
const SLOT_BYTES: usize = 64;
pub(super) const SLOT_WORDS: usize = SLOT_BYTES / size_of::<i64>();
const SLOTS_AT_ONCE: usize = 256;
const EMPTY: i64 = -1;
/// Beyond this, the gain is small, and the driver should decide how to wait.
const LONGEST_POLL: Duration = Duration::from_millis(1);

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
    /// Empties the slot for a kernel. With unified addressing, it has the same address there.
    pub fn open(&self, length: usize) -> View<1> {
        (0..length).for_each(|index| self.entry(index).store(EMPTY, Relaxed));
        View::on_device(self.address, [length], Dtype::I64)
    }

    /// Gives up the slot to another use, and returns its address.
    pub fn keep_forever(self) -> usize {
        std::mem::ManuallyDrop::new(self).address
    }

    /// Polls for a short while, which notices a count microseconds before the driver would.
    pub fn fills_soon(&self, length: usize) -> bool {
        let start = Instant::now();
        while (0..length).any(|index| self.read(index) == EMPTY) {
            if start.elapsed() > LONGEST_POLL {
                return false;
            }
            std::hint::spin_loop();
        }
        true
    }

    pub fn read(&self, index: usize) -> i64 {
        self.entry(index).load(Acquire)
    }

    fn entry(&self, index: usize) -> &AtomicI64 {
        assert!(index < SLOT_WORDS);
        let slot = std::ptr::with_exposed_provenance_mut::<i64>(self.address);
        // SAFETY: the slot is ours, aligned, and lasts as long as the context in use. A kernel
        // writes an entry in one aligned store.
        unsafe { AtomicI64::from_ptr(slot.add(index)) }
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        self.home.0.push(self.address);
    }
}
