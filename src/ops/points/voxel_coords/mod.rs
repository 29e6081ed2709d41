//! The cell of each point.

mod cpu;
mod gpu;
mod grid;

use super::VoxelCoordsOptions;
use crate::error::Result;
use crate::ops::{Call, Path};
use crate::tensor::Tensor;
pub use grid::{Bounds, Grid};

pub fn voxel_coords(
    points: Tensor,
    options: VoxelCoordsOptions,
    coords: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    let bounds = Bounds { size: options.voxel_size, range: options.point_range };
    let grid = Grid::new(bounds, points.dtype())?;
    match path {
        Path::Cpu => {
            cpu::run(points.view(), grid, coords.view(), call);
            Ok(())
        }
        Path::Gpu(gpu) => gpu::run(gpu, points.view(), grid, coords.view(), call),
    }
}
