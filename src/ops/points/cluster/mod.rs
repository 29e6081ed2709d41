//! The clusters of a point cloud.

mod bounds;
mod cells;
pub mod cpu;
pub mod gpu;
pub mod graph;
mod reach;
mod search;

use super::ClusterOptions;
use super::cloud::Cloud;
use crate::error::Result;
use crate::ops::{Call, Path, workspace_bytes};
use crate::tensor::{Dtype, Tensor, View};
use graph::{GivenLists, Graph};

pub struct Capacity {
    pub members: i64,
    pub offsets: i64,
}

pub struct Clusters {
    pub members: Tensor,
    pub offsets: Tensor,
    pub count: Tensor,
}

impl Clusters {
    pub fn new(
        members: Tensor,
        offsets: Tensor,
        count: Tensor,
        capacity: Capacity,
    ) -> Result<Self> {
        if capacity.members > i32::MAX.into() {
            offsets.check_dtype(&[Dtype::I64])?;
        }
        Ok(Self { members, offsets, count })
    }

    /// Those of `members` and `offsets`, given the counts.
    fn lengths([clusters, members]: [usize; 2]) -> [usize; 2] {
        [members, clusters + 1]
    }

    /// Writes the lists, on the CPU.
    pub fn write<'a>(
        &self,
        lists: impl Iterator<Item = &'a [u32]> + Clone,
        call: &Call,
    ) -> Result<()> {
        let counts = lists.clone().fold([0; 2], |[n, length], list| [n + 1, length + list.len()]);
        let [members, offsets] = Self::lengths(counts);
        let outputs =
            call.allocate([(Some(&self.members), members), (Some(&self.offsets), offsets)])?;
        let [members, offsets] = outputs.map(|output| View::<1>::optional(output.as_ref()));
        let (mut clusters, mut length) = (0, 0);
        offsets.set_integer([0], 0);
        for list in lists {
            for &point in list {
                members.set_integer([length], point.into());
                length += 1;
            }
            clusters += 1;
            offsets.set_integer([clusters], length as i64);
        }
        let count = self.count.view::<1>();
        count.set([0], clusters as i64);
        count.set([1], length as i64);
        Ok(())
    }
}

pub struct Cluster {
    graph: Graph,
    min_size: u32,
}

pub fn cluster(
    xyz: Tensor,
    labels: Option<Tensor>,
    scenes: Option<Tensor>,
    options: ClusterOptions,
) -> Result<Cluster> {
    let cloud = Cloud::new(xyz, labels, scenes);
    Cluster::new(Graph::by_search(cloud, options.radius, options.max_neighbors)?, options.min_size)
}

pub fn cluster_lists(
    spans: Tensor,
    neighbors: Tensor,
    labels: Option<Tensor>,
    options: ClusterOptions,
) -> Result<Cluster> {
    let cloud = Cloud { xyz: None, labels, scenes: None, size: spans.shape()[0] as usize };
    let lists = GivenLists { spans, neighbors, operator: "cluster_lists" };
    Cluster::new(Graph::by_lists(cloud, lists), options.min_size)
}

impl Cluster {
    fn new(graph: Graph, min_size: i64) -> Result<Self> {
        ensure!(
            min_size >= 0,
            INB_ERROR_INVALID_ARGUMENT,
            "min_size is {min_size}; it cannot be negative"
        );
        Ok(Self { graph, min_size: min_size.clamp(1, u32::MAX.into()) as u32 })
    }

    pub fn capacity(&self) -> Capacity {
        Capacity {
            members: self.graph.cloud.size as i64,
            offsets: self.graph.cloud.size as i64 + 1,
        }
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(self.graph.first_tensor(), |arena| gpu::carve(arena, self))
    }

    pub fn capacities(&self) -> [i64; 2] {
        [self.capacity().members, self.capacity().offsets]
    }

    pub fn run(
        &self,
        members: Tensor,
        offsets: Tensor,
        count: Tensor,
        call: &Call,
        path: Path,
    ) -> Result<()> {
        let out = &Clusters::new(members, offsets, count, self.capacity())?;
        match path {
            Path::Cpu => cpu::run(self, out, call),
            Path::Gpu(gpu) => gpu::run(gpu, self, out, call),
        }
    }
}
