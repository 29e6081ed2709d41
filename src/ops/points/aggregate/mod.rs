//! HAIS's hierarchical aggregation: small clusters join the nearest large one of their class.

mod cpu;
mod gpu;

use super::cluster::{Capacity, Cloud, Clusters};
use crate::error::Result;
use crate::ops::{Call, Path, workspace_bytes};
use crate::tensor::{Axis, FLOAT32, Tensor};

pub struct Aggregate {
    cloud: Cloud,
    class_sizes: Tensor,
    class_radii: Tensor,
    classes: usize,
}

impl Aggregate {
    pub fn new(cloud: Cloud, class_sizes: Tensor, class_radii: Tensor) -> Result<Self> {
        ensure!(cloud.labels.is_some(), INB_ERROR_NULL_POINTER, "labels is null; it is required");
        let [classes] = class_sizes.check(FLOAT32, [Axis::Any("K")])?;
        class_radii.check(FLOAT32, [Axis::Is(classes)])?;
        Ok(Self { cloud, class_sizes, class_radii, classes: classes as usize })
    }

    /// A kept fragment that also joins a primary is listed twice.
    pub fn capacity(&self) -> Capacity {
        Capacity { members: 2 * self.cloud.size as i64, offsets: self.cloud.size as i64 + 1 }
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.cloud.xyz, |arena| gpu::carve(arena, self))
    }

    pub fn run(&self, out: &Clusters, call: &Call) -> Result<()> {
        let Self { cloud: Cloud { xyz, labels, scenes, .. }, class_sizes, class_radii, .. } = self;
        let inputs =
            &[Some(xyz), labels.as_ref(), scenes.as_ref(), Some(class_sizes), Some(class_radii)];
        match out.path(self.capacity(), inputs, call)? {
            Path::Cpu => cpu::run(self, out, call),
            Path::Gpu(gpu) => gpu::run(gpu, self, out, call),
        }
    }
}
