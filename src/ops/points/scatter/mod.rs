//! Grouping points that share a voxel, and combining their features.

mod cpu;
mod gpu;

use super::segment_reduce::Reduction;
use super::segment_reduce::gpu::partial_words;
use super::segments::Reduce;
use super::segments::gpu::Room;
use crate::cuda::kernels::points::grouping::MOST_COLUMNS;
use crate::error::Result;
use crate::ops::{Call, Operands, Path, Wanted, check_count, workspace_bytes};
use crate::tensor::{Axis, INTEGERS, REALS, Tensor, View};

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

/// What a scatter does beyond the grouping.
#[derive(Clone, Copy)]
struct Combining<'a> {
    scatter: &'a Scatter,
    reduced: &'a Tensor,
}

impl Combining<'_> {
    fn reduction_into(self, reduced: &Tensor) -> Reduction {
        let &Scatter { ref features, reduce, .. } = self.scatter;
        let (values, dtype) = (features.view(), features.dtype());
        Reduction { values, reduced: reduced.view(), winners: View::absent(), dtype, reduce }
    }
}

impl Voxels {
    /// The outputs whose length depends on the data: `reduced`, coordinates, counts, members and
    /// offsets.
    fn wanted<'a>(
        &'a self,
        combining: Option<Combining<'a>>,
        [voxels, members]: [usize; 2],
    ) -> [Wanted<'a>; 5] {
        [
            (combining.map(|combining| combining.reduced), voxels),
            (self.coords.as_ref(), voxels),
            (self.counts.as_ref(), voxels),
            (self.members.as_ref(), members),
            (self.offsets.as_ref(), voxels + 1),
        ]
    }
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
        workspace_bytes(&self.coords, |arena| gpu::carve(arena, self, None))
    }

    pub fn run(&self, voxels: &Voxels, call: &Call) -> Result<()> {
        check_count(&voxels.count, 2)?;
        self.run_with(None, voxels, call)
    }

    fn run_with(&self, combining: Option<Combining>, voxels: &Voxels, call: &Call) -> Result<()> {
        let Voxels { coords, point_to_voxel, counts, members, offsets, count } = voxels;
        let rows = call.room(self.capacity());
        if let Some(coords) = coords {
            coords.check(&[self.coords.dtype()], [rows, Axis::Is(self.coords.shape()[1])])?;
        }
        for (indices, length) in [
            (point_to_voxel, Axis::Is(self.points as i64)),
            (counts, rows),
            (members, rows),
            (offsets, call.room(self.capacity() + 1)),
        ] {
            indices.as_ref().map(|indices| indices.check(INTEGERS, [length])).transpose()?;
        }

        let [a, b, c, d, e] =
            [coords, point_to_voxel, counts, members, offsets].map(Option::as_ref);
        let (features, reduced) = combining.map(|it| (&it.scatter.features, it.reduced)).unzip();
        let (inputs, outputs) = (&[features, Some(&self.coords)], &[reduced, a, b, c, d, e]);
        match call.path(Operands { inputs, outputs, count: Some(count) })? {
            Path::Cpu => cpu::run(self, combining, voxels, call),
            Path::Gpu(gpu) => gpu::run(gpu, self, combining, voxels, call),
        }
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
        workspace_bytes(&self.features, |arena| gpu::carve(arena, &self.grouping, Some(self)))
    }

    pub fn run(&self, reduced: &Tensor, voxels: &Voxels, call: &Call) -> Result<()> {
        let shape = [call.room(self.capacity()), Axis::Is(self.channels as i64)];
        reduced.check(&[self.features.dtype()], shape)?;
        check_count(&voxels.count, 1)?;
        self.grouping.run_with(Some(Combining { scatter: self, reduced }), voxels, call)
    }
}
