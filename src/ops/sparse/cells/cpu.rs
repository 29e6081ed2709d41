//! Lists every cell that is reached, sorts the list, and drops its repeats.

use super::{CAPACITY_RULE, SparseCells};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::reserved;
use crate::ops::sparse::geometry::Geometry;
use crate::tensor::{Tensor, View};

fn new_keys(job: &SparseCells, call: &Call) -> Result<Vec<u64>> {
    let (Geometry { grid, new_grid, window }, cells) = (job.geometry, job.cells.view());
    grid.check(&cells, job.rule, call)?;
    let mut keys = reserved(job.most_reached)?;
    for cell in (0..job.rows).filter_map(|row| grid.read(&cells, row)) {
        call.check_stop()?;
        window.for_each_reached(cell, &new_grid, &mut |_, key| keys.push(key));
    }
    call.sort(&mut keys)?;
    keys.dedup();
    Ok(keys)
}

pub fn run(job: &SparseCells, new_cells: &Tensor, count: &Tensor, call: &Call) -> Result<()> {
    let keys = new_keys(job, call)?;
    let new_cells = call.sized(new_cells, keys.len())?.view();
    for (row, &key) in keys.iter().enumerate() {
        job.geometry.new_grid.write(&new_cells, row, key);
    }
    count.view::<1>().set([0], keys.len() as i64);
    Ok(())
}

pub fn run_padded(
    job: &SparseCells,
    new_cells: &View<2>,
    found: &View<1>,
    call: &Call,
) -> Result<()> {
    let (keys, [rows, columns]) = (new_keys(job, call)?, new_cells.shape());
    call.check_range(CAPACITY_RULE, (keys.len() > rows).then_some((0, keys.len())))?;
    for row in 0..rows {
        match keys.get(row) {
            Some(&key) => job.geometry.new_grid.write(new_cells, row, key),
            None => (0..columns).for_each(|column| new_cells.set_integer([row, column], -1)),
        }
    }
    found.set([0], keys.len() as i64);
    Ok(())
}
