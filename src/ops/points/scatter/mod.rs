//! Grouping points that share a voxel, and combining their features.

mod cpu;
mod gpu;

use super::segment_reduce::Reduction;
use super::segment_reduce::gpu::partial_words;
use super::segments::Reduce;
use super::segments::gpu::Room;
use crate::error::Result;
use crate::ops::{Call, Operands, Path, check_count, workspace_bytes};
use crate::tensor::{Axis, INTEGERS, REALS, Tensor, View};

const MOST_COLUMNS: usize = 4;

pub struct Grouping {
    coords: Tensor,
    points: usize,
}

pub struct Voxels {
    pub coords: Option<Tensor>,
    pub point_to_voxel: Option<Tensor>,
    pub counts: Option<Tensor>,
    pub members: Option<Tensor>,
    pub offsets: Option<Tensor>,
    /// Of voxels, and of members if it has a second entry.
    pub count: Tensor,
}

impl Grouping {
    pub fn new(coords: Tensor) -> Result<Self> {
        Self::with_rows(coords, Axis::Any("N"))
    }

    fn with_rows(coords: Tensor, rows: Axis) -> Result<Self> {
        let [points, _] = coords.check(INTEGERS, [rows, Axis::Between(1, MOST_COLUMNS as i64)])?;
        Ok(Self { coords, points: points as usize })
    }

    /// The most voxels, and the most members.
    pub fn capacity(&self) -> i64 {
        self.points as i64
    }

    fn room(&self) -> Room {
        Room { lists: self.points, positions: self.points, indirect: true, channels: 0, words: 0 }
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.coords, |arena| gpu::Scratch::carve(arena, self.room()))
    }

    pub fn run(&self, voxels: &Voxels, call: &Call) -> Result<()> {
        check_count(&voxels.count, 2)?;
        match self.path(None, None, voxels, call)? {
            Path::Cpu => cpu::run(self, None, voxels),
            Path::Gpu(gpu) => gpu::run(gpu, self, self.room(), None, voxels),
        }
    }

    /// Checks the outputs, with the two further tensors of a scatter.
    fn path(
        &self,
        features: Option<&Tensor>,
        reduced: Option<&Tensor>,
        voxels: &Voxels,
        call: &Call,
    ) -> Result<Path> {
        let Voxels { coords, point_to_voxel, counts, members, offsets, count } = voxels;
        let rows = Axis::Holds(self.capacity());
        if let Some(coords) = coords {
            coords.check(&[self.coords.dtype()], [rows, Axis::Is(self.coords.shape()[1])])?;
        }
        for (indices, length) in [
            (point_to_voxel, Axis::Is(self.points as i64)),
            (counts, rows),
            (members, rows),
            (offsets, Axis::Holds(self.capacity() + 1)),
        ] {
            indices.as_ref().map(|indices| indices.check(INTEGERS, [length])).transpose()?;
        }

        let [a, b, c, d, e] =
            [coords, point_to_voxel, counts, members, offsets].map(Option::as_ref);
        let (inputs, outputs) = (&[features, Some(&self.coords)], &[reduced, a, b, c, d, e]);
        call.path(Operands { inputs, outputs, count: Some(count) })
    }
}

pub struct Scatter {
    features: Tensor,
    grouping: Grouping,
    reduce: Reduce,
    channels: usize,
}

impl Scatter {
    pub fn new(features: Tensor, coords: Tensor, reduce: Reduce) -> Result<Self> {
        let [points, channels] = features.check(REALS, [Axis::Any("N"), Axis::Any("C")])?;
        let grouping = Grouping::with_rows(coords, Axis::Is(points))?;
        Ok(Self { features, grouping, reduce, channels: channels as usize })
    }

    pub fn capacity(&self) -> i64 {
        self.grouping.capacity()
    }

    fn room(&self) -> Room {
        let words = partial_words(self.features.dtype());
        Room { channels: self.channels, words, ..self.grouping.room() }
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.features, |arena| gpu::Scratch::carve(arena, self.room()))
    }

    pub fn run(&self, reduced: &Tensor, voxels: &Voxels, call: &Call) -> Result<()> {
        let shape = [Axis::Holds(self.capacity()), Axis::Is(self.channels as i64)];
        reduced.check(&[self.features.dtype()], shape)?;
        check_count(&voxels.count, 1)?;
        let path = self.grouping.path(Some(&self.features), Some(reduced), voxels, call)?;
        let reduction = Some(&Reduction {
            values: self.features.view(),
            reduced: reduced.view(),
            winners: View::absent(),
            dtype: reduced.dtype(),
            reduce: self.reduce,
        });
        match path {
            Path::Cpu => cpu::run(&self.grouping, reduction, voxels),
            Path::Gpu(gpu) => gpu::run(gpu, &self.grouping, self.room(), reduction, voxels),
        }
    }
}
