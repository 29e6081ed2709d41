//! What the two tiled products share: operands in whole pieces, and a pipeline's shared memory.

use crate::cuda::kernels::common::shared_memory::PIECE;
use crate::cuda::kernels::common::warp_tile::{FEWEST_STAGES, MOST_STAGES};
use crate::cuda::kernels::sparse::sparse_repack::{REPACK_THREADS, RepackParams, Repacking};
use crate::cuda::{Arena, Gpu, Kernel, kernels};
use crate::error::Result;
use crate::tensor::{Dtype, Tensor, View};

/// Whether each row is a run of whole, aligned pieces.
pub fn is_in_pieces<const R: usize>(view: &View<R>) -> bool {
    let row_bytes = view.shape()[R - 1] * view.item_size();
    view.is_packed(1) && view.is_aligned(PIECE, R - 1) && row_bytes.is_multiple_of(PIECE)
}

/// A matrix or a weight, as the kernel that copies them takes both.
fn with_three_axes(tensor: &Tensor) -> View<3> {
    if tensor.shape().len() == 3 { tensor.view() } else { tensor.view_of([Some(0), None, Some(1)]) }
}

pub fn needs_copy(operand: &Tensor, dtype: Dtype) -> bool {
    let view = with_three_axes(operand);
    // The kernels step from row to row, and from tap to tap, by unsigned 32-bit pitches.
    let pitch = view.strides()[operand.shape().len() - 2];
    operand.dtype() != dtype || !is_in_pieces(&view) || u32::try_from(pitch).is_err()
}

/// The view that a tiled kernel reads, and the copy that must be made for it first, if any.
/// The room is taken either way, since a query cannot see the operand's address.
pub fn carve_operand<const R: usize>(
    arena: &mut Arena,
    operand: &Tensor,
    dtype: Dtype,
) -> (View<R>, Repacking) {
    let source = with_three_axes(operand);
    let ([outer, middle, length], width) = (source.shape(), PIECE / dtype.size());
    let (padded, mut shape) = (length.next_multiple_of(width), operand.view::<R>().shape());
    shape[R - 1] = padded;
    let pieces = (outer * middle).saturating_mul(padded / width);
    let data = arena.take::<[u8; PIECE]>(pieces).address();
    if !needs_copy(operand, dtype) {
        return (operand.view(), Repacking { source, copy: View::absent(), pieces: 0 });
    }
    let copy = View::on_device(data, [outer, middle, padded], dtype);
    (View::on_device(data, shape, dtype), Repacking { source, copy, pieces: pieces as u64 })
}

pub fn repack(gpu: &Gpu, params: &RepackParams) -> Result<()> {
    match params.first.pieces.max(params.second.pieces) {
        0 => Ok(()),
        most => gpu.launch(kernels::SPARSE_REPACK, most.div_ceil(REPACK_THREADS as u64), params),
    }
}

/// Gives a kernel as many stages as leave room for `resident_blocks` blocks on a multiprocessor.
pub fn with_stages<P: Copy>(
    gpu: &Gpu,
    kernel: Kernel<P>,
    stage_bytes: usize,
    resident_blocks: usize,
) -> Result<(Kernel<P>, u32)> {
    let stages =
        (gpu.shared_room(kernel, resident_blocks)? / stage_bytes).clamp(FEWEST_STAGES, MOST_STAGES);
    Ok((kernel.with_shared_bytes(stages * stage_bytes), stages as u32))
}
