//! Launches the gradient of a sampled map: `sort_samples.cu` and `spread_samples.cu` of `kernels/sampling`.

use super::crews::{Kind, chunks_of, kind_of, tasks_of};
use crate::cuda::kernels::common::sort::DIGITS;
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::sampling::crews::{BLOCK_CREWS, CREW_LANES, CrewTasks, LANE_CHANNELS};
use crate::cuda::kernels::sampling::levels::LevelTable;
use crate::cuda::kernels::sampling::sample_lists::SampleLists;
use crate::cuda::kernels::sampling::sort_samples::{LEAST_TILED_PLANE, SortSamplesParams};
use crate::cuda::kernels::sampling::spread_samples::{RUN_SAMPLES, SpreadParams};
use crate::cuda::{Arena, Array, Gpu, kernels as k};
use crate::error::Result;
use crate::ops::grid::{self, GridSpace, SortSpace};
use crate::tensor::{Dtype, View};

#[derive(Clone, Copy)]
pub struct Spreading {
    sorting: SortSamplesParams,
    run_sums: Array<k::vectors::uint4>,
    samples: usize,
}

impl Spreading {
    /// For a map of [images, pixels, groups, channels].
    pub fn carve(arena: &mut Arena, samples: usize, map: [usize; 4], dtype: Dtype) -> Self {
        let [images, pixels, groups, channels] = map;
        // A note, and a lane's sums, each take one piece for f32 and two for f64.
        let pieces = if dtype == Dtype::F64 { 2 } else { 1 };
        let lists = SampleLists {
            notes: arena.take(samples * pieces),
            list_of: arena.take(samples),
            sorted: arena.take(samples),
            spans: arena.take(images * groups * (pixels + 1)),
            plane_lists: pixels as u32 + 1,
        };
        let (grid, sort) = (GridSpace::carve(arena), SortSpace::carve(arena, samples));
        let run_sums =
            arena.take(samples / RUN_SAMPLES * 4 * chunks_of(channels) * CREW_LANES * pieces);
        let tile_counts = arena.take(samples / LEAST_TILED_PLANE * DIGITS);
        Self { sorting: SortSamplesParams { lists, grid, sort, tile_counts }, run_sums, samples }
    }

    /// The same scratch, for fewer samples on fewer images and groups.
    pub fn first(mut self, samples: usize, planes: usize) -> Self {
        let lists = &mut self.sorting.lists;
        (lists.list_of, lists.sorted) = (lists.list_of.first(samples), lists.sorted.first(samples));
        lists.spans = lists.spans.first(planes * lists.plane_lists as usize);
        Self { samples, ..self }
    }

    /// Where the operator's own kernel notes its samples.
    pub fn lists(&self) -> SampleLists {
        self.sorting.lists
    }

    pub fn launch(
        &self,
        gpu: &Gpu,
        gradient: View<4>,
        map: View<4>,
        levels: LevelTable,
    ) -> Result<()> {
        let (lists, chunks) = (self.lists(), chunks_of(map.shape()[3]));
        let items = self.samples.max(lists.spans.bytes().len() / grid::BLOCK_THREADS);
        gpu.launch_together(k::SORT_SAMPLES, grid::blocks_for(items), &self.sorting)?;
        let (kind, warp_chunks) = (kind_of([&gradient, &map]), chunks.div_ceil(LANES / CREW_LANES));
        // A warp must fill three quarters of its lanes.
        let is_wide = kind < Kind::Loose
            && 4 * map.shape()[3] >= 3 * warp_chunks * LANES * LANE_CHANNELS
            && i32::try_from(tasks_of(map.shape(), warp_chunks, LANES)).is_ok();
        let pixels = match is_wide {
            true => CrewTasks::new(map.shape(), warp_chunks, LANES),
            false => CrewTasks::new(map.shape(), chunks, CREW_LANES),
        };
        let params = SpreadParams { gradient, map, levels, lists, pixels, run_sums: self.run_sums };
        let kernels = [
            k::ADD_RUNS_F32,
            k::ADD_RUNS_F16,
            k::ADD_RUNS_BF16,
            k::ADD_RUNS_LOOSE,
            k::ADD_RUNS_F64,
        ];
        let blocks = (self.samples / RUN_SAMPLES).div_ceil(BLOCK_CREWS) * chunks;
        gpu.launch(kernels[kind as usize], blocks as u64, &params)?;
        let kernels = [
            k::GATHER_PIXELS_F32,
            k::GATHER_PIXELS_F16,
            k::GATHER_PIXELS_BF16,
            k::GATHER_PIXELS_LOOSE,
            k::GATHER_PIXELS_F64,
        ];
        let wide =
            [k::GATHER_WIDE_PIXELS_F32, k::GATHER_WIDE_PIXELS_F16, k::GATHER_WIDE_PIXELS_BF16];
        let kernel = if is_wide { wide[kind as usize] } else { kernels[kind as usize] };
        gpu.launch(kernel, pixels.blocks_for(gpu), &params)
    }
}
