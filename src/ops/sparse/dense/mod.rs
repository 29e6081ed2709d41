//! Between rows of features and a dense tensor.

mod cpu;
mod gpu;

use super::SparseDenseOptions;
use super::geometry::{CellGrid, axes_of, cell_rule};
use crate::error::{RangeRule, Result};
use crate::ops::{Call, Path, workspace_bytes};
use crate::tensor::{Tensor, View};

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    ToDense,
    FromDense,
}

pub struct DenseConversion {
    source: Tensor,
    cells: Tensor,
    grid: CellGrid,
    direction: Direction,
}

pub fn sparse_to_dense(
    features: Tensor,
    cells: Tensor,
    options: SparseDenseOptions,
) -> Result<DenseConversion> {
    let grid = CellGrid::new("grid", options.batch, options.grid, axes_of(&cells))?;
    Ok(DenseConversion { source: features, cells, grid, direction: Direction::ToDense })
}

pub fn sparse_from_dense(
    dense: Tensor,
    cells: Tensor,
    options: SparseDenseOptions,
) -> Result<DenseConversion> {
    let grid = CellGrid::new("grid", options.batch, options.grid, axes_of(&cells))?;
    Ok(DenseConversion { source: dense, cells, grid, direction: Direction::FromDense })
}

impl DenseConversion {
    fn rule(&self) -> RangeRule {
        match self.direction {
            Direction::ToDense => cell_rule("sparse_to_dense", "cells"),
            Direction::FromDense => cell_rule("sparse_from_dense", "cells"),
        }
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.source, |arena| self.carve(arena))
    }

    pub fn run(&self, out: Tensor, call: &Call, path: Path) -> Result<()> {
        let (features, dense): (View<2>, View<3>) = match self.direction {
            Direction::ToDense => (self.source.view(), out.view()),
            Direction::FromDense => (out.view(), self.source.view()),
        };
        match path {
            Path::Cpu => cpu::run(self, features, dense, call),
            Path::Gpu(gpu) => gpu::run(gpu, self, features, dense, call),
        }
    }
}
