//! Launches `kernels/sparse/sparse_dense.cu`.

use super::{DenseConversion, Direction};
use crate::cuda::kernels::sparse::sparse_dense::DenseParams;
use crate::cuda::{Arena, Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::{BLOCK_THREADS, GridSpace};
use crate::ops::sparse::cell_table::CellTable;
use crate::tensor::View;

const ELEMENTS_A_BLOCK: usize = 1 << 13;

impl DenseConversion {
    pub(super) fn carve(&self, arena: &mut Arena) -> (CellTable, GridSpace) {
        (
            CellTable::carve(arena, self.cells.shape()[0] as usize, &self.grid),
            GridSpace::carve(arena),
        )
    }
}

pub fn run(
    mut gpu: Gpu,
    job: &DenseConversion,
    features: View<2>,
    dense: View<3>,
    call: &Call,
) -> Result<()> {
    let ([rows, channels], [_, channel_step, cell_step]) = (features.shape(), dense.strides());
    let (kernel, elements, steps) = match job.direction {
        Direction::ToDense => {
            let elements = job.grid.volume() as usize * channels;
            (kernels::SPARSE_TO_DENSE, elements, [cell_step, channel_step])
        }
        Direction::FromDense => (kernels::SPARSE_FROM_DENSE, rows * channels, features.strides()),
    };
    let stray_cell = call.alarm(&mut gpu, job.rule())?;
    let (table, space) = gpu.scratch(|arena| job.carve(arena))?;
    let params = DenseParams {
        features,
        cells: job.cells.view(),
        dense,
        grid: job.grid,
        table,
        space,
        stray_cell,
        lanes_take_channels: channels > 1 && steps[1].abs() < steps[0].abs(),
    };
    let blocks = rows.div_ceil(BLOCK_THREADS).max(elements / ELEMENTS_A_BLOCK);
    gpu.launch_together(kernel, blocks, &params)?;
    gpu.finish()
}
