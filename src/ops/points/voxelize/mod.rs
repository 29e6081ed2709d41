//! Hard voxelization, of one cloud or a batch.

mod cpu;
mod gpu;

use super::VoxelizeOptions;
use super::voxel_coords::{Bounds, Grid};
use crate::cuda::kernels::points::voxelize_means::PARTS;
use crate::error::{RangeRule, Result};
use crate::ops::{Call, Path, Wanted, workspace_bytes};
use crate::tensor::{INB_MAX_LENGTH, Tensor};

const LENGTH_RULE: RangeRule = RangeRule {
    operator: "voxelize",
    argument: "lengths",
    requirement: "none may be negative, and they must add up to the number of points, or with the \
                  option `padded` to at most that",
};

#[derive(Clone, Copy)]
pub struct Limits {
    points: u32,
    voxels: u32,
}

impl Limits {
    pub fn new(max_points: i32, max_voxels: i32) -> Result<Self> {
        for (name, limit) in [("max_points", max_points), ("max_voxels", max_voxels)] {
            ensure!(
                (1..=INB_MAX_LENGTH).contains(&limit.into()),
                INB_ERROR_INVALID_ARGUMENT,
                "{name} is {limit}; it must be 1 to {INB_MAX_LENGTH}"
            );
        }
        Ok(Self { points: max_points as u32, voxels: max_voxels as u32 })
    }
}

pub struct Voxelize {
    points: Tensor,
    lengths: Option<Tensor>,
    grid: Grid,
    limits: Limits,
    is_padded: bool,
    size: usize,
    columns: usize,
    clouds: usize,
}

pub struct Outputs {
    pub voxels: Option<Tensor>,
    pub coords: Tensor,
    pub counts: Option<Tensor>,
    pub means: Option<Tensor>,
    pub point_to_voxel: Option<Tensor>,
    pub count: Tensor,
}

impl Outputs {
    /// Those that have a row for each voxel.
    fn by_voxel(&self, rows: usize) -> [Wanted<'_>; 4] {
        let Self { voxels, coords, counts, means, .. } = self;
        [voxels.as_ref(), Some(coords), counts.as_ref(), means.as_ref()].map(|like| (like, rows))
    }
}

pub fn voxelize(
    points: Tensor,
    lengths: Option<Tensor>,
    options: VoxelizeOptions,
) -> Result<Voxelize> {
    let limits = Limits::new(options.max_points, options.max_voxels)?;
    let bounds = Bounds { size: options.voxel_size, range: options.point_range };
    let (grid, is_padded) = (Grid::new(bounds, points.dtype())?, options.padded);
    let [size, columns] = points.view::<2>().shape();
    let clouds = lengths.as_ref().map_or(1, |lengths| lengths.shape()[0] as usize);
    Ok(Voxelize { points, lengths, grid, limits, is_padded, size, columns, clouds })
}

impl Voxelize {
    fn capacity(&self) -> i64 {
        self.size.min(self.clouds * self.limits.voxels as usize) as i64
    }

    pub fn capacities(&self) -> [i64; 1] {
        [self.capacity()]
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.points, |arena| gpu::Scratch::carve(arena, self))
    }

    pub fn run(
        &self,
        voxels: Option<Tensor>,
        coords: Tensor,
        counts: Option<Tensor>,
        means: Option<Tensor>,
        point_to_voxel: Option<Tensor>,
        count: Tensor,
        call: &Call,
        path: Path,
    ) -> Result<()> {
        let out = &Outputs { voxels, coords, counts, means, point_to_voxel, count };
        match path {
            Path::Cpu => cpu::run(self, out, call),
            Path::Gpu(gpu) => gpu::run(gpu, self, out, call),
        }
    }
}
