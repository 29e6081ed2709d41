//! Launches `kernels/points/voxelize.cu`.

use super::{LENGTH_RULE, Outputs, PARTS, Voxelize};
use crate::cuda::kernels::common::grid::MOST_BLOCKS;
pub use crate::cuda::kernels::points::voxelize_state::VoxelizeScratch as Scratch;
use crate::cuda::kernels::points::voxelize_state::{Launch, RowPiece, Tally, VoxelizeParams};
use crate::cuda::{Arena, Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::{GridSpace, SortSpace};
use crate::tensor::{Dtype, Tensor, View};

/// A small cloud waits for its longest probe, so it gets a sparser table, up to this many slots.
const SPARSE_SLOTS: usize = 1 << 18;
const POINTS_A_BLOCK: usize = 256;
const PADDED_ELEMENTS_A_BLOCK: usize = 1 << 14;

impl Scratch {
    pub fn carve(arena: &mut Arena, voxelize: &Voxelize) -> Self {
        let &Voxelize { size, columns, clouds, limits, .. } = voxelize;
        let slots = (size + size / 2).max((4 * size).min(SPARSE_SLOTS)).next_power_of_two();
        let has_long_sums = size.min(limits.points as usize) > PARTS;
        let partials = if has_long_sums { 2 * size.div_ceil(PARTS) * columns } else { 0 };
        Self {
            grid: GridSpace::carve(arena),
            sort: SortSpace::carve(arena, size),
            tallies: arena.take(Tally::Tallies as usize),
            shares: arena.take(MOST_BLOCKS),
            table: arena.take(slots),
            groups: arena.take(size),
            tickets: arena.take(size),
            seats: arena.take(size),
            lists: arena.take(size),
            ordered: arena.take(size),
            kept_lists: arena.take(voxelize.capacity() as usize),
            later_chunks: arena.take(size.div_ceil(PARTS)),
            partials: arena.take(partials),
            cloud_ends: arena.take(clouds),
            firsts_before: arena.take(if voxelize.lengths.is_some() { size } else { 0 }),
            cloud_starts: arena.take(clouds + 1),
        }
    }
}

impl RowPiece {
    fn of(points: &View<2>, voxels: &View<3>, item_size: usize) -> Self {
        let packed = points.is_packed(1) && voxels.is_packed(1);
        let whole_vectors = packed && (points.shape()[1] * item_size).is_multiple_of(16);
        if whole_vectors && points.is_aligned(16, 1) && voxels.is_aligned(16, 2) {
            Self::Vector
        } else if item_size == 4 && points.is_aligned(4, 2) && voxels.is_aligned(4, 3) {
            Self::Word
        } else {
            Self::Element
        }
    }
}

impl VoxelizeParams {
    fn with_outputs(
        self,
        [voxels, coords, counts, means]: [Option<&Tensor>; 4],
        dtype: Dtype,
    ) -> Self {
        let voxels = View::optional(voxels);
        Self {
            voxels,
            coords: View::optional(coords),
            voxel_counts: View::optional(counts),
            means: View::optional(means),
            piece: RowPiece::of(&self.points, &voxels, dtype.size()),
            packed_voxels: voxels.is_packed(3) && voxels.is_aligned(16, 0),
            ..self
        }
    }

    fn launch(&self, gpu: &Gpu, voxelize: &Voxelize) -> Result<()> {
        let is_wide = voxelize.points.dtype() == Dtype::F64;
        let kernel = if is_wide { kernels::VOXELIZE_F64 } else { kernels::VOXELIZE };
        let padded: usize = self.voxels.shape().iter().product();
        let for_points = voxelize.size.max(voxelize.clouds).div_ceil(POINTS_A_BLOCK);
        gpu.launch_together(kernel, for_points.max(padded / PADDED_ELEMENTS_A_BLOCK), self)
    }
}

pub fn run(mut gpu: Gpu, voxelize: &Voxelize, out: &Outputs, call: &Call) -> Result<()> {
    let (points, dtype) = (voxelize.points.view(), voxelize.points.dtype());
    let counting = VoxelizeParams {
        voxels: View::optional(None),
        points,
        coords: View::optional(None),
        means: View::optional(None),
        lengths: View::optional(voxelize.lengths.as_ref()),
        point_to_voxel: View::optional(out.point_to_voxel.as_ref()),
        voxel_counts: View::optional(None),
        count: gpu.count(&out.count)?,
        warnings: call.warnings_view(),
        bad_lengths: call.alarm_if(voxelize.lengths.is_some(), &mut gpu, LENGTH_RULE)?,
        scratch: gpu.scratch(|arena| Scratch::carve(arena, voxelize))?,
        geometry: voxelize.grid,
        max_points: voxelize.limits.points,
        max_voxels: voxelize.limits.voxels,
        launch: Launch::CountingOnly,
        known_count: 0,
        piece: RowPiece::Element,
        exact_tags: voxelize.grid.volume() * voxelize.clouds as u128 <= 1 << 32,
        plain_points: dtype == Dtype::F32 && points.is_aligned(4, 2),
        packed_voxels: false,
        is_padded: voxelize.is_padded,
    };
    let writing = if call.allocator.is_some() {
        counting.launch(&gpu, voxelize)?;
        let [count, _] = gpu.await_counts()?;
        let outputs = call.allocate_on(&gpu, out.by_voxel(count))?;
        VoxelizeParams { launch: Launch::WritingOnly, known_count: count as u32, ..counting }
            .with_outputs(outputs.each_ref().map(Option::as_ref), dtype)
    } else {
        VoxelizeParams { launch: Launch::Whole, ..counting }
            .with_outputs(out.by_voxel(0).map(|(output, _)| output), dtype)
    };
    writing.launch(&gpu, voxelize)?;
    gpu.finish()
}
