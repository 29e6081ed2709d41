//! Launches `kernels/points/voxelize.cu`. The structs are laid out as in `voxelize_state.cuh`.

use super::{Grid, LENGTH_RULE, Limits, Outputs, PARTS, Voxelize};
use crate::cuda::{Alarm, Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::{GridSpace, SortSpace};
use crate::tensor::{Dtype, Tensor, View};

/// A small cloud waits for its longest probe, so it gets a sparser table, up to this many slots.
const SPARSE_SLOTS: usize = 1 << 18;
const POINTS_A_BLOCK: usize = 256;
const PADDED_ELEMENTS_A_BLOCK: usize = 1 << 14;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scratch {
    grid: GridSpace,
    sort: SortSpace,
    tallies: Array<u64>,
    shares: Array<u64>,
    table: Array<u64>,
    groups: Array<[u32; 4]>,
    tickets: Array<[u32; 2]>,
    seats: Array<[u32; 4]>,
    lists: Array<u32>,
    ordered: Array<u32>,
    kept_lists: Array<[u32; 2]>,
    later_chunks: Array<[u32; 2]>,
    partials: Array<f64>,
    cloud_ends: Array<u32>,
    firsts_before: Array<u32>,
    cloud_starts: Array<[u32; 2]>,
}

impl Scratch {
    pub fn carve(arena: &mut Arena, voxelize: &Voxelize) -> Self {
        let &Voxelize { size, columns, clouds, limits, .. } = voxelize;
        let slots = (size + size / 2).max((4 * size).min(SPARSE_SLOTS)).next_power_of_two();
        let has_long_sums = size.min(limits.points as usize) > PARTS;
        let partials = if has_long_sums { 2 * size.div_ceil(PARTS) * columns } else { 0 };
        Self {
            grid: GridSpace::carve(arena),
            sort: SortSpace::carve(arena, size),
            tallies: arena.take(3),
            shares: arena.take(Gpu::MAX_BLOCKS),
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

#[derive(Clone, Copy)]
#[repr(u32)]
enum RowPiece {
    Element,
    Word,
    Vector,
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

/// Outputs that are allocated once the count is known need two launches.
#[derive(Clone, Copy)]
#[repr(u32)]
enum Launch {
    Whole,
    CountingOnly,
    WritingOnly,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Params {
    voxels: View<3>,
    points: View<2>,
    coords: View<2>,
    means: View<2>,
    lengths: View<1>,
    point_to_voxel: View<1>,
    voxel_counts: View<1>,
    count: View<1>,
    warnings: View<1>,
    bad_lengths: Alarm,
    scratch: Scratch,
    geometry: Grid,
    limits: Limits,
    launch: Launch,
    known_count: u32,
    piece: RowPiece,
    exact_tags: bool,
    plain_points: bool,
    packed_voxels: bool,
    is_padded: bool,
}

impl Params {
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
    let counting = Params {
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
        limits: voxelize.limits,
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
        Params { launch: Launch::WritingOnly, known_count: count as u32, ..counting }
            .with_outputs(outputs.each_ref().map(Option::as_ref), dtype)
    } else {
        Params { launch: Launch::Whole, ..counting }
            .with_outputs(out.by_voxel(0).map(|(output, _)| output), dtype)
    };
    writing.launch(&gpu, voxelize)?;
    gpu.finish()
}
