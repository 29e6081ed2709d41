//! HAIS's hierarchical aggregation: small clusters join the nearest large one of their class.

mod cpu;
mod gpu;

use super::AggregateOptions;
use super::cloud::Cloud;
use super::cluster::graph::{Edges, GivenLists, Graph};
use super::cluster::{Capacity, Clusters};
pub use crate::cuda::kernels::points::aggregate::Joining;
use crate::error::{RangeRule, Result};
use crate::ops::{Call, Path, workspace_bytes};
use crate::tensor::Tensor;

pub struct Aggregate {
    joining: Joining,
    ignore_index: Option<i64>,
    graph: Graph,
    class_sizes: Tensor,
    class_radii: Tensor,
    classes: usize,
}

pub fn aggregate(
    xyz: Tensor,
    labels: Tensor,
    scenes: Option<Tensor>,
    class_sizes: Tensor,
    class_radii: Tensor,
    options: AggregateOptions,
) -> Result<Aggregate> {
    let cloud = Cloud::new(xyz, Some(labels), scenes);
    let graph = Graph::by_search(cloud, options.radius, options.max_neighbors)?;
    Ok(Aggregate::new(graph, class_sizes, class_radii, options))
}

pub fn aggregate_lists(
    xyz: Tensor,
    labels: Tensor,
    scenes: Option<Tensor>,
    spans: Tensor,
    neighbors: Tensor,
    class_sizes: Tensor,
    class_radii: Tensor,
    options: AggregateOptions,
) -> Result<Aggregate> {
    let lists = GivenLists { spans, neighbors, operator: "aggregate_lists" };
    let graph = Graph::by_lists(Cloud::new(xyz, Some(labels), scenes), lists);
    Ok(Aggregate::new(graph, class_sizes, class_radii, options))
}

impl Aggregate {
    fn new(
        graph: Graph,
        class_sizes: Tensor,
        class_radii: Tensor,
        options: AggregateOptions,
    ) -> Self {
        let AggregateOptions { joining, ignore_index, .. } = options;
        let classes = class_sizes.shape()[0] as usize;
        Self { joining, ignore_index, graph, class_sizes, class_radii, classes }
    }

    fn rule(&self, argument: &'static str, requirement: &'static str) -> RangeRule {
        let operator =
            if let Edges::Given(lists) = &self.graph.edges { lists.operator } else { "aggregate" };
        RangeRule { operator, argument, requirement }
    }

    fn label_rule(&self) -> RangeRule {
        self.rule("labels", "each must be an index of class_sizes, or the ignore_index")
    }

    fn table_rule(&self) -> RangeRule {
        self.rule("class_sizes or class_radii", "those of a class with points must not be NaN")
    }

    /// A kept fragment that also joins a primary is listed twice.
    pub fn capacity(&self) -> Capacity {
        Capacity {
            members: 2 * self.graph.cloud.size as i64,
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
