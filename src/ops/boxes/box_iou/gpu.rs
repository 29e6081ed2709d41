//! Picks a kernel of `kernels/boxes/box_iou.cu`, and the tiles that it works in.

use super::Pairing;
use crate::cuda::kernels::boxes::box_iou::{BoxIouParams, MOST_STEPS, THREADS};
use crate::cuda::{Gpu, kernels};
use crate::error::Result;
use crate::tensor::{Dtype, View};

/// Tiles are shortened until there are this many, to occupy the whole device.
const ENOUGH_TILES: usize = 384;

pub fn run(gpu: Gpu, pairing: &Pairing, out: View<2>) -> Result<()> {
    let is_f64 = out.dtype() == Dtype::F64;
    let kernel = match (pairing.upright_offset, pairing.row_wise, is_f64) {
        (Some(_), true, true) => kernels::BOX_IOU_ROWS_F64,
        (Some(_), true, false) => kernels::BOX_IOU_ROWS_F32,
        (Some(_), false, true) => kernels::BOX_IOU_F64,
        (Some(_), false, false) => kernels::BOX_IOU_F32,
        (None, true, true) => kernels::BOX_IOU_ROWS_ROTATED_F64,
        (None, true, false) => kernels::BOX_IOU_ROWS_ROTATED,
        (None, false, true) => kernels::BOX_IOU_ROTATED_F64,
        (None, false, false) => kernels::BOX_IOU_ROTATED,
    };

    let [rows, columns] = out.shape();
    let tile_columns = columns.min(THREADS);
    let (tiles_across, row_step) = (columns.div_ceil(tile_columns), THREADS / tile_columns);
    let steps = (rows * tiles_across).div_ceil(row_step * ENOUGH_TILES).min(MOST_STEPS);
    let tile_rows = (row_step * steps).min(THREADS);
    let params = BoxIouParams {
        box_pairs: pairing.pairs,
        out,
        tiles: (rows.div_ceil(tile_rows) * tiles_across) as u64,
        tiles_across: tiles_across as u32,
        tile_rows: tile_rows as u32,
        tile_columns: tile_columns as u32,
        out_is_aligned_f32: (!is_f64 && out.is_aligned(4, 2)).into(),
        offset: pairing.upright_offset.unwrap_or(0.0),
    };
    gpu.launch(kernel, params.tiles, &params)?;
    gpu.finish()
}
