//! Launches `kernels/points/scatter.cu`, and then any reduction.

use super::{Combining, Grouping, Scatter, Voxels};
use crate::cuda::kernels::common::grid::MOST_BLOCKS;
use crate::cuda::kernels::points::grouping::{GroupParams, GroupScratch};
use crate::cuda::kernels::points::segments::ListSpace;
use crate::cuda::{Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::grid::SortSpace;
use crate::ops::points::segments::gpu::Room;
use crate::ops::{Call, Delivery};
use crate::tensor::{Tensor, View};

fn blocks_for(points: usize) -> usize {
    const POINTS_A_BLOCK: usize = 256;
    points.div_ceil(POINTS_A_BLOCK).clamp(1, MOST_BLOCKS)
}

impl GroupScratch {
    fn carve(arena: &mut Arena, room: Room) -> Self {
        Self {
            list_space: ListSpace::carve(arena, room),
            sort: SortSpace::carve(arena, room.positions),
            words: arena.take(room.positions),
            runs: arena.take(blocks_for(room.positions).pow(2)),
        }
    }
}

/// Room to stage the coordinates, counts, members and offsets, and the kernel's scratch.
pub fn carve(
    arena: &mut Arena,
    grouping: &Grouping,
    scatter: Option<&Scatter>,
) -> ([Array<u64>; 4], GroupScratch) {
    let (Grouping { coords, points }, room) =
        (grouping, scatter.map_or(grouping.room(), Scatter::room));
    let coord_bytes = points * coords.shape()[1] as usize * coords.dtype().size();
    let counts = if room.channels == 0 { *points } else { 0 };
    let lists = if scatter.is_none() { points + 1 } else { 0 };
    let staging = [coord_bytes.div_ceil(size_of::<u64>()), counts, lists, lists];
    (staging.map(|words| arena.take(words)), GroupScratch::carve(arena, room))
}

pub fn run(
    mut gpu: Gpu,
    grouping: &Grouping,
    combining: Option<Combining>,
    out: &Voxels,
    call: &Call,
) -> Result<()> {
    let (coords, points) = (grouping.coords.view(), grouping.points);
    let count = gpu.count(&out.count)?;
    let (staging, scratch) =
        gpu.scratch(|arena| carve(arena, grouping, combining.map(|it| it.scatter)))?;
    // The counts would cost the grouping a barrier, so a reduction writes them if there is one.
    let reducing = combining.filter(|it| it.scatter.channels > 0);
    let stage = |k: usize, output: Option<&Tensor>, rows: usize| {
        output.map(|output| call.staged(output, staging[k], rows)).transpose()
    };
    let staged = [
        stage(0, out.coords.as_ref(), points)?,
        stage(1, out.counts.as_ref().filter(|_| reducing.is_none()), points)?,
        stage(2, out.members.as_ref(), points)?,
        stage(3, out.offsets.as_ref(), points + 1)?,
    ];
    let staged @ [voxel_coords, counts, members, offsets] = staged.each_ref().map(Option::as_ref);
    // A new output is packed and aligned, so then the features alone decide the width.
    let width = reducing.map_or(1, |it| {
        let like = if call.allocator.is_some() { &it.scatter.features } else { it.reduced };
        it.reduction_into(like).width()
    });
    let params = GroupParams {
        coords,
        voxel_coords: View::optional(voxel_coords),
        point_to_voxel: View::optional(out.point_to_voxel.as_ref()),
        voxel_counts: View::optional(counts),
        members: View::optional(members),
        offsets: View::optional(offsets),
        count,
        scratch,
        aligned: coords.is_aligned(grouping.coords.dtype().size(), 2).into(),
        width: width as u32,
    };
    gpu.launch_together(kernels::GROUP_POINTS, blocks_for(points), &params)?;

    let (totals, outputs, delivery) = if call.allocator.is_some() {
        let totals = gpu.await_counts()?;
        let outputs = call.allocate_on(&gpu, out.wanted(combining, totals))?;
        let delivery = Delivery::new(&staged, &outputs[1..]);
        (totals, outputs, delivery)
    } else {
        ([points; 2], call.allocate(out.wanted(combining, [points; 2]))?, Delivery::default())
    };
    match (reducing, outputs) {
        (Some(it), [Some(reduced), _, counts, ..]) => {
            let (reduction, counts) =
                (it.reduction_into(&reduced), View::optional(counts.as_ref()));
            if totals[0] > 0 {
                assert_eq!(reduction.width(), width);
                reduction.launch(&gpu, &scratch.list_space, it.scatter.room(), counts, delivery)?;
            }
        }
        _ => delivery.launch(&gpu)?,
    }
    gpu.finish()
}
