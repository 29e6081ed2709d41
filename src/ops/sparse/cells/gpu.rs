//! Launches `kernels/sparse/sparse_cells.cu`.

use super::{CAPACITY_RULE, SparseCells};
pub use crate::cuda::kernels::sparse::sparse_cells::CellsScratch as Scratch;
use crate::cuda::kernels::sparse::sparse_cells::{
    FindCellsParams, WRITE_THREADS, WriteCellsParams,
};
use crate::cuda::{Alarm, Arena, Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::{GridSpace, SortSpace, blocks_for};
use crate::ops::sparse::geometry::Geometry;
use crate::tensor::{INB_MAX_LENGTH, Tensor, View};

/// A bitmap of this many words for each reached cell takes as much memory as sorting would.
const WORDS_A_CELL: usize = 8;

impl Scratch {
    pub fn carve(arena: &mut Arena, job: &SparseCells) -> Self {
        let words = job.geometry.new_grid.volume().div_ceil(u32::BITS.into()) as usize;
        let has_bitmap = words <= (WORDS_A_CELL * job.most_reached).min(INB_MAX_LENGTH as usize);
        let sorted = if has_bitmap { 0 } else { job.most_reached };
        Self {
            grid: GridSpace::carve(arena),
            bitmap: arena.take(if has_bitmap { words } else { 0 }),
            sort: SortSpace::carve(arena, sorted),
            reached: arena.take(sorted),
            sorted: arena.take(sorted),
            keys: arena.take(job.capacity()),
            count: arena.take(1),
        }
    }
}

/// Leaves the keys in scratch, and returns what writes them to `new_cells`.
fn find(
    gpu: &mut Gpu,
    job: &SparseCells,
    new_cells: &Tensor,
    count: View<1>,
    call: &Call,
) -> Result<WriteCellsParams> {
    let Geometry { grid, new_grid, window } = job.geometry;
    let stray_cell = call.alarm(gpu, job.rule)?;
    let scratch = gpu.scratch(|arena| Scratch::carve(arena, job))?;
    let key_bits = u64::BITS - new_grid.volume().saturating_sub(1).leading_zeros();
    let cells = job.cells.view();
    let params =
        FindCellsParams { cells, count, grid, new_grid, window, scratch, stray_cell, key_bits };
    gpu.launch_together(kernels::FIND_SPARSE_CELLS, blocks_for(job.rows), &params)?;
    let (new_cells, keys, count) = (new_cells.view(), scratch.keys, scratch.count);
    Ok(WriteCellsParams { new_cells, new_grid, keys, count, too_many: Alarm::UNUSED, pads: false })
}

fn write(gpu: Gpu, params: &WriteCellsParams, rows: usize) -> Result<()> {
    gpu.launch(kernels::WRITE_SPARSE_CELLS, rows.div_ceil(WRITE_THREADS) as u64, params)?;
    gpu.finish()
}

pub fn run(
    mut gpu: Gpu,
    job: &SparseCells,
    new_cells: &Tensor,
    count: &Tensor,
    call: &Call,
) -> Result<()> {
    let count = gpu.count(count)?;
    let mut params = find(&mut gpu, job, new_cells, count, call)?;
    let mut rows = job.capacity();
    if call.allocator.is_some() {
        [rows, _] = gpu.await_counts()?;
        let [sized] = call.allocate_on(&gpu, [(Some(new_cells), rows)])?;
        params.new_cells = View::optional(sized.as_ref());
    }
    write(gpu, &params, rows)
}

pub fn run_padded(
    mut gpu: Gpu,
    job: &SparseCells,
    new_cells: &Tensor,
    found: &Tensor,
    call: &Call,
) -> Result<()> {
    let too_many = call.alarm(&mut gpu, CAPACITY_RULE)?;
    let params = find(&mut gpu, job, new_cells, found.view(), call)?;
    write(gpu, &WriteCellsParams { too_many, pads: true, ..params }, new_cells.shape()[0] as usize)
}
