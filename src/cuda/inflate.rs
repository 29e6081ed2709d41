//! Turning an embedded image back into the fatbin that nvcc made.

use super::images::Image;
use crate::error::Result;
use brotli_decompressor::{Allocator, BrotliDecompressStream, BrotliState, StandardAlloc};
use std::cell::Cell;

/// The driver reads a fatbin's headers in place.
const ALIGNMENT: usize = 16;

/// The decoder's own allocator aborts when memory runs out. This one notes that in its cell and
/// gives an empty block, at which the decoder stops.
#[derive(Clone, Copy)]
struct Heap<'a>(&'a Cell<bool>);

impl Heap<'_> {
    fn block<T: Clone + Default>(self, length: usize) -> Vec<T> {
        let mut block = Vec::new();
        match block.try_reserve_exact(length) {
            Ok(()) => block.resize(length, T::default()),
            Err(_) => self.0.set(true),
        }
        block
    }
}

impl<T: Clone + Default> Allocator<T> for Heap<'_> {
    type AllocatedMemory = <StandardAlloc as Allocator<T>>::AllocatedMemory;

    fn alloc_cell(&mut self, length: usize) -> Self::AllocatedMemory {
        self.block(length).into()
    }

    fn free_cell(&mut self, _: Self::AllocatedMemory) {}
}

/// The fatbin starts at the buffer's first aligned byte.
pub struct Fatbin(Vec<u8>);

impl Fatbin {
    pub fn inflate(&Image { name, compressed, bytes, checksum, .. }: &Image) -> Result<Self> {
        let ran_out = Cell::new(false);
        let heap = Heap(&ran_out);
        let mut fatbin = Self(heap.block(bytes + ALIGNMENT));
        let start = fatbin.start();
        let output = fatbin.0.get_mut(start..start + bytes).unwrap_or_default();
        // The checksum says more than the decoder's own result.
        BrotliDecompressStream(
            &mut compressed.len(),
            &mut 0,
            compressed,
            &mut output.len(),
            &mut 0,
            output,
            &mut 0,
            &mut BrotliState::new_strict(heap, heap, heap),
        );
        ensure!(
            !ran_out.get(),
            INB_ERROR_OUT_OF_MEMORY,
            "the host is out of memory: the {bytes} bytes of the kernels in {name} could not be loaded"
        );
        ensure!(
            crc32fast::hash(output) == checksum,
            INB_ERROR_INTERNAL,
            "the library is damaged: the kernels in {name} do not match their checksum"
        );
        Ok(fatbin)
    }

    fn start(&self) -> usize {
        self.0.as_ptr().addr().wrapping_neg() % ALIGNMENT
    }

    pub fn as_ptr(&self) -> *const u8 {
        self.0[self.start()..].as_ptr()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cuda::images::IMAGES;
    use crate::error::{INB_ERROR_INTERNAL, INB_ERROR_OUT_OF_MEMORY, inb_status};

    fn refusal(image: Image) -> Option<inb_status> {
        Fatbin::inflate(&image).err().map(|error| error.status)
    }

    #[test]
    fn a_damaged_image_is_refused() {
        let image = IMAGES.iter().min_by_key(|image| image.bytes).unwrap();
        assert_eq!(refusal(*image), None);
        for eighth in 0..8 {
            let (at, mut flipped) =
                (image.compressed.len() * eighth / 8, image.compressed.to_vec());
            flipped[at] ^= 0xFF;
            for compressed in [&image.compressed[..at], flipped.leak()] {
                assert_eq!(refusal(Image { compressed, ..*image }), Some(INB_ERROR_INTERNAL));
            }
        }
    }

    #[test]
    fn an_image_that_does_not_fit_in_memory_is_refused() {
        assert_eq!(refusal(Image { bytes: 1 << 60, ..IMAGES[0] }), Some(INB_ERROR_OUT_OF_MEMORY));
    }
}
