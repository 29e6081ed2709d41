//! Checked grids and windows, and the CPU's side of `kernels/sparse/geometry.cuh`.

use super::SparseWindowOptions;
pub use crate::cuda::kernels::sparse::geometry::{AXES, CellGrid, Window};
use crate::error::{RangeRule, Result};
use crate::ops::{Call, checked_length};
use crate::tensor::{INB_MAX_LENGTH, Tensor, View};

/// As in the declarations of the operators that read a table.
const MOST_TAPS: u128 = 1 << 16;
/// So that no key is near the one that stands for no cell.
const MOST_CELLS: u128 = 1 << 62;

/// An option as the caller gives it: a number for each axis, and then zeros.
pub type PerAxis = [i32; AXES];

/// A batch item, and a position with zeros for the unused axes.
pub type Cell = (u32, [u32; AXES]);

pub const fn cell_rule(operator: &'static str, argument: &'static str) -> RangeRule {
    let requirement = "a cell must lie in its batch and grid, or have a batch item of -1";
    RangeRule { operator, argument, requirement }
}

pub fn axes_of(cells: &Tensor) -> usize {
    cells.shape()[1] as usize - 1
}

/// Checks an option, and moves its numbers to the last axes. The others get `least`.
fn checked(name: &str, given: PerAxis, axes: usize, least: u32) -> Result<[u32; AXES]> {
    let (used, unused) = given.split_at(axes);
    ensure!(
        used.iter().all(|&value| (least.into()..=INB_MAX_LENGTH).contains(&value.into()))
            && unused.iter().all(|&value| value == 0),
        INB_ERROR_INVALID_ARGUMENT,
        "options.{name} is {given:?}; the cells have {axes} axes, so it must be that many numbers \
         from {least} to {INB_MAX_LENGTH}, and then zeros"
    );
    Ok(std::array::from_fn(|axis| {
        (axis + axes).checked_sub(AXES).map_or(least, |own| given[own] as u32)
    }))
}

fn product(values: [u32; AXES]) -> u128 {
    values.into_iter().map(u128::from).product()
}

impl CellGrid {
    pub fn new(name: &str, batch: i32, lengths: PerAxis, axes: usize) -> Result<Self> {
        let grid = Self {
            unused_axes: (AXES - axes) as u32,
            batch: checked_length("batch", batch)? as u32,
            lengths: checked(name, lengths, axes, 1)?,
        };
        ensure!(
            product(grid.lengths).saturating_mul(batch.max(1) as u128) <= MOST_CELLS,
            INB_ERROR_TOO_LARGE,
            "options.{name} is {lengths:?}, for a batch of {batch}; the limit is 2^62 cells in all"
        );
        Ok(grid)
    }

    /// The number of cells in the whole batch.
    pub fn volume(&self) -> u64 {
        product(self.lengths) as u64 * u64::from(self.batch)
    }

    /// None for padding, and for a row outside the grid.
    pub fn read(&self, cells: &View<2>, row: usize) -> Option<Cell> {
        let below = |column: usize, end: u32| {
            u32::try_from(cells.get_integer([row, column])).ok().filter(|&value| value < end)
        };
        let (mut at, unused) = ([0; AXES], self.unused_axes as usize);
        for (axis, own) in at.iter_mut().enumerate().skip(unused) {
            *own = below(axis - unused + 1, self.lengths[axis])?;
        }
        Some((below(0, self.batch)?, at))
    }

    pub fn is_stray(&self, cells: &View<2>, row: usize) -> bool {
        cells.get_integer([row, 0]) != -1 && self.read(cells, row).is_none()
    }

    /// For the CPU path, before it writes anything.
    pub fn check(&self, cells: &View<2>, rule: RangeRule, call: &Call) -> Result<()> {
        let [rows, columns] = cells.shape();
        let shown = |row| (0..columns).map(|k| cells.get_integer([row, k])).collect::<Vec<_>>();
        let stray = (0..rows).find(|&row| self.is_stray(cells, row));
        call.check_range(rule, stray.map(|row| (row, shown(row)))).map(drop)
    }

    pub fn key_of(&self, (item, at): Cell) -> u64 {
        let axes = at.into_iter().zip(self.lengths);
        axes.fold(item.into(), |key, (at, length)| key * u64::from(length) + u64::from(at))
    }

    pub fn write(&self, cells: &View<2>, row: usize, mut key: u64) {
        let unused = self.unused_axes as usize;
        for axis in (unused..AXES).rev() {
            let length = u64::from(self.lengths[axis]);
            cells.set_integer([row, axis - unused + 1], (key % length) as i64);
            key /= length;
        }
        cells.set_integer([row, 0], key as i64);
    }
}

impl Window {
    pub fn taps(&self) -> usize {
        product(self.kernel) as usize
    }

    /// The same window, as seen from its other grid.
    pub fn reversed(self) -> Self {
        Self { starts_fine: !self.starts_fine, ..self }
    }

    /// The position that a tap reaches along one axis, in a grid of this length.
    fn reach(&self, axis: usize, at: u32, tap: u32, length: u32) -> Option<u32> {
        let (stride, padding) = (self.stride[axis], self.padding[axis]);
        let offset = tap * self.dilation[axis];
        let reached = if self.starts_fine {
            (at + padding).checked_sub(offset).filter(|rest| rest.is_multiple_of(stride))? / stride
        } else {
            (at * stride + offset).checked_sub(padding)?
        };
        (reached < length).then_some(reached)
    }

    /// Calls `visit` with each tap that reaches a cell of `grid`, and that cell's key.
    pub fn for_each_reached(
        &self,
        cell: Cell,
        grid: &CellGrid,
        visit: &mut impl FnMut(usize, u64),
    ) {
        self.descend(0, (0, cell.0.into()), &cell.1, grid, visit);
    }

    fn descend(
        &self,
        axis: usize,
        (tap, key): (usize, u64),
        at: &[u32; AXES],
        grid: &CellGrid,
        visit: &mut impl FnMut(usize, u64),
    ) {
        let (kernel, length) = (self.kernel[axis], grid.lengths[axis]);
        for own in 0..kernel {
            let Some(reached) = self.reach(axis, at[axis], own, length) else { continue };
            let tap = tap * kernel as usize + own as usize;
            let key = key * u64::from(length) + u64::from(reached);
            if axis + 1 == AXES {
                visit(tap, key);
            } else {
                self.descend(axis + 1, (tap, key), at, grid, visit);
            }
        }
    }

    /// The most cells of `grid` that one cell can reach.
    pub fn most_reached(&self, grid: &CellGrid) -> usize {
        let along = |axis: usize| {
            let (stride, dilation) = (self.stride[axis], self.dilation[axis]);
            // From a fine cell, the taps that land on a coarse one are this far apart.
            let period =
                if self.starts_fine { stride / common_divisor(stride, dilation) } else { 1 };
            self.kernel[axis].div_ceil(period).min(grid.lengths[axis])
        };
        product(std::array::from_fn(along)) as usize
    }
}

fn common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

/// The grids of the given cells and of the new ones, and the window as seen from the given cells.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub grid: CellGrid,
    pub new_grid: CellGrid,
    pub window: Window,
}

impl Geometry {
    pub fn new(options: &SparseWindowOptions, axes: usize) -> Result<Self> {
        let geometry = Self {
            grid: CellGrid::new("grid", options.batch, options.grid, axes)?,
            new_grid: CellGrid::new("new_grid", options.batch, options.new_grid, axes)?,
            window: Window {
                kernel: checked("kernel", options.kernel, axes, 1)?,
                stride: checked("stride", options.stride, axes, 1)?,
                padding: checked("padding", options.padding, axes, 0)?,
                dilation: checked("dilation", options.dilation, axes, 1)?,
                starts_fine: !options.transposed,
            },
        };
        geometry.within_limits()
    }

    pub fn submanifold(grid: CellGrid, kernel: PerAxis, dilation: PerAxis) -> Result<Self> {
        let axes = AXES - grid.unused_axes as usize;
        let (given, kernel) = (kernel, checked("kernel", kernel, axes, 1)?);
        ensure!(
            kernel.iter().all(|length| length % 2 == 1),
            INB_ERROR_INVALID_ARGUMENT,
            "options.kernel is {given:?}; a submanifold window has a centre, so its lengths must be odd"
        );
        let dilation = checked("dilation", dilation, axes, 1)?;
        // A product that saturates is refused below.
        let padding = std::array::from_fn(|axis| (kernel[axis] / 2).saturating_mul(dilation[axis]));
        let window = Window { kernel, stride: [1; AXES], padding, dilation, starts_fine: true };
        Self { grid, new_grid: grid, window }.within_limits()
    }

    /// The kernels compute positions in 32 bits.
    fn within_limits(self) -> Result<Self> {
        let Window { kernel, stride, padding, dilation, starts_fine } = self.window;
        let taps = product(kernel);
        ensure!(
            taps <= MOST_TAPS,
            INB_ERROR_TOO_LARGE,
            "options.kernel has {taps} taps; the limit is {MOST_TAPS}"
        );
        ensure!(
            product(stride) <= INB_MAX_LENGTH as u128,
            INB_ERROR_TOO_LARGE,
            "options.stride has a product of {}; the limit is {INB_MAX_LENGTH}",
            product(stride)
        );
        let (fine, coarse) =
            if starts_fine { (self.grid, self.new_grid) } else { (self.new_grid, self.grid) };
        for axis in 0..AXES {
            let last = |lengths: [u32; AXES]| u64::from(lengths[axis] - 1);
            let last_tap = last(coarse.lengths) * u64::from(stride[axis])
                + last(kernel) * u64::from(dilation[axis]);
            let span = last_tap.max(last(fine.lengths) + u64::from(padding[axis]));
            ensure!(
                span <= i32::MAX as u64,
                INB_ERROR_TOO_LARGE,
                "with their stride, padding and dilation, the windows span {span} cells along an \
                 axis; the limit is {}",
                i32::MAX
            );
        }
        Ok(self)
    }
}
