//! Packs a convolution's operands, and launches the product of `kernels/sparse/conv_tile.cuh`.

use super::SparseConv;
use super::rows::{carve_rows, is_in_vectors};
use crate::cuda::kernels::common::row_tile::{STEP_PIECES, WARP_ROWS};
use crate::cuda::kernels::common::shared_memory::PIECE;
use crate::cuda::kernels::sparse::conv::Convolution;
use crate::cuda::kernels::sparse::conv_tile::{SLOTS, TiledConvolution, WARP_SHARED_BYTES};
use crate::cuda::kernels::sparse::packed_weight::{PackedConvolution, PackedWeight, RUN_COLUMNS};
use crate::cuda::kernels::sparse::sparse_repack::{PackParams, REPACK_THREADS, Repacking};
use crate::cuda::{Arena, Gpu, Kernel, kernels as k};
use crate::error::Result;
use crate::ops::Call;
use crate::tensor::{Dtype, View};

/// A kernel, and the columns and the warps of its tile.
type Tile = (Kernel<TiledConvolution>, usize, usize);

const F16_TILES: [Tile; 5] = [
    (k::SPARSE_CONV_F16_16, 16, 4),
    (k::SPARSE_CONV_F16_32, 32, 4),
    (k::SPARSE_CONV_F16_64, 64, 4),
    (k::SPARSE_CONV_F16_96, 96, 4),
    (k::SPARSE_CONV_F16_128, 128, 8),
];
const BF16_TILES: [Tile; 5] = [
    (k::SPARSE_CONV_BF16_16, 16, 4),
    (k::SPARSE_CONV_BF16_32, 32, 4),
    (k::SPARSE_CONV_BF16_64, 64, 4),
    (k::SPARSE_CONV_BF16_96, 96, 4),
    (k::SPARSE_CONV_BF16_128, 128, 8),
];
const F32_TILES: [Tile; 4] = [
    (k::SPARSE_CONV_F32_16, 16, 4),
    (k::SPARSE_CONV_F32_32, 32, 4),
    (k::SPARSE_CONV_F32_48, 48, 4),
    (k::SPARSE_CONV_F32_64, 64, 4),
];
/// Gathering a tile's rows takes about as long as multiplying them by this many bytes of columns.
const GATHER_BYTES: usize = 128;

/// The pieces that one step of one column takes when packed. Floats have two parts.
pub fn column_pieces(dtype: Dtype) -> usize {
    STEP_PIECES * dtype.size() / 2
}

impl SparseConv {
    /// The features as the product reads them, their copying, and the weight. f64 needs none.
    pub(super) fn carve(
        &self,
        arena: &mut Arena,
        in_workspace: bool,
    ) -> Option<(View<2>, Repacking, PackedWeight)> {
        let dtype = Some(self.features.dtype()).filter(|&dtype| dtype != Dtype::F64)?;
        let (features, repacking) = carve_rows(arena, &self.features, in_workspace);
        let [outputs, taps, inputs] = self.weight.view().shape();
        let tap_pieces = (inputs * dtype.size()).div_ceil(PIECE);
        let bundle_taps = (STEP_PIECES / tap_pieces.max(1)).max(1);
        let bundle_steps = tap_pieces.div_ceil(STEP_PIECES);
        let (steps, columns) =
            (taps.div_ceil(bundle_taps) * bundle_steps, outputs.next_multiple_of(RUN_COLUMNS));
        let packed = PackedWeight {
            pieces: arena.take(steps.saturating_mul(columns * column_pieces(dtype))),
            affine: arena.take(columns),
            tap_pieces: tap_pieces as u32,
            bundle_steps: bundle_steps as u32,
            octets: (columns / 8) as u32,
            bundle_shift: bundle_taps.ilog2(),
        };
        Some((features, repacking, packed))
    }
}

fn launch_product(gpu: &Gpu, packed_convolution: PackedConvolution) -> Result<()> {
    let Convolution { out, residual, .. } = packed_convolution.convolution;
    let ([rows, outputs], dtype) = (out.shape(), out.dtype());
    let tiles: &[Tile] = match dtype {
        Dtype::F16 => &F16_TILES,
        Dtype::Bf16 => &BF16_TILES,
        _ => &F32_TILES,
    };
    // The links are checked even if there is no output channel.
    let counts = |&(_, columns, warps): &Tile| {
        [rows.div_ceil(warps * WARP_ROWS), outputs.max(1).div_ceil(columns)]
    };
    let blocks = |tile: &Tile| counts(tile).iter().product::<usize>();
    // Wide tiles gather each row less often, and narrow ones spread few rows over more of the device.
    // Every tile gives the same bits.
    let time = |tile @ &(_, columns, warps): &Tile| {
        let warps_of_multiprocessor = blocks(tile).div_ceil(gpu.multiprocessors()) * warps;
        warps_of_multiprocessor * (columns * dtype.size() + GATHER_BYTES)
    };
    let tile @ &(kernel, columns, warps) =
        tiles.iter().rev().min_by_key(|tile| time(tile)).expect("there are tiles");
    let slot_bytes = columns * column_pieces(dtype) * PIECE;
    let kernel = kernel.with_shared_bytes(SLOTS * slot_bytes + warps * WARP_SHARED_BYTES);
    let is_in_fours = |rows: &View<2>| is_in_vectors(rows, 4 * dtype.size());
    let stores_vectors = is_in_fours(&out) && (!residual.is_present() || is_in_fours(&residual));
    let [tiles_down, tiles_across] = counts(tile).map(|count| count as u32);
    let params = TiledConvolution { packed_convolution, tiles_down, tiles_across, stores_vectors };
    gpu.launch(kernel, blocks(tile) as u64, &params)
}

pub fn launch(gpu: &mut Gpu, job: &SparseConv, given: Convolution, call: &Call) -> Result<()> {
    let (features, rows, packed) = gpu
        .scratch(|arena| job.carve(arena, call.workspace.is_some()))?
        .expect("the dtype is not f64");
    let packed_convolution =
        PackedConvolution { convolution: Convolution { features, ..given }, packed };
    let is_weight_aligned = given.weight.is_aligned(given.weight.item_size(), 3);
    let weight_pieces =
        packed.pieces.bytes().len() / PIECE * STEP_PIECES / column_pieces(features.dtype());
    let blocks = rows.pieces.max(weight_pieces as u64).div_ceil(REPACK_THREADS as u64) + 1;
    gpu.launch(
        k::PACK_CONVOLUTION,
        blocks,
        &PackParams { packed_convolution, rows, is_weight_aligned },
    )?;
    launch_product(gpu, packed_convolution)
}
