//! The cells of a strided or transposed layer.

mod cpu;
mod gpu;

use super::geometry::{Geometry, axes_of, cell_rule};
use super::{SparseCellsPaddedOptions, SparseWindowOptions};
use crate::error::{RangeRule, Result};
use crate::ops::{Call, Path, checked_length, workspace_bytes};
use crate::tensor::{INB_MAX_LENGTH, Tensor};

const CAPACITY_RULE: RangeRule = RangeRule {
    operator: "sparse_cells_padded",
    argument: "found",
    requirement: "the option `capacity` must be at least that number of new cells",
};

pub struct SparseCells {
    cells: Tensor,
    geometry: Geometry,
    rule: RangeRule,
    rows: usize,
    /// The most cells that the rows can reach, with their repeats.
    most_reached: usize,
}

pub fn sparse_cells(cells: Tensor, options: SparseWindowOptions) -> Result<SparseCells> {
    let geometry = Geometry::new(&options, axes_of(&cells))?;
    let (rows, reach) =
        (cells.shape()[0] as usize, geometry.window.most_reached(&geometry.new_grid));
    ensure!(
        rows * reach <= INB_MAX_LENGTH as usize,
        INB_ERROR_TOO_LARGE,
        "cells has {rows} rows, and each can reach {reach} new cells; the limit is {INB_MAX_LENGTH} in all"
    );
    let rule = cell_rule("sparse_cells", "cells");
    Ok(SparseCells { cells, geometry, rule, rows, most_reached: rows * reach })
}

impl SparseCells {
    fn capacity(&self) -> usize {
        self.most_reached.min(self.geometry.new_grid.volume() as usize)
    }

    pub fn capacities(&self) -> [i64; 1] {
        [self.capacity() as i64]
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.cells, |arena| gpu::Scratch::carve(arena, self))
    }

    pub fn run(&self, new_cells: Tensor, count: Tensor, call: &Call, path: Path) -> Result<()> {
        match path {
            Path::Cpu => cpu::run(self, &new_cells, &count, call),
            Path::Gpu(gpu) => gpu::run(gpu, self, &new_cells, &count, call),
        }
    }
}

pub struct PaddedCells(SparseCells);

pub fn sparse_cells_padded(
    cells: Tensor,
    options: SparseCellsPaddedOptions,
) -> Result<PaddedCells> {
    let SparseCellsPaddedOptions {
        batch,
        grid,
        new_grid,
        kernel,
        stride,
        padding,
        dilation,
        transposed,
        capacity,
    } = options;
    checked_length("capacity", capacity)?;
    let options = SparseWindowOptions {
        batch,
        grid,
        new_grid,
        kernel,
        stride,
        padding,
        dilation,
        transposed,
    };
    let rule = cell_rule(CAPACITY_RULE.operator, "cells");
    Ok(PaddedCells(SparseCells { rule, ..sparse_cells(cells, options)? }))
}

impl PaddedCells {
    pub fn workspace_bytes(&self) -> usize {
        self.0.workspace_bytes()
    }

    pub fn run(&self, new_cells: Tensor, found: Tensor, call: &Call, path: Path) -> Result<()> {
        match path {
            Path::Cpu => cpu::run_padded(&self.0, &new_cells.view(), &found.view(), call),
            Path::Gpu(gpu) => gpu::run_padded(gpu, &self.0, &new_cells, &found, call),
        }
    }
}
