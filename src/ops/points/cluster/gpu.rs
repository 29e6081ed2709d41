//! Launches the first kernel of `kernels/points/cluster.cu`.

use super::graph::{Edges, Graph};
use super::{Capacity, Cluster, Clusters, reach};
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::points::cluster::{ClusterOutputs, ClusterParams, ClusterScratch};
use crate::cuda::kernels::points::{cells::Cells, forest::Forest, links::Crowded};
use crate::cuda::{Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::{Buckets, GridSpace, SortSpace, blocks_for};
use crate::tensor::{Tensor, View};

#[derive(Clone, Copy)]
pub struct Scratch {
    own: ClusterScratch,
    reach: reach::Scratch,
}

impl Scratch {
    pub fn carve(arena: &mut Arena, graph: &Graph) -> Self {
        let points = graph.cloud.size;
        let in_cells = if matches!(graph.edges, Edges::Within(_)) { points } else { 0 };
        let own = ClusterScratch {
            grid: GridSpace::carve(arena),
            sort: SortSpace::carve(arena, points),
            cells: Cells {
                keys: arena.take(in_cells),
                table: arena.take((2 * in_cells).next_power_of_two()),
                leader_of: arena.take(in_cells),
                buckets: Buckets::carve(arena, in_cells, in_cells),
                points: arena.take(in_cells),
                leaders: arena.take(in_cells),
            },
            forest: Forest { parents: arena.take(in_cells) },
            crowded: Crowded {
                pairs: arena.take(in_cells / 2),
                first_jobs: arena.take(in_cells / 2),
                count: arena.take(1),
                tiles: arena.take(in_cells.div_ceil(LANES)),
                sheets: arena.take(in_cells.div_ceil(LANES * LANES)),
            },
            root_of: arena.take(points),
            sizes: arena.take(points),
        };
        Self { own, reach: reach::Scratch::carve(arena, graph, own.root_of, own.sizes) }
    }

    /// What a later kernel can use again.
    pub fn spare(&self) -> (GridSpace, SortSpace) {
        (self.own.grid, self.own.sort)
    }

    pub fn launch(
        self,
        gpu: &mut Gpu,
        graph: &Graph,
        min_size: u32,
        outputs: ClusterOutputs,
        call: &Call,
    ) -> Result<()> {
        let has_roots = self.reach.launch(gpu, graph, self.own.grid, call)?.into();
        let params = ClusterParams {
            cloud: graph.view(),
            out: outputs,
            scratch: self.own,
            min_size,
            has_roots,
        };
        gpu.launch_together(kernels::CLUSTER, blocks_for(graph.cloud.size), &params)
    }
}

/// Room for the members and the offsets until their lengths are known.
pub struct Staging([(Array<u64>, usize); 2]);

impl Staging {
    pub fn carve(arena: &mut Arena, Capacity { members, offsets }: Capacity) -> Self {
        Self([members as usize, offsets as usize].map(|rows| (arena.take(rows), rows)))
    }

    /// Calls `launch` with the members and the offsets to write, and ends the call.
    pub fn run(
        self,
        mut gpu: Gpu,
        out: &Clusters,
        call: &Call,
        launch: impl FnOnce(&mut Gpu, [View<1>; 2]) -> Result<()>,
    ) -> Result<()> {
        let stage = |output: &Tensor, (space, rows)| call.staged(output, space, rows);
        let (members, offsets) = (stage(&out.members, self.0[0])?, stage(&out.offsets, self.0[1])?);
        launch(&mut gpu, [members.view(), offsets.view()])?;
        call.deliver(gpu, [Some(&members), Some(&offsets)], Clusters::lengths)
    }
}

pub fn carve(arena: &mut Arena, cluster: &Cluster) -> (Staging, Scratch) {
    (Staging::carve(arena, cluster.capacity()), Scratch::carve(arena, &cluster.graph))
}

pub fn run(mut gpu: Gpu, cluster: &Cluster, out: &Clusters, call: &Call) -> Result<()> {
    let (count, warnings) = (gpu.count(&out.count)?, call.warnings_view());
    let (staging, scratch) = gpu.scratch(|arena| carve(arena, cluster))?;
    staging.run(gpu, out, call, |gpu, [members, offsets]| {
        let (cluster_at, cluster_of) = (View::absent(), View::absent());
        let outputs = ClusterOutputs { members, offsets, count, warnings, cluster_at, cluster_of };
        scratch.launch(gpu, &cluster.graph, cluster.min_size, outputs, call)
    })
}
