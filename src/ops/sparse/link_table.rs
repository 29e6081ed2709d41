//! A caller's table of links, as the operators that read one take it.

use crate::cuda::Gpu;
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::sparse::links::Links;
use crate::error::{RangeRule, Result};
use crate::ops::Call;
use crate::tensor::{Tensor, View};

/// The kernels count a table's entries in 32 bits.
const MOST_ENTRIES: usize = 1 << 31;

pub fn check_entries(name: &str, rows: usize, taps: usize) -> Result<()> {
    ensure!(
        rows * taps <= MOST_ENTRIES,
        INB_ERROR_TOO_LARGE,
        "{name} has {rows} rows of {taps} taps; the limit is {MOST_ENTRIES} entries"
    );
    Ok(())
}

#[derive(Clone, Copy)]
pub struct LinkTable {
    pub view: View<2>,
    pub rows: usize,
    pub taps: usize,
    pub input_rows: usize,
    pub rule: RangeRule,
}

impl LinkTable {
    pub fn new(operator: &'static str, table: &Tensor, input_rows: usize) -> Result<Self> {
        let view = table.view();
        let [rows, taps] = view.shape();
        check_entries(table.name, rows, taps)?;
        let requirement = "a link must be a row of the input, or -1";
        let rule = RangeRule { operator, argument: table.name, requirement };
        Ok(Self { view, rows, taps, input_rows, rule })
    }

    pub fn for_kernel(&self, gpu: &mut Gpu, call: &Call) -> Result<Links> {
        let stray = call.alarm(gpu, self.rule)?;
        let is_usual = self.view.is_aligned(4, 2) && u32::try_from(self.view.strides()[0]).is_ok();
        Ok(Links { table: self.view, input_rows: self.input_rows as u32, is_usual, stray })
    }

    /// The blocks of `threads` for a kernel that loops by `for_each_row_and_channel`.
    pub fn blocks_for(&self, channels: usize, threads: usize) -> u64 {
        (self.rows * channels.max(1).next_multiple_of(LANES)).div_ceil(threads) as u64
    }

    /// None for a link that is missing or out of range.
    pub fn link(&self, row: usize, tap: usize) -> Option<usize> {
        usize::try_from(self.view.get::<i32>([row, tap]))
            .ok()
            .filter(|&link| link < self.input_rows)
    }

    /// Each tap of a row that has a link, with that link.
    pub fn links_of(&self, row: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..self.taps).filter_map(move |tap| Some((tap, self.link(row, tap)?)))
    }

    pub fn is_stray(&self, row: usize, tap: usize) -> bool {
        self.view.get::<i32>([row, tap]) != -1 && self.link(row, tap).is_none()
    }

    /// A row's first link that is out of range.
    pub fn stray_in(&self, row: usize) -> Option<i32> {
        (0..self.taps).find(|&tap| self.is_stray(row, tap)).map(|tap| self.view.get([row, tap]))
    }

    /// For the CPU path, as `Call::check_range`.
    pub fn check(&self, call: &Call) -> Result<bool> {
        let stray = (0..self.rows).find_map(|row| Some((row, Linked(self.stray_in(row)?))));
        call.check_range(self.rule, stray)
    }
}

/// Completes "links[row] is".
pub struct Linked(pub i32);

impl std::fmt::Debug for Linked {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "linked to row {}", self.0)
    }
}
