//! The memory that a call is given, and the check of what the call did to it.

use std::collections::BTreeMap;
use std::ops::Range;

pub const POISON: u8 = 0xA5;

/// Each buffer is an allocation of its own, so that AddressSanitizer sees a stray read.
#[derive(Default)]
pub struct Memory(Vec<*mut [u8]>);

impl Memory {
    pub fn add(&mut self, bytes: Vec<u8>) -> *mut u8 {
        let buffer = Box::into_raw(bytes.into_boxed_slice());
        self.0.push(buffer);
        buffer.cast()
    }

    /// Holds `value` at the start of `size` bytes, cut or padded with zeros. `T` has no padding.
    pub fn hold_in<T: Copy>(&mut self, value: T, size: usize) -> *mut T {
        let mut bytes = vec![0u8; size.max(size_of::<T>())];
        // SAFETY: the vector has room for a `T`.
        unsafe { bytes.as_mut_ptr().cast::<T>().write_unaligned(value) };
        bytes.truncate(size);
        self.add(bytes).cast()
    }

    pub fn hold<T: Copy>(&mut self, value: T) -> *mut T {
        self.hold_in(value, size_of::<T>())
    }

    pub fn snapshot(&self) -> Snapshot {
        // SAFETY: the buffers live until `drop`, and no call is writing them now.
        Snapshot(
            self.0.iter().map(|&buffer| (buffer.addr(), unsafe { &*buffer }.to_vec())).collect(),
        )
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        for &buffer in &self.0 {
            // SAFETY: it came from `Box::into_raw`, and is freed only here.
            drop(unsafe { Box::from_raw(buffer) });
        }
    }
}

/// The content of each buffer, by its address.
#[derive(PartialEq)]
pub struct Snapshot(BTreeMap<usize, Vec<u8>>);

impl Snapshot {
    /// Fails unless the bytes are inside one buffer.
    pub fn bytes(&mut self, range: Range<usize>) -> &mut [u8] {
        let mut before = self.0.range_mut(..=range.start).rev();
        let buffer = before.find(|(_, bytes)| !bytes.is_empty());
        buffer
            .and_then(|(start, bytes)| bytes.get_mut(range.start - start..range.end - start))
            .expect("an accepted element lies outside every buffer")
    }

    pub fn zeroed(&self) -> Self {
        Self(self.0.iter().map(|(&start, bytes)| (start, vec![0; bytes.len()])).collect())
    }
}
