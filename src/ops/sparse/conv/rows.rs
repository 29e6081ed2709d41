//! The rows of a tiled product's operands, which it reads in whole pieces.

use crate::cuda::Arena;
use crate::cuda::kernels::common::shared_memory::PIECE;
use crate::cuda::kernels::sparse::sparse_repack::Repacking;
use crate::tensor::{Tensor, View};

/// Whether each row is a run of whole, aligned vectors of this many bytes.
pub fn is_in_vectors(rows: &View<2>, bytes: usize) -> bool {
    let row_bytes = rows.shape()[1] * rows.item_size();
    rows.is_packed(1) && rows.is_aligned(bytes, 1) && row_bytes.is_multiple_of(bytes)
}

/// The view that a tiled kernel reads, and the copy that must be made for it first, if any.
/// A query cannot see the operand's address, so in a workspace the room is taken either way.
pub fn carve_rows(arena: &mut Arena, rows: &Tensor, in_workspace: bool) -> (View<2>, Repacking) {
    let (source, dtype) = (rows.view(), rows.dtype());
    // The kernels step from row to row by an unsigned 32-bit pitch.
    let is_readable = is_in_vectors(&source, PIECE) && u32::try_from(source.strides()[0]).is_ok();
    let ([count, length], width) = (source.shape(), PIECE / dtype.size());
    let pieces = count * length.div_ceil(width);
    let data =
        arena.take::<[u8; PIECE]>(if is_readable && !in_workspace { 0 } else { pieces }).address();
    if is_readable {
        return (source, Repacking { source, copy: View::absent(), pieces: 0 });
    }
    let copy = View::on_device(data, [count, length.next_multiple_of(width)], dtype);
    (copy, Repacking { source, copy, pieces: pieces as u64 })
}
