//! Radius neighbour lists.

pub mod cpu;
pub mod gpu;

use super::cloud::{Cloud, check_radius};
use crate::cuda::kernels::points::candidates::CORNERS;
use crate::error::Result;
use crate::ops::{Call, Operands, Path, check_count, workspace_bytes};
use crate::tensor::{Axis, Dtype, INTEGERS, Tensor};

/// So that every entry has a 32-bit position.
const MOST_POINTS: usize = 1 << 28;

/// Each point lists its lowest `most` neighbours.
#[derive(Clone, Copy)]
pub struct Search {
    pub radius: f32,
    pub most: u32,
}

impl Search {
    /// A `max_neighbors` of 0 is no limit.
    pub fn new(cloud: &Cloud, radius: f32, max_neighbors: i64) -> Result<Self> {
        ensure!(
            max_neighbors >= 0,
            INB_ERROR_INVALID_ARGUMENT,
            "max_neighbors is {max_neighbors}; it must be positive, or 0 for no limit"
        );
        ensure!(
            cloud.size <= MOST_POINTS,
            INB_ERROR_TOO_LARGE,
            "xyz has {} points; the limit for neighbour lists is {MOST_POINTS}",
            cloud.size
        );
        let most = u32::try_from(max_neighbors).ok().filter(|&most| most > 0).unwrap_or(u32::MAX);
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

impl Neighbors {
    pub fn new(cloud: Cloud, radius: f32, max_neighbors: i64) -> Result<Self> {
        Ok(Self { search: Search::new(&cloud, radius, max_neighbors)?, cloud })
    }

    pub fn workspace_bytes(&self) -> usize {
        let xyz = self.cloud.xyz.as_ref().expect("a search has points");
        workspace_bytes(xyz, |arena| gpu::Scratch::carve(arena, self.cloud.size))
    }

    pub fn run(&self, out: &Lists, call: &Call) -> Result<()> {
        let [room] = out.neighbors.check(INTEGERS, [call.room(0)])?;
        let is_short = room <= i32::MAX.into() && call.allocator.is_none();
        let dtypes = if is_short { INTEGERS } else { &[Dtype::I64] };
        out.spans.check(dtypes, [Axis::Is(self.cloud.size as i64), Axis::Is(2)])?;
        check_count(&out.count, 1)?;
        let inputs = &[self.cloud.xyz.as_ref(), self.cloud.scenes.as_ref()];
        let outputs = &[Some(&out.neighbors), Some(&out.spans)];
        match call.path(Operands { inputs, outputs, count: Some(&out.count) })? {
            Path::Cpu => cpu::run(self, out, call),
            Path::Gpu(gpu) => gpu::run(gpu, self, out, call),
        }
    }
}
