//! Builds the tables of links that sparse convolution and pooling read.

mod cpu;
mod gpu;

use super::geometry::{CellGrid, Geometry, axes_of, cell_rule};
use super::link_table::{LinkTable, check_entries};
use super::{ReverseLinksOptions, SparseWindowOptions, SubmanifoldLinksOptions};
use crate::error::{RangeRule, Result};
use crate::ops::{Call, Path, checked_length, workspace_bytes};
use crate::tensor::{Tensor, View};

const REVERSE_RULE: RangeRule = RangeRule {
    operator: "reverse_links",
    argument: "links",
    requirement: "a link must be -1, or a row below `rows` that no other row has at the same tap",
};

/// `order` may be absent.
#[derive(Clone, Copy)]
struct Outputs {
    links: View<2>,
    order: View<2>,
}

impl Outputs {
    fn new(links: &Tensor, order: Option<&Tensor>) -> Self {
        Self { links: links.view(), order: View::optional(order) }
    }
}

pub struct SparseLinks {
    cells: Tensor,
    /// None for a submanifold table.
    new_cells: Option<Tensor>,
    geometry: Geometry,
}

pub fn sparse_links(
    cells: Tensor,
    new_cells: Tensor,
    options: SparseWindowOptions,
) -> Result<SparseLinks> {
    let geometry = Geometry::new(&options, axes_of(&cells))?;
    SparseLinks { cells, new_cells: Some(new_cells), geometry }.within_limits()
}

pub fn submanifold_links(cells: Tensor, options: SubmanifoldLinksOptions) -> Result<SparseLinks> {
    let grid = CellGrid::new("grid", options.batch, options.grid, axes_of(&cells))?;
    let geometry = Geometry::submanifold(grid, options.kernel, options.dilation)?;
    SparseLinks { cells, new_cells: None, geometry }.within_limits()
}

impl SparseLinks {
    fn within_limits(self) -> Result<Self> {
        check_entries("links", self.output_cells().shape()[0], self.geometry.window.taps())?;
        Ok(self)
    }

    fn output_cells(&self) -> View<2> {
        self.new_cells.as_ref().unwrap_or(&self.cells).view()
    }

    /// For the given cells, and for those of the output.
    fn rules(&self) -> [RangeRule; 2] {
        match self.new_cells {
            Some(_) => ["cells", "new_cells"].map(|name| cell_rule("sparse_links", name)),
            None => [cell_rule("submanifold_links", "cells"); 2],
        }
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.cells, |arena| self.carve(arena))
    }

    pub fn run(&self, links: Tensor, order: Option<Tensor>, call: &Call, path: Path) -> Result<()> {
        let out = Outputs::new(&links, order.as_ref());
        match path {
            Path::Cpu => cpu::link(self, out, call),
            Path::Gpu(gpu) => gpu::link(gpu, self, out, call),
        }
    }
}

pub struct ReverseLinks {
    links: Tensor,
    table: LinkTable,
}

pub fn reverse_links(links: Tensor, options: ReverseLinksOptions) -> Result<ReverseLinks> {
    let rows = checked_length("rows", options.rows)?;
    let table = LinkTable::new(REVERSE_RULE.operator, &links, rows)?;
    check_entries("reverse", table.input_rows, table.taps)?;
    Ok(ReverseLinks { links, table })
}

impl ReverseLinks {
    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.links, |arena| self.carve(arena))
    }

    pub fn run(
        &self,
        reverse: Tensor,
        order: Option<Tensor>,
        call: &Call,
        path: Path,
    ) -> Result<()> {
        let out = Outputs::new(&reverse, order.as_ref());
        match path {
            Path::Cpu => cpu::reverse(&self.table, out, call),
            Path::Gpu(gpu) => gpu::reverse(gpu, self, out, call),
        }
    }
}
