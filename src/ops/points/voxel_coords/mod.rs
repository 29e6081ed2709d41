//! The cell of each point.

mod cpu;
mod gpu;
mod grid;

use crate::error::Result;
use crate::ops::{Call, Operands, Path};
use crate::tensor::{Axis, INB_MAX_LENGTH, INTEGERS, REALS, Tensor};
pub use grid::{Bounds, Grid};

pub fn run(points: &Tensor, bounds: Bounds, coords: &Tensor, call: &Call) -> Result<()> {
    let [size, _] = points.check(REALS, [Axis::Any("N"), Axis::Between(3, INB_MAX_LENGTH)])?;
    let grid = Grid::new(bounds, points.dtype())?;
    coords.check(INTEGERS, [Axis::Is(size), Axis::Is(3)])?;
    match call.path(Operands { inputs: &[Some(points)], outputs: &[Some(coords)], count: None })? {
        Path::Cpu => {
            cpu::run(points.view(), grid, coords.view(), call);
            Ok(())
        }
        Path::Gpu(gpu) => gpu::run(gpu, points.view(), grid, coords.view(), call),
    }
}
