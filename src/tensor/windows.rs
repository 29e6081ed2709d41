//! Reads small windows of a host image as 32-bit words, with one check for a whole run of them.

/// One plane of a host image whose rows are packed, and a size of window that fits it.
#[derive(Clone, Copy)]
pub struct Windows {
    data: usize,
    row_stride: i32,
    pixel_bytes: i32,
    /// The last row and column at which a window can start.
    pub last: [i32; 2],
    rows: usize,
    /// Of each row. The last may reach into the next pixels.
    pub words: usize,
}

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: this is a hint, which reads nothing and cannot fault at any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address));
    }
}

impl Windows {
    /// For windows of `side` by `side` pixels. None if no window fits, or if offsets need 64 bits.
    ///
    /// # Safety
    /// For as long as the result is used, `height` rows of `width` pixels are readable at `data`.
    pub(super) unsafe fn new(
        data: usize,
        [height, width]: [usize; 2],
        row_stride: i64,
        pixel_bytes: usize,
        side: usize,
    ) -> Option<Self> {
        let (words, row_bytes) = ((side * pixel_bytes).div_ceil(4), width * pixel_bytes);
        let reach =
            (row_stride.unsigned_abs() as usize).checked_mul(height)?.checked_add(row_bytes)?;
        i32::try_from(reach).ok()?;
        let last = [height.checked_sub(side)?, row_bytes.checked_sub(4 * words)? / pixel_bytes];
        let (row_stride, pixel_bytes) = (row_stride as i32, pixel_bytes as i32);
        Some(Self {
            data,
            row_stride,
            pixel_bytes,
            last: last.map(|it| it as i32),
            rows: side,
            words,
        })
    }

    /// Fills `out` by row, word and window. A window that would leave the image is moved inside it.
    #[inline(always)]
    pub fn read<const N: usize>(&self, tops: &[i32; N], lefts: &[i32; N], out: &mut [[u32; N]]) {
        let mut offsets = [0; N];
        for ((offset, top), left) in offsets.iter_mut().zip(tops).zip(lefts) {
            let (top, left) = ((*top).min(self.last[0]).max(0), (*left).min(self.last[1]).max(0));
            *offset = top * self.row_stride + left * self.pixel_bytes;
        }
        // The run after this one probably goes on in the same way.
        let next = self.data.wrapping_add_signed(offsets[N - 1] as isize - offsets[0] as isize);
        offsets
            .iter()
            .step_by(4)
            .for_each(|&offset| prefetch(next.wrapping_add_signed(offset as isize)));
        for (row, words) in out.chunks_exact_mut(self.words).take(self.rows).enumerate() {
            let first = self.data.wrapping_add_signed(row as isize * self.row_stride as isize);
            for (word, values) in words.iter_mut().enumerate() {
                for (value, &offset) in values.iter_mut().zip(&offsets) {
                    let address = (first + 4 * word).wrapping_add_signed(offset as isize);
                    // SAFETY: the window starts no later than `last`, so the word is in one of the
                    // rows that `new` was promised.
                    *value = unsafe {
                        std::ptr::with_exposed_provenance::<u32>(address).read_unaligned()
                    };
                }
            }
        }
    }
}
