//! Launches `kernels/sparse/sparse_links.cu`.

use super::{Outputs, REVERSE_RULE, ReverseLinks, SparseLinks};
use crate::cuda::kernels::sparse::sparse_links::{LinkOutputs, LinksParams, ReverseParams};
use crate::cuda::{Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::{GridSpace, SortSpace, blocks_for};
use crate::ops::sparse::cell_table::CellTable;
use crate::ops::sparse::geometry::Geometry;
use crate::tensor::View;

impl LinkOutputs {
    /// Only the scratch. `to` adds the tensors.
    fn carve(arena: &mut Arena, rows: usize) -> Self {
        Self {
            links: View::absent(),
            order: View::absent(),
            grid: GridSpace::carve(arena),
            sort: SortSpace::carve(arena, rows),
            ranks: arena.take(rows),
        }
    }

    fn to(self, Outputs { links, order }: Outputs) -> Self {
        Self { links, order, ..self }
    }
}

impl SparseLinks {
    pub(super) fn carve(&self, arena: &mut Arena) -> (CellTable, LinkOutputs) {
        let table = CellTable::carve(arena, self.cells.shape()[0] as usize, &self.geometry.grid);
        (table, LinkOutputs::carve(arena, self.output_cells().shape()[0]))
    }
}

pub fn link(mut gpu: Gpu, job: &SparseLinks, out: Outputs, call: &Call) -> Result<()> {
    let Geometry { grid, new_grid, window } = job.geometry;
    let (cells, new_cells, [rule, new_rule]) = (job.cells.view(), job.output_cells(), job.rules());
    let (stray_cell, stray_new_cell) =
        (call.alarm(&mut gpu, rule)?, call.alarm(&mut gpu, new_rule)?);
    let (table, scratch) = gpu.scratch(|arena| job.carve(arena))?;
    let params = LinksParams {
        cells,
        new_cells,
        grid,
        new_grid,
        window: window.reversed(),
        table,
        out: scratch.to(out),
        stray_cell,
        stray_new_cell,
        is_submanifold: job.new_cells.is_none(),
    };
    let rows = cells.shape()[0].max(new_cells.shape()[0]);
    gpu.launch_together(kernels::SPARSE_LINKS, blocks_for(rows), &params)?;
    gpu.finish()
}

impl ReverseLinks {
    pub(super) fn carve(&self, arena: &mut Arena) -> (Array<u32>, LinkOutputs) {
        let rows = self.table.input_rows;
        (arena.take(rows * self.table.taps), LinkOutputs::carve(arena, rows))
    }
}

pub fn reverse(mut gpu: Gpu, job: &ReverseLinks, out: Outputs, call: &Call) -> Result<()> {
    let bad_link = call.alarm(&mut gpu, REVERSE_RULE)?;
    let (readers, scratch) = gpu.scratch(|arena| job.carve(arena))?;
    let params = ReverseParams { links: job.table.view, readers, out: scratch.to(out), bad_link };
    let rows = job.table.rows.max(job.table.input_rows);
    gpu.launch_together(kernels::REVERSE_LINKS, blocks_for(rows), &params)?;
    gpu.finish()
}
