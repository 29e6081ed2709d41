//! The rule that puts a point in a cell, as in `kernels/points/voxel_grid.cuh`.

use crate::cuda::kernels::points::voxel_grid::GridAxes;
pub use crate::cuda::kernels::points::voxel_grid::VoxelGrid as Grid;
use crate::error::Result;
use crate::ops::precision::Precision;
use crate::ops::{Call, INB_WARN_NOT_FINITE};
use crate::tensor::{Dtype, INB_MAX_LENGTH, View};
use std::fmt::Debug;

/// A grid as the caller gives it: a cell's size, then the least and the greatest x, y and z.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub size: [f64; 3],
    pub range: [f64; 6],
}

impl<R: Precision + Debug> GridAxes<R> {
    fn new(bounds: Bounds) -> Result<Self> {
        let (size, range) = (bounds.size.map(R::rounded), bounds.range.map(R::rounded));
        ensure!(
            size.iter().all(|&side| side > R::ZERO && side.is_finite()),
            INB_ERROR_INVALID_ARGUMENT,
            "voxel_size is {size:?}; each side must be positive and finite"
        );
        let least = [range[0], range[1], range[2]];
        let along = |axis: usize| -> f64 { ((range[axis + 3] - range[axis]) / size[axis]).into() };
        let cells = [0, 1, 2].map(|axis| R::rounded(along(axis).round()));
        ensure!(
            range.iter().all(|bound| bound.is_finite()) && cells.iter().all(|&n| n >= R::ONE),
            INB_ERROR_INVALID_ARGUMENT,
            "point_range is {range:?}, which gives {cells:?} cells of {size:?}; \
             it must be finite, with at least one cell on each axis"
        );
        ensure!(
            cells.iter().all(|&count| count <= R::of_index(INB_MAX_LENGTH as usize)),
            INB_ERROR_TOO_LARGE,
            "point_range and voxel_size give {cells:?} cells; the limit is {INB_MAX_LENGTH} an axis"
        );
        Ok(Self { least, size, cells })
    }

    fn counts(&self) -> [u32; 3] {
        self.cells.map(|count| count.to_index() as u32)
    }

    #[inline]
    fn cell_of(&self, points: &View<2>, point: usize, call: &Call) -> Option<[u32; 3]> {
        let position = [0, 1, 2].map(|axis| R::read(points, [point, axis]));
        let along = [0, 1, 2].map(|axis| (position[axis] - self.least[axis]) / self.size[axis]);
        // The bounds are whole numbers, so rounding down can wait until after the test.
        if (0..3).all(|axis| (R::ZERO..self.cells[axis]).contains(&along[axis])) {
            return Some([2, 1, 0].map(|axis| along[axis].to_index() as u32));
        }
        call.warn_if(!position.iter().all(|value| value.is_finite()), INB_WARN_NOT_FINITE);
        None
    }
}

impl Grid {
    pub fn new(bounds: Bounds, points: Dtype) -> Result<Self> {
        Ok(if points == Dtype::F64 {
            let wide = GridAxes::new(bounds)?;
            Self { wide, cells: wide.counts(), ..Self::default() }
        } else {
            let narrow = GridAxes::new(bounds)?;
            Self { narrow, cells: narrow.counts(), ..Self::default() }
        })
    }

    /// The number of cells, which may not fit 64 bits.
    pub fn volume(&self) -> u128 {
        self.cells.iter().map(|&count| u128::from(count)).product()
    }

    /// A point's cell as z, y, x, if it is in the grid. Warns of one that is not finite.
    #[inline]
    pub fn cell_of(&self, points: &View<2>, point: usize, call: &Call) -> Option<[u32; 3]> {
        if self.wide.cells[0] == 0.0 {
            self.narrow.cell_of(points, point, call)
        } else {
            self.wide.cell_of(points, point, call)
        }
    }
}
