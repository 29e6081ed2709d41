//! Combining the features of points that share a voxel.

mod cpu;
mod gpu;

use super::segments::Reduce;
use crate::error::Result;
use crate::ops::{Call, Operands, Path, check_count, workspace_bytes};
use crate::tensor::{Axis, FLOAT32, INTEGERS, Tensor};

const MOST_COLUMNS: usize = 4;

pub struct Scatter {
    features: Tensor,
    coords: Tensor,
    reduce: Reduce,
    points: usize,
    channels: usize,
}

pub struct Voxels {
    pub reduced: Tensor,
    pub coords: Option<Tensor>,
    pub point_to_voxel: Option<Tensor>,
    pub counts: Option<Tensor>,
    pub count: Tensor,
}

impl Scatter {
    pub fn new(features: Tensor, coords: Tensor, reduce: Reduce) -> Result<Self> {
        let [points, channels] = features.check(FLOAT32, [Axis::Any("N"), Axis::Any("C")])?;
        coords.check(INTEGERS, [Axis::Is(points), Axis::Between(1, MOST_COLUMNS as i64)])?;
        Ok(Self { features, coords, reduce, points: points as usize, channels: channels as usize })
    }

    pub fn capacity(&self) -> i64 {
        self.points as i64
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.features, |arena| gpu::Scratch::carve(arena, self))
    }

    pub fn run(&self, voxels: &Voxels, call: &Call) -> Result<()> {
        let Voxels { reduced, coords, point_to_voxel, counts, count } = voxels;
        let rows = Axis::Holds(self.capacity());
        reduced.check(FLOAT32, [rows, Axis::Is(self.channels as i64)])?;
        if let Some(coords) = coords {
            coords.check(&[self.coords.dtype()], [rows, Axis::Is(self.coords.shape()[1])])?;
        }
        if let Some(point_to_voxel) = point_to_voxel {
            point_to_voxel.check(INTEGERS, [Axis::Is(self.points as i64)])?;
        }
        if let Some(counts) = counts {
            counts.check(INTEGERS, [rows])?;
        }
        check_count(count, 1)?;

        let inputs = &[Some(&self.features), Some(&self.coords)];
        let outputs = &[Some(reduced), coords.as_ref(), point_to_voxel.as_ref(), counts.as_ref()];
        match call.path(Operands { inputs, outputs, count: Some(count) })? {
            Path::Cpu => cpu::run(self, voxels),
            Path::Gpu(gpu) => gpu::run(gpu, self, voxels),
        }
    }
}
