//! Launches the first three kernels of `kernels/points/neighbors.cu`.

use super::{CORNERS, Lists, Neighbors, Search, buckets_for};
use crate::cuda::kernels::points::candidates::Candidates;
use crate::cuda::kernels::points::neighbors::{Filing, FilingParams, NeighborsParams};
use crate::cuda::{Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::{BoundsTree, GridSpace, SortSpace, blocks_for};
use crate::ops::points::cloud::CloudView;
use crate::tensor::View;

impl Filing {
    pub fn carve(arena: &mut Arena, points: usize) -> Self {
        Self {
            grid: GridSpace::carve(arena),
            sort: SortSpace::carve(arena, CORNERS * points),
            table: Candidates {
                entries: arena.take(CORNERS * points),
                marks: arena.take(CORNERS * points),
                spans: arena.take(buckets_for(points)),
                queries: arena.take(points),
                query_count: arena.take(1),
                tree: BoundsTree::carve(arena, CORNERS * points),
                cells_per_unit: 0.0,
            },
        }
    }

    pub fn launch(
        mut self,
        gpu: &Gpu,
        cloud: CloudView,
        search: Search,
        call: &Call,
    ) -> Result<Candidates> {
        self.table.cells_per_unit = search.cells_per_unit();
        let params = FilingParams { cloud, warnings: call.warnings_view(), filing: self };
        gpu.launch_together(kernels::FILE_CANDIDATES, blocks_for(cloud.size as usize), &params)?;
        Ok(self.table)
    }
}

pub struct Scratch {
    filing: Filing,
    lengths: Array<u32>,
    starts: Array<u64>,
}

impl Scratch {
    pub fn carve(arena: &mut Arena, points: usize) -> Self {
        let filing = Filing::carve(arena, points);
        Self { filing, lengths: arena.take(points), starts: arena.take(points) }
    }
}

pub fn run(mut gpu: Gpu, neighbors: &Neighbors, out: &Lists, call: &Call) -> Result<()> {
    let (search, points) = (neighbors.search, neighbors.cloud.size);
    let (cloud, count) = (neighbors.cloud.view(search.radius), gpu.count(&out.count)?);
    let Scratch { filing, lengths, starts } = gpu.scratch(|arena| Scratch::carve(arena, points))?;
    let mut params = NeighborsParams {
        cloud,
        neighbors: out.neighbors.view(),
        count,
        spans: out.spans.view(),
        grid: filing.grid,
        table: filing.launch(&gpu, cloud, search, call)?,
        lengths,
        starts,
        most: search.most,
    };
    gpu.launch_together(kernels::COUNT_NEIGHBORS, blocks_for(points), &params)?;
    if call.allocator.is_some() {
        let [total, _] = gpu.await_counts()?;
        let [listed] = call.allocate_on(&gpu, [(Some(&out.neighbors), total)])?;
        params.neighbors = View::optional(listed.as_ref());
    }
    gpu.launch_together(kernels::LIST_NEIGHBORS, blocks_for(points), &params)?;
    gpu.finish()
}
