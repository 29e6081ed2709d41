//! Grouping points that share a voxel, and combining their features.

mod cpu;
mod gpu;

use super::ScatterOptions;
use super::segment_reduce::gpu::partial_words;
use super::segment_reduce::{self, Reduction, Upstream};
use super::segments::Reduce;
use super::segments::gpu::Room;
use crate::cuda::kernels::points::grouping::MOST_COLUMNS;
use crate::error::Result;
use crate::ops::{Call, Path, Wanted, workspace_bytes};
use crate::tensor::{Tensor, View};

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

pub fn group_points(coords: Tensor) -> Result<Grouping> {
    Ok(Grouping { points: coords.shape()[0] as usize, coords })
}

impl Grouping {
    /// The most voxels or members, and the most offsets.
    pub fn capacities(&self) -> [i64; 2] {
        [self.points as i64, self.points as i64 + 1]
    }

    fn room(&self) -> Room {
        Room { lists: self.points, positions: self.points, indirect: true, channels: 0, words: 0 }
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.coords, |arena| gpu::carve(arena, self, None))
    }

    pub fn run(
        &self,
        coords: Option<Tensor>,
        point_to_voxel: Option<Tensor>,
        counts: Option<Tensor>,
        members: Option<Tensor>,
        offsets: Option<Tensor>,
        count: Tensor,
        call: &Call,
        path: Path,
    ) -> Result<()> {
        let voxels = Voxels { coords, point_to_voxel, counts, members, offsets, count };
        self.run_with(None, &voxels, call, path)
    }

    fn run_with(
        &self,
        combining: Option<Combining>,
        voxels: &Voxels,
        call: &Call,
        path: Path,
    ) -> Result<()> {
        match path {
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

pub fn scatter(features: Tensor, coords: Tensor, options: ScatterOptions) -> Result<Scatter> {
    let channels = features.shape()[1] as usize;
    Ok(Scatter { features, grouping: group_points(coords)?, reduce: options.reduce, channels })
}

impl Scatter {
    pub fn capacities(&self) -> [i64; 1] {
        [self.grouping.points as i64]
    }

    fn room(&self) -> Room {
        let words = partial_words(self.features.dtype());
        Room { channels: self.channels, words, ..self.grouping.room() }
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.features, |arena| gpu::carve(arena, &self.grouping, Some(self)))
    }

    pub fn run(
        &self,
        reduced: Tensor,
        coords: Option<Tensor>,
        point_to_voxel: Option<Tensor>,
        counts: Option<Tensor>,
        count: Tensor,
        call: &Call,
        path: Path,
    ) -> Result<()> {
        let voxels = Voxels { coords, point_to_voxel, counts, members: None, offsets: None, count };
        let combining = Combining { scatter: self, reduced: &reduced };
        self.grouping.run_with(Some(combining), &voxels, call, path)
    }
}

pub fn scatter_backward(
    grad_reduced: Tensor,
    point_to_voxel: Tensor,
    voxel_counts: Option<Tensor>,
    winners: Option<Tensor>,
    options: ScatterOptions,
    grad_features: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    let upstream = &Upstream::new(grad_reduced, winners, options.reduce)?;
    ensure!(
        voxel_counts.is_some() || options.reduce != Reduce::Mean,
        INB_ERROR_NULL_POINTER,
        "voxel_counts is null; the gradient of a mean requires it"
    );
    let (voxels, sizes) = (point_to_voxel.view(), View::optional(voxel_counts.as_ref()));
    let out = grad_features.view();
    match path {
        Path::Cpu => segment_reduce::cpu::spread_by_map(upstream, voxels, sizes, &out, call),
        Path::Gpu(gpu) => {
            segment_reduce::gpu::spread_by_map(gpu, upstream, voxels, sizes, out, call)
        }
    }
}
