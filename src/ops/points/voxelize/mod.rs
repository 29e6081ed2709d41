//! Hard voxelization, of one cloud or a batch.

mod cpu;
mod gpu;

use super::voxel_coords::{Bounds, Grid};
use crate::cuda::kernels::points::voxelize_means::PARTS;
use crate::error::{RangeRule, Result};
use crate::ops::{Call, Operands, Path, Wanted, check_count, workspace_bytes};
use crate::tensor::{Axis, INB_MAX_LENGTH, INTEGERS, REALS, Tensor};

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

impl Voxelize {
    pub fn new(
        points: Tensor,
        lengths: Option<Tensor>,
        bounds: Bounds,
        limits: Limits,
        is_padded: bool,
    ) -> Result<Self> {
        let shape = points.check(REALS, [Axis::Any("N"), Axis::Between(3, INB_MAX_LENGTH)])?;
        let [size, columns] = shape.map(|length| length as usize);
        let clouds = match &lengths {
            Some(lengths) => lengths.check(INTEGERS, [Axis::Any("B")])?[0] as usize,
            None => 1,
        };
        let grid = Grid::new(bounds, points.dtype())?;
        Ok(Self { points, lengths, grid, limits, is_padded, size, columns, clouds })
    }

    pub fn capacity(&self) -> i64 {
        self.size.min(self.clouds * self.limits.voxels as usize) as i64
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.points, |arena| gpu::Scratch::carve(arena, self))
    }

    pub fn run(&self, out: &Outputs, call: &Call) -> Result<()> {
        let Outputs { voxels, coords, counts, means, point_to_voxel, count } = out;
        let (rows, columns) = (call.room(self.capacity()), Axis::Is(self.columns as i64));
        let like_points = &[self.points.dtype()];
        if let Some(voxels) = voxels {
            voxels.check(like_points, [rows, Axis::Is(self.limits.points.into()), columns])?;
        }
        coords.check(INTEGERS, [rows, Axis::Is(if self.lengths.is_some() { 4 } else { 3 })])?;
        if let Some(counts) = counts {
            counts.check(INTEGERS, [rows])?;
        }
        if let Some(means) = means {
            means.check(like_points, [rows, columns])?;
        }
        if let Some(point_to_voxel) = point_to_voxel {
            point_to_voxel.check(INTEGERS, [Axis::Is(self.size as i64)])?;
        }
        check_count(count, 1)?;

        let inputs = &[Some(&self.points), self.lengths.as_ref()];
        let [voxels, counts, means, map] =
            [voxels, counts, means, point_to_voxel].map(Option::as_ref);
        let outputs = &[voxels, Some(coords), counts, means, map];
        match call.path(Operands { inputs, outputs, count: Some(count) })? {
            Path::Cpu => cpu::run(self, out, call),
            Path::Gpu(gpu) => gpu::run(gpu, self, out, call),
        }
    }
}
