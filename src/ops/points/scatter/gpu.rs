//! Launches `kernels/points/scatter.cu`, and then any reduction.

use super::{Grouping, Voxels};
use crate::cuda::{Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::grid::SortSpace;
use crate::ops::points::segment_reduce::Reduction;
use crate::ops::points::segment_reduce::gpu::Lists;
use crate::ops::points::segments::gpu::Room;
use crate::tensor::View;

fn blocks_for(points: usize) -> usize {
    const POINTS_A_BLOCK: usize = 256;
    points.div_ceil(POINTS_A_BLOCK).clamp(1, Gpu::MAX_BLOCKS)
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scratch {
    lists: Lists,
    sort: SortSpace,
    words: Array<u64>,
    runs: Array<[u32; 2]>,
}

impl Scratch {
    pub fn carve(arena: &mut Arena, room: Room) -> Self {
        Self {
            lists: Lists::carve(arena, room),
            sort: SortSpace::carve(arena, room.positions),
            words: arena.take(room.positions),
            runs: arena.take(blocks_for(room.positions).pow(2)),
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Params {
    coords: View<2>,
    voxel_coords: View<2>,
    point_to_voxel: View<1>,
    voxel_counts: View<1>,
    members: View<1>,
    offsets: View<1>,
    count: View<1>,
    scratch: Scratch,
    aligned: u32,
    width: u32,
}

pub fn run(
    mut gpu: Gpu,
    grouping: &Grouping,
    room: Room,
    reduction: Option<&Reduction>,
    out: &Voxels,
) -> Result<()> {
    let (coords, counts) = (grouping.coords.view(), View::optional(out.counts.as_ref()));
    // The counts would cost the grouping a barrier, so a reduction writes them if there is one.
    let reduction = reduction.filter(|_| room.channels > 0);
    let params = Params {
        coords,
        voxel_coords: View::optional(out.coords.as_ref()),
        point_to_voxel: View::optional(out.point_to_voxel.as_ref()),
        voxel_counts: if reduction.is_some() { View::absent() } else { counts },
        members: View::optional(out.members.as_ref()),
        offsets: View::optional(out.offsets.as_ref()),
        count: gpu.count(&out.count)?,
        scratch: gpu.scratch(|arena| Scratch::carve(arena, room))?,
        aligned: coords.is_aligned(grouping.coords.dtype().size(), 2).into(),
        width: reduction.map_or(1, Reduction::width) as u32,
    };
    gpu.launch_together(kernels::GROUP_POINTS, blocks_for(grouping.points), &params)?;
    if let Some(reduction) = reduction {
        reduction.launch(&gpu, &params.scratch.lists, room, counts)?;
    }
    gpu.finish()
}
