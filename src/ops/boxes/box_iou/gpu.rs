//! Picks a kernel of `kernels/boxes/box_iou.cu`, and the tiles that it works in.

use super::{BoxIou, Options, Shape};
use crate::cuda::kernels::boxes::box_iou::{BoxIouParams, MOST_STEPS, THREADS};
use crate::cuda::{Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;

/// Tiles are shortened until there are this many, to occupy the whole device.
const ENOUGH_TILES: usize = 384;

pub fn run(gpu: Gpu, &BoxIou { a, b, out, is_f64, options }: &BoxIou, call: &Call) -> Result<()> {
    let Options { shape, over_first, row_wise } = options;
    let (kernel, offset, turn) = match shape {
        Shape::Upright { offset } => {
            let kernel = match (row_wise, is_f64) {
                (true, true) => kernels::BOX_IOU_ROWS_F64,
                (true, false) => kernels::BOX_IOU_ROWS_F32,
                (false, true) => kernels::BOX_IOU_F64,
                (false, false) => kernels::BOX_IOU_F32,
            };
            (kernel, offset, 0.0)
        }
        Shape::Rotated { turn } => {
            let kernel = match (row_wise, is_f64) {
                (true, true) => kernels::BOX_IOU_ROWS_ROTATED_F64,
                (true, false) => kernels::BOX_IOU_ROWS_ROTATED,
                (false, true) => kernels::BOX_IOU_ROTATED_F64,
                (false, false) => kernels::BOX_IOU_ROTATED,
            };
            (kernel, 0.0, turn)
        }
    };

    let [rows, columns] = out.shape();
    let tile_columns = columns.min(THREADS);
    let (tiles_across, row_step) = (columns.div_ceil(tile_columns), THREADS / tile_columns);
    let steps = (rows * tiles_across).div_ceil(row_step * ENOUGH_TILES).min(MOST_STEPS);
    let tile_rows = (row_step * steps).min(THREADS);
    let params = BoxIouParams {
        a,
        b,
        out,
        warnings: call.warnings_view(),
        tiles: (rows.div_ceil(tile_rows) * tiles_across) as u64,
        tiles_across: tiles_across as u32,
        tile_rows: tile_rows as u32,
        tile_columns: tile_columns as u32,
        out_is_aligned_f32: (!is_f64 && out.is_aligned(4, 2)).into(),
        over_first: over_first.into(),
        offset,
        turn,
    };
    gpu.launch(kernel, params.tiles, &params)?;
    gpu.finish()
}
