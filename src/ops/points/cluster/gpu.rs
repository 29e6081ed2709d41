//! Launches the first kernel of `kernels/points/cluster.cu`.

use super::graph::{Edges, Graph};
use super::{Capacity, Cluster, Clusters, reach};
use crate::cuda::{Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::{Buckets, GridSpace, SortSpace, blocks_for};
use crate::ops::points::cloud::CloudView;
use crate::tensor::{Tensor, View};

#[derive(Clone, Copy)]
#[repr(C)]
struct Cells {
    keys: Array<[u32; 8]>,
    table: Array<u32>,
    leader_of: Array<u32>,
    buckets: Buckets,
    points: Array<[f32; 4]>,
    leaders: Array<u32>,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Crowded {
    pairs: Array<[u32; 2]>,
    first_jobs: Array<u32>,
    count: Array<u32>,
    tiles: Array<[f32; 8]>,
    sheets: Array<[f32; 8]>,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct KernelScratch {
    grid: GridSpace,
    sort: SortSpace,
    cells: Cells,
    parents: Array<u32>,
    crowded: Crowded,
    root_of: Array<u32>,
    sizes: Array<u32>,
}

#[derive(Clone, Copy)]
pub struct Scratch {
    own: KernelScratch,
    reach: reach::Scratch,
}

/// Where the clusters go. The last two are for aggregation, and otherwise absent.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Outputs {
    pub members: View<1>,
    pub offsets: View<1>,
    pub count: View<1>,
    pub warnings: View<1>,
    pub cluster_at: View<1>,
    pub cluster_of: View<1>,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Params {
    cloud: CloudView,
    outputs: Outputs,
    scratch: KernelScratch,
    min_size: u32,
    has_roots: u32,
}

impl Scratch {
    pub fn carve(arena: &mut Arena, graph: &Graph) -> Self {
        let points = graph.cloud.size;
        let in_cells = if matches!(graph.edges, Edges::Within(_)) { points } else { 0 };
        let own = KernelScratch {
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
            parents: arena.take(in_cells),
            crowded: Crowded {
                pairs: arena.take(in_cells / 2),
                first_jobs: arena.take(in_cells / 2),
                count: arena.take(1),
                tiles: arena.take(in_cells.div_ceil(32)),
                sheets: arena.take(in_cells.div_ceil(32 * 32)),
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
        outputs: Outputs,
        call: &Call,
    ) -> Result<()> {
        let has_roots = self.reach.launch(gpu, graph, self.own.grid, call)?.into();
        let params =
            Params { cloud: graph.view(), outputs, scratch: self.own, min_size, has_roots };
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
        let outputs = Outputs { members, offsets, count, warnings, cluster_at, cluster_of };
        scratch.launch(gpu, &cluster.graph, cluster.min_size, outputs, call)
    })
}
