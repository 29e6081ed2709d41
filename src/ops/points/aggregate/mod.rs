//! HAIS's hierarchical aggregation: small clusters join the nearest large one of their class.

mod cpu;
mod gpu;

use super::cluster::graph::{Edges, Graph};
use super::cluster::{Capacity, Clusters};
pub use crate::cuda::kernels::points::aggregate::Joining;
use crate::error::{RangeRule, Result};
use crate::ops::{Call, Path, workspace_bytes};
use crate::tensor::{Axis, FLOAT32, Tensor};

pub struct Aggregate {
    joining: Joining,
    ignore_index: Option<i64>,
    graph: Graph,
    class_sizes: Tensor,
    class_radii: Tensor,
    classes: usize,
}

impl Aggregate {
    pub fn new(
        graph: Graph,
        class_sizes: Tensor,
        class_radii: Tensor,
        joining: Joining,
        ignore_index: Option<i64>,
    ) -> Result<Self> {
        ensure!(
            graph.cloud.labels.is_some(),
            INB_ERROR_NULL_POINTER,
            "labels is null; it is required"
        );
        let [classes] = class_sizes.check(FLOAT32, [Axis::Any("K")])?;
        class_radii.check(FLOAT32, [Axis::Is(classes)])?;
        Ok(Self {
            joining,
            ignore_index,
            graph,
            class_sizes,
            class_radii,
            classes: classes as usize,
        })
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

    pub fn run(&self, out: &Clusters, call: &Call) -> Result<()> {
        let [a, b, c, d, e] = self.graph.tensors();
        let inputs = &[a, b, c, d, e, Some(&self.class_sizes), Some(&self.class_radii)];
        match out.path(self.capacity(), inputs, call)? {
            Path::Cpu => cpu::run(self, out, call),
            Path::Gpu(gpu) => gpu::run(gpu, self, out, call),
        }
    }
}
