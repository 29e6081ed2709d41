//! Radius neighbour lists.

pub mod cpu;
pub mod gpu;
mod runs;

use super::NeighborsOptions;
use super::cloud::{Cloud, check_radius};
use crate::cuda::kernels::points::candidates::CORNERS;
use crate::error::Result;
use crate::ops::{Call, Path, workspace_bytes};
use crate::tensor::{Dtype, Tensor};

/// So that every entry has a 32-bit position.
const MOST_POINTS: usize = 1 << 28;

/// Each point lists its lowest `most` neighbours.
#[derive(Clone, Copy)]
pub struct Search {
    pub radius: f32,
    pub most: u32,
}

impl Search {
    pub fn new(cloud: &Cloud, radius: f32, max_neighbors: Option<usize>) -> Result<Self> {
        ensure!(
            cloud.size <= MOST_POINTS,
            INB_ERROR_TOO_LARGE,
            "xyz has {} points; the limit for neighbour lists is {MOST_POINTS}",
            cloud.size
        );
        let most = max_neighbors.and_then(|most| u32::try_from(most).ok()).unwrap_or(u32::MAX);
        Ok(Self { radius: check_radius(radius)?, most })
    }

    /// A cell's side is over twice the radius by far more than rounding can take from it.
    fn cells_per_unit(self) -> f64 {
        0.4995 / f64::from(self.radius)
    }
}

fn buckets_for(points: usize) -> usize {
    points.next_power_of_two().max(CORNERS)
}

pub struct Neighbors {
    cloud: Cloud,
    search: Search,
}

pub struct Lists {
    pub neighbors: Tensor,
    pub spans: Tensor,
    pub count: Tensor,
}

pub fn neighbors(
    xyz: Tensor,
    scenes: Option<Tensor>,
    options: NeighborsOptions,
) -> Result<Neighbors> {
    let cloud = Cloud::new(xyz, None, scenes);
    Ok(Neighbors { search: Search::new(&cloud, options.radius, options.max_neighbors)?, cloud })
}

impl Neighbors {
    pub fn workspace_bytes(&self) -> usize {
        let xyz = self.cloud.xyz.as_ref().expect("a search has points");
        workspace_bytes(xyz, |arena| gpu::Scratch::carve(arena, self.cloud.size))
    }

    pub fn run(
        &self,
        spans: Tensor,
        neighbors: Tensor,
        count: Tensor,
        call: &Call,
        path: Path,
    ) -> Result<()> {
        if neighbors.shape()[0] > i32::MAX.into() || call.allocator.is_some() {
            spans.check_dtype(&[Dtype::I64])?;
        }
        let out = &Lists { neighbors, spans, count };
        match path {
            Path::Cpu => cpu::run(self, out, call),
            Path::Gpu(gpu) => gpu::run(gpu, self, out, call),
        }
    }
}
