//! The first row that has each cell: a table for the CPU, and scratch for the kernels' own.

use super::geometry::CellGrid;
use crate::cuda::Arena;
pub use crate::cuda::kernels::sparse::cell_table::CellTable;
use crate::error::Result;
use crate::ops::hash::{Chains, hash};
use crate::ops::heap::collected;
use crate::tensor::View;

/// Most searches find nothing, and a warp waits for its longest one. So the table is kept sparse.
const SLOTS_A_ROW: usize = 4;
const MOST_SLOTS: usize = 1 << 31;

impl CellTable {
    pub fn carve(arena: &mut Arena, rows: usize, grid: &CellGrid) -> Self {
        Self {
            slots: arena.take((SLOTS_A_ROW * rows).min(MOST_SLOTS).next_power_of_two()),
            keys: arena.take(rows),
            has_short_keys: grid.volume() <= 1 << 32,
        }
    }
}

pub struct HostTable {
    keys: Vec<Option<u64>>,
    chains: Chains,
}

impl HostTable {
    pub fn new(cells: &View<2>, grid: &CellGrid) -> Result<Self> {
        let [rows, _] = cells.shape();
        let keys = collected((0..rows).map(|row| Some(grid.key_of(grid.read(cells, row)?))))?;
        let mut table = Self { keys, chains: Chains::new(rows)? };
        for row in 0..rows {
            if let Some(key) = table.keys[row].filter(|&key| table.find(key).is_none()) {
                table.chains.insert(hash([key as i64]), row);
            }
        }
        Ok(table)
    }

    pub fn find(&self, key: u64) -> Option<usize> {
        self.chains.items(hash([key as i64])).find(|&row| self.keys[row] == Some(key))
    }

    /// A row's key, if it is the first row that has that cell.
    pub fn key_if_first(&self, row: usize) -> Option<u64> {
        self.keys[row].filter(|&key| self.find(key) == Some(row))
    }
}
