//! The first or the nearest points in a ball around each query.

mod cpu;

use super::QueryPointsOptions;
use super::clouds::Clouds;
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::points::nearest_of_few::{MOST_NEAREST, NEAREST_THREADS, NearestOfFew};
use crate::cuda::kernels::points::point_tree::TreeBuilding;
pub use crate::cuda::kernels::points::query_points::QueryOrder;
use crate::cuda::kernels::points::query_points::{QUERY_WARPS, Querying};
use crate::cuda::{Arena, Array, Gpu, kernels as k};
use crate::error::Result;
use crate::ops::{Call, Path, workspace_bytes};
use crate::tensor::{Tensor, View};

const MOST_COUNT: i32 = 1 << 24;
/// Trying this many points takes as long as a walk down the tree, and this many as building it.
const POINTS_A_WALK: usize = 4500;
const POINTS_A_BUILD: usize = 1500;
/// Fewer queries than this leave a multiprocessor waiting.
const BUSY_QUERIES: usize = 400;
/// Longer lists of keys are in scratch.
const MOST_SHARED_KEYS: usize = 512;
/// The warps that have such a list.
const MOST_LISTS: usize = 256 * QUERY_WARPS;

pub struct Query {
    points: Tensor,
    clouds: Clouds,
    queries: View<3>,
    /// The least and the greatest.
    squared_radii: [f32; 2],
    options: QueryPointsOptions,
}

pub fn query_points(
    points: Tensor,
    queries: Tensor,
    lengths: Option<Tensor>,
    query_lengths: Option<Tensor>,
    options: QueryPointsOptions,
) -> Result<Query> {
    let QueryPointsOptions { count, radius, min_radius, .. } = options;
    let radius = radius.unwrap_or(f32::INFINITY);
    ensure!(count >= 0, INB_ERROR_INVALID_ARGUMENT, "options.count is {count}; it is negative");
    ensure!(
        count <= MOST_COUNT,
        INB_ERROR_TOO_LARGE,
        "options.count is {count}; the limit is 2^24"
    );
    for (name, value) in [("radius", radius), ("min_radius", min_radius)] {
        ensure!(
            value >= 0.0,
            INB_ERROR_INVALID_ARGUMENT,
            "options.{name} is {value}; it must not be negative or NaN"
        );
    }
    let (queries, lengths) = (queries.view(), [lengths.as_ref(), query_lengths.as_ref()]);
    let clouds = Clouds::new("query_points", &points, lengths, queries.shape()[1])?;
    let squared_radii = [min_radius * min_radius, radius * radius];
    Ok(Query { points, clouds, queries, squared_radii, options })
}

impl Query {
    fn tries_every_point(&self, gpu: &Gpu) -> bool {
        let ([items, rows, _], busy) = (self.queries.shape(), BUSY_QUERIES * gpu.multiprocessors());
        let most = (POINTS_A_BUILD * busy + POINTS_A_WALK * items * rows) / busy.max(items * rows);
        let QueryPointsOptions { count, order, min_radius, .. } = self.options;
        (1..=MOST_NEAREST).contains(&(count as usize))
            && (order, min_radius) == (QueryOrder::Distance, 0.0)
            && self.clouds.are_whole_and_within(most)
    }

    /// With a heap, one more than the result has, to find a tie for the last place.
    fn kept(&self) -> usize {
        self.options.count as usize + usize::from(self.options.order == QueryOrder::Heap)
    }

    fn room(&self) -> usize {
        if self.kept() <= LANES { LANES } else { 2 * self.kept().next_power_of_two() }
    }

    fn warps(&self) -> usize {
        let [items, rows, _] = self.queries.shape();
        if self.room() > MOST_SHARED_KEYS { MOST_LISTS.min(items * rows) } else { items * rows }
    }

    fn carve(&self, arena: &mut Arena) -> (TreeBuilding, Array<u64>) {
        let keys = if self.room() > MOST_SHARED_KEYS { self.warps() * self.room() } else { 0 };
        (self.clouds.carve_tree(arena), arena.take(keys))
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.points, |arena| self.carve(arena))
    }

    pub fn run(
        &self,
        indices: Tensor,
        distances: Option<Tensor>,
        call: &Call,
        path: Path,
    ) -> Result<()> {
        let (indices, distances) = (indices.view(), View::optional(distances.as_ref()));
        let Path::Gpu(mut gpu) = path else { return cpu::answer(self, indices, distances, call) };
        if self.tries_every_point(&gpu) {
            let (points, queries) = (self.clouds.points, self.queries);
            let (squared_radius, repeats_first) =
                (self.squared_radii[1], self.options.repeats_first);
            let params =
                NearestOfFew { points, queries, indices, distances, squared_radius, repeats_first };
            let [items, rows, _] = queries.shape();
            gpu.launch(
                k::NEAREST_OF_FEW,
                (items * rows.div_ceil(NEAREST_THREADS)) as u64,
                &params,
            )?;
            return gpu.finish();
        }
        let (building, lists) = gpu.scratch(|arena| self.carve(arena))?;
        self.clouds.build_tree(&mut gpu, building, call)?;
        let QueryPointsOptions { count, order, repeats_first, .. } = self.options;
        let params = Querying {
            tree: building.tree,
            queries: self.queries,
            indices,
            distances,
            lists,
            room: self.room() as u32,
            kept: self.kept() as u32,
            squared_radius: self.squared_radii[1],
            squared_min_radius: self.squared_radii[0],
            order,
            repeats_first,
        };
        let kernel = if self.kept() <= LANES { k::QUERY_FEW_POINTS } else { k::QUERY_MANY_POINTS };
        let shared_keys =
            if self.room() > MOST_SHARED_KEYS { 0 } else { QUERY_WARPS * self.room() };
        if count != 0 {
            let blocks = self.warps().div_ceil(QUERY_WARPS) as u64;
            gpu.launch(kernel.with_shared_bytes(shared_keys * size_of::<u64>()), blocks, &params)?;
        }
        gpu.finish()
    }
}
