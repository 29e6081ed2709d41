//! Launches the gradient of a sampled map: `sort_samples.cu` and `spread_samples.cu` of `kernels/sampling`.

use super::crews::{blocks_for, chunks_of, kernel_for};
use crate::cuda::kernels::sampling::crews::{BLOCK_CREWS, CREW_LANES};
use crate::cuda::kernels::sampling::levels::LevelTable;
use crate::cuda::kernels::sampling::sample_lists::SampleLists;
use crate::cuda::kernels::sampling::sort_samples::SortSamplesParams;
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
        Self { sorting: SortSamplesParams { lists, grid, sort }, run_sums, samples }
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
        let params = SpreadParams { gradient, map, levels, lists, run_sums: self.run_sums };
        let kernels = [
            k::ADD_RUNS_F32,
            k::ADD_RUNS_F16,
            k::ADD_RUNS_BF16,
            k::ADD_RUNS_LOOSE,
            k::ADD_RUNS_F64,
        ];
        let blocks = (self.samples / RUN_SAMPLES).div_ceil(BLOCK_CREWS) * chunks;
        gpu.launch(kernel_for(kernels, [&gradient, &map]), blocks as u64, &params)?;
        let kernels = [
            k::GATHER_PIXELS_F32,
            k::GATHER_PIXELS_F16,
            k::GATHER_PIXELS_BF16,
            k::GATHER_PIXELS_LOOSE,
            k::GATHER_PIXELS_F64,
        ];
        gpu.launch(
            kernel_for(kernels, [&gradient, &map]),
            blocks_for(gpu, map.shape(), chunks),
            &params,
        )
    }
}
