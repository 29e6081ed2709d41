//! The cell of each point.

mod cpu;
mod gpu;

use crate::error::Result;
use crate::ops::{Call, INB_WARN_NOT_FINITE, Operands, Path};
use crate::tensor::{Axis, FLOAT32, INB_MAX_LENGTH, INTEGERS, Tensor, View};

/// Each field is along x, y and z.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Grid {
    least: [f32; 3],
    size: [f32; 3],
    cells: [f32; 3],
}

impl Grid {
    pub fn new(size: [f32; 3], range: [f32; 6]) -> Result<Self> {
        ensure!(
            size.iter().all(|&side| side > 0.0 && side.is_finite()),
            INB_ERROR_INVALID_ARGUMENT,
            "voxel_size is {size:?}; each side must be positive and finite"
        );
        let least = [range[0], range[1], range[2]];
        let cells = [0, 1, 2].map(|axis| ((range[axis + 3] - range[axis]) / size[axis]).round());
        ensure!(
            range.iter().all(|bound| bound.is_finite()) && cells.iter().all(|&count| count >= 1.0),
            INB_ERROR_INVALID_ARGUMENT,
            "point_range is {range:?}, which gives {cells:?} cells of {size:?}; \
             it must be finite, with at least one cell on each axis"
        );
        ensure!(
            cells.iter().all(|&count| count <= INB_MAX_LENGTH as f32),
            INB_ERROR_TOO_LARGE,
            "point_range and voxel_size give {cells:?} cells; the limit is {INB_MAX_LENGTH} an axis"
        );
        Ok(Self { least, size, cells })
    }

    /// The number of cells, which may not fit 64 bits.
    pub fn volume(&self) -> u128 {
        self.cells.iter().map(|&count| count as u128).product()
    }

    /// A point's cell as z, y, x, if it is in the grid. Warns of one that is not finite.
    #[inline]
    pub fn cell_of(&self, points: &View<2>, point: usize, call: &Call) -> Option<[u32; 3]> {
        let position = [0, 1, 2].map(|axis| points.get_f32([point, axis]));
        let along = [0, 1, 2].map(|axis| (position[axis] - self.least[axis]) / self.size[axis]);
        // The bounds are whole numbers, so rounding down can wait until after the test.
        if (0..3).all(|axis| (0.0..self.cells[axis]).contains(&along[axis])) {
            return Some([2, 1, 0].map(|axis| along[axis] as u32));
        }
        call.warn_if(!position.iter().all(|value| value.is_finite()), INB_WARN_NOT_FINITE);
        None
    }
}

pub fn run(points: &Tensor, grid: Grid, coords: &Tensor, call: &Call) -> Result<()> {
    let [size, _] = points.check(FLOAT32, [Axis::Any("N"), Axis::Between(3, INB_MAX_LENGTH)])?;
    coords.check(INTEGERS, [Axis::Is(size), Axis::Is(3)])?;
    match call.path(Operands { inputs: &[Some(points)], outputs: &[Some(coords)], count: None })? {
        Path::Cpu => {
            cpu::run(points.view(), grid, coords.view(), call);
            Ok(())
        }
        Path::Gpu(gpu) => gpu::run(gpu, points.view(), grid, coords.view(), call),
    }
}
