//! Neighbour lists on the CPU, from the candidates of `kernels/points/candidates.cuh`.

use super::{CORNERS, Lists, Neighbors, Search, buckets_for};
use crate::error::Result;
use crate::ops::hash::hash;
use crate::ops::heap::{collected, extend, reserved};
use crate::ops::points::cloud::{
    CloudView, FAR_CELLS, Point, cell_at, is_finite, squared_distance,
};
use crate::ops::points::groups::Groups;
use crate::ops::{Call, INB_WARN_NOT_FINITE};
use crate::tensor::{Dtype, Tensor};

pub fn run(neighbors: &Neighbors, out: &Lists, call: &Call) -> Result<()> {
    let cloud = neighbors.cloud.view(neighbors.search.radius);
    let candidates = Candidates::new(&cloud, neighbors.search, call)?;
    if call.allocator.is_none() {
        write(out, &out.neighbors, |i| candidates.neighbors(i));
        return Ok(());
    }
    // Keeping the lists until their room is allocated is faster than searching twice.
    let (mut found, mut starts) = (Vec::new(), reserved(neighbors.cloud.size + 1)?);
    starts.push(0);
    for i in 0..neighbors.cloud.size {
        extend(&mut found, candidates.neighbors(i).map(|point| point as u32))?;
        starts.push(found.len());
    }
    let list_of = |i: usize| found[starts[i]..starts[i + 1]].iter().map(|&point| point as usize);
    write(out, &call.sized(&out.neighbors, found.len())?, list_of);
    Ok(())
}

fn write<List: Iterator<Item = usize>>(
    out: &Lists,
    listed: &Tensor,
    list_of: impl Fn(usize) -> List,
) {
    let (listed, spans) = (listed.view::<1>(), out.spans.view::<2>());
    let latest_start = if out.spans.dtype() == Dtype::I32 { i32::MAX as usize } else { usize::MAX };
    let mut total = 0;
    for i in 0..spans.shape()[0] {
        let start = total;
        for point in list_of(i) {
            if total < listed.shape()[0] {
                listed.set_integer([total], point as i64);
            }
            total += 1;
        }
        spans.set_integer([i, 0], start.min(latest_start) as i64);
        spans.set_integer([i, 1], (total - start) as i64);
    }
    out.count.view::<1>().set([0], total as i64);
}

pub struct Candidates<'a> {
    cloud: &'a CloudView,
    most: usize,
    /// For each point and corner.
    buckets: Vec<u32>,
    by_bucket: Groups,
    /// In the order of `by_bucket`.
    points: Vec<Point>,
}

const UNTOUCHED: u32 = u32::MAX;

/// The hashes of a point's cell and of those next to it, where its ball touches them.
fn corners(point: Point, scene: i64, cells_per_unit: f64) -> [Option<u32>; CORNERS] {
    let axes = point.map(|position| {
        let scaled = f64::from(position) * cells_per_unit;
        let (cell, inside) = (cell_at(position, cells_per_unit), scaled - scaled.floor());
        let gap = if scaled.abs() < FAR_CELLS { inside.min(1.0 - inside) } else { 1.0 };
        [(cell, 0.0), (cell + if inside < 0.5 { -1 } else { 1 }, gap * gap)]
    });
    std::array::from_fn(|corner| {
        let [x, y, z] = [0, 1, 2].map(|axis| axes[axis][corner >> axis & 1]);
        // With these low bits, no two cells of one point share a bucket.
        let parities = (x.0 & 1 | (y.0 & 1) << 1 | (z.0 & 1) << 2) as u32;
        (is_finite(point) && x.1 + y.1 + z.1 < 0.25)
            .then(|| hash([scene, x.0, y.0, z.0]) << 3 | parities)
    })
}

impl<'a> Candidates<'a> {
    pub fn new(cloud: &'a CloudView, search: Search, call: &Call) -> Result<Self> {
        let (size, count) = (cloud.size as usize, buckets_for(cloud.size as usize));
        let buckets = collected((0..size).flat_map(|i| {
            corners(cloud.point(i), cloud.scenes.key(i), search.cells_per_unit())
                .map(|hash| hash.map_or(UNTOUCHED, |hash| hash & (count as u32 - 1)))
        }))?;
        let by_bucket = Groups::new(&buckets, count)?;
        let points = by_bucket.items().iter().map(|&item| cloud.point(item as usize / CORNERS));
        let points = collected(points)?;
        call.warn_if(
            buckets.iter().step_by(CORNERS).any(|&own| own == UNTOUCHED),
            INB_WARN_NOT_FINITE,
        );
        Ok(Self { cloud, most: search.most as usize, buckets, by_bucket, points })
    }

    /// Point i's list, ascending.
    pub fn neighbors(&self, i: usize) -> impl Iterator<Item = usize> {
        let (own, scene) = (self.cloud.point(i), self.cloud.scenes.key(i));
        let bucket = self.buckets[i * CORNERS];
        let span = if bucket == UNTOUCHED { 0..0 } else { self.by_bucket.span(bucket as usize) };
        (self.points[span.clone()].iter().zip(&self.by_bucket.items()[span]))
            .filter(move |&(&other, _)| squared_distance(own, other) < self.cloud.squared_radius)
            .map(|(_, &item)| item as usize / CORNERS)
            .filter(move |&j| self.cloud.scenes.key(j) == scene)
            .take(self.most)
    }
}
