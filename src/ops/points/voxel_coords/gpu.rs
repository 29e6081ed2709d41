//! Launches `kernels/points/voxel_coords.cu`.

use super::Grid;
use crate::cuda::kernels::points::voxel_coords::{THREADS, VoxelCoordsParams};
use crate::cuda::{Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::tensor::View;

pub fn run(gpu: Gpu, points: View<2>, grid: Grid, coords: View<2>, call: &Call) -> Result<()> {
    let params = VoxelCoordsParams { points, coords, warnings: call.warnings_view(), grid };
    gpu.launch(kernels::VOXEL_COORDS, points.shape()[0].div_ceil(THREADS) as u64, &params)?;
    gpu.finish()
}
