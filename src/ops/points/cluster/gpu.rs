//! Launches the first kernel of `kernels/points/cluster.cu`.

use super::{CloudView, Cluster, Clusters};
use crate::cuda::{Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::{Buckets, GridSpace, SortSpace, blocks_for};
use crate::tensor::View;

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
pub struct Scratch {
    pub grid: GridSpace,
    pub sort: SortSpace,
    cells: Cells,
    parents: Array<u32>,
    crowded: Crowded,
    root_of: Array<u32>,
    sizes: Array<u32>,
}

impl Scratch {
    pub fn carve(arena: &mut Arena, points: usize) -> Self {
        Self {
            grid: GridSpace::carve(arena),
            sort: SortSpace::carve(arena, points),
            cells: Cells {
                keys: arena.take(points),
                table: arena.take((2 * points).next_power_of_two()),
                leader_of: arena.take(points),
                buckets: Buckets::carve(arena, points, points),
                points: arena.take(points),
                leaders: arena.take(points),
            },
            parents: arena.take(points),
            crowded: Crowded {
                pairs: arena.take(points / 2),
                first_jobs: arena.take(points / 2),
                count: arena.take(1),
                tiles: arena.take(points.div_ceil(32)),
                sheets: arena.take(points.div_ceil(32 * 32)),
            },
            root_of: arena.take(points),
            sizes: arena.take(points),
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params {
    pub cloud: CloudView,
    pub members: View<1>,
    pub offsets: View<1>,
    pub count: View<1>,
    pub warnings: View<1>,
    pub cluster_at: View<1>,
    pub cluster_of: View<1>,
    pub scratch: Scratch,
    pub min_size: u32,
}

impl Params {
    pub fn launch(&self, gpu: &Gpu) -> Result<()> {
        gpu.launch_together(kernels::CLUSTER, blocks_for(self.cloud.xyz.shape()[0]), self)
    }
}

pub fn run(mut gpu: Gpu, cluster: &Cluster, out: &Clusters, call: &Call) -> Result<()> {
    let params = Params {
        cloud: cluster.cloud.view(),
        members: out.members.view(),
        offsets: out.offsets.view(),
        count: gpu.count(&out.count)?,
        warnings: call.warnings_view(),
        cluster_at: View::absent(),
        cluster_of: View::absent(),
        scratch: gpu.scratch(|arena| Scratch::carve(arena, cluster.cloud.size))?,
        min_size: cluster.min_size,
    };
    params.launch(&gpu)?;
    gpu.finish()
}
