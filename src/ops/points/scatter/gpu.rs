//! Launches `kernels/points/scatter.cu`.

use super::{Scatter, Voxels};
use crate::cuda::{Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::grid::{BLOCK_THREADS, GridSpace, SortSpace, blocks_for};
use crate::ops::points::segments::{Reduce, Segments};
use crate::tensor::View;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scratch {
    grid: GridSpace,
    sort: SortSpace,
    lists: Segments,
    keys: Array<u32>,
}

impl Scratch {
    pub fn carve(arena: &mut Arena, &Scatter { points, channels, .. }: &Scatter) -> Self {
        Self {
            grid: GridSpace::carve(arena),
            sort: SortSpace::carve(arena, points),
            lists: Segments::carve(arena, points, channels),
            keys: arena.take(points),
        }
    }
}

/// The widest access that the rows of a tensor allow.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
enum RowAccess {
    Any,
    Aligned,
    Vector,
}

impl RowAccess {
    fn of(rows: &View<2>) -> Self {
        if rows.is_packed(1) && rows.shape()[1].is_multiple_of(4) && rows.is_aligned(16, 1) {
            Self::Vector
        } else if rows.is_aligned(4, 2) {
            Self::Aligned
        } else {
            Self::Any
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Params {
    features: View<2>,
    coords: View<2>,
    reduced: View<2>,
    voxel_coords: View<2>,
    point_to_voxel: View<1>,
    voxel_counts: View<1>,
    count: View<1>,
    scratch: Scratch,
    reduce: Reduce,
    access: RowAccess,
}

pub fn run(mut gpu: Gpu, scatter: &Scatter, out: &Voxels) -> Result<()> {
    let (features, reduced) = (scatter.features.view(), out.reduced.view());
    let params = Params {
        features,
        coords: scatter.coords.view(),
        reduced,
        voxel_coords: View::optional(out.coords.as_ref()),
        point_to_voxel: View::optional(out.point_to_voxel.as_ref()),
        voxel_counts: View::optional(out.counts.as_ref()),
        count: gpu.count(&out.count)?,
        scratch: gpu.scratch(|arena| Scratch::carve(arena, scatter))?,
        reduce: scatter.reduce,
        access: RowAccess::of(&features).min(RowAccess::of(&reduced)),
    };
    let for_features = (scatter.points * scatter.channels).div_ceil(BLOCK_THREADS);
    gpu.launch_together(kernels::SCATTER, blocks_for(scatter.points).max(for_features), &params)?;
    gpu.finish()
}
