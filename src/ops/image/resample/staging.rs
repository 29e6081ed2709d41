//! What the narrow and wide kernels have in common: they stage source rows, which is to copy them
//! to shared memory, with `kernels/image/row_copier.cuh`.
//!
//! A piece is 16 aligned bytes, which one thread copies at once. A slot is the shared memory for
//! the part of one source row that a strip reads.

use super::{Axis, Source, Target};
use crate::cuda::kernels::common::shared_memory::PIECE;
use crate::cuda::kernels::image::row_copier::{SLOT_MARGIN, TUNED_THREADS};

/// A block has a thread for each piece of a slot.
pub(super) const MOST_SLOT_BYTES: usize = TUNED_THREADS * PIECE;

/// Whether the source's rows are packed, and the elements of both tensors aligned.
pub fn can_serve(Source { image, .. }: &Source, Target { out, .. }: &Target) -> bool {
    let readable = image.is_packed(2) && image.is_aligned(image.dtype().size(), 0);
    let pitch_fits = u32::try_from(image.strides()[2]).is_ok();
    readable && pitch_fits && out.is_aligned(out.dtype().size(), 0)
}

/// Whether a row of results can be stored as consecutive elements of the source's type.
pub fn stores_rows(Source { image, .. }: &Source, target: &Target) -> bool {
    let [_, planes, _, _, channels] = image.shape();
    let packed_planes = channels == 1 && target.out.transposed(2, 3).is_packed(1);
    let packed_pixels = planes == 1 && target.out.is_packed(2);
    target.is_letterbox == 0 && (packed_planes || packed_pixels)
}

pub fn pixel_bytes(Source { image, .. }: &Source) -> usize {
    image.shape()[4] * image.dtype().size()
}

/// The most source pixels that `count` consecutive windows of `taps` taps can span.
pub fn span(axis: &Axis, count: usize, taps: usize) -> usize {
    /// The starts of the windows are rounded, and so is the product below.
    const ROUNDING: usize = 2;
    let first_to_last_start = ((count - 1) as f64 * axis.ratio()) as usize + ROUNDING;
    first_to_last_start.min(axis.from as usize - 1) + taps
}

/// The smallest slot for a strip whose windows have `taps` taps.
///
/// It has room for the rest of the pieces in which a row begins and ends. It also equals the
/// image's pitch modulo a piece, so that each staged row is aligned as it is in the image.
pub fn slot_bytes(source: &Source, strip: usize, taps: usize) -> usize {
    let pixels = span(source.across(), strip.min(source.across().to as usize), taps);
    let least = pixels * pixel_bytes(source) + SLOT_MARGIN;
    let pitch = source.image.strides()[2] as usize;
    least + pitch.wrapping_sub(least) % PIECE
}

/// The bytes of the whole pieces that hold `rows` consecutive slots, at any misalignment.
pub fn run_bytes(rows: usize, slot_bytes: usize) -> usize {
    (rows * slot_bytes).next_multiple_of(PIECE) + PIECE
}
