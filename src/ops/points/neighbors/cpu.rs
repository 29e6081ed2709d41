//! Neighbour lists on the CPU, from the candidates of `kernels/points/candidates.cuh`.

use super::runs::{RUN, Runs};
use super::{CORNERS, Lists, Neighbors, Search, buckets_for};
use crate::error::Result;
use crate::ops::hash::hash;
use crate::ops::heap::{extend, reserved};
use crate::ops::points::cloud::{
    CloudView, FAR_CELLS, Point, cell_at, is_finite, squared_distance,
};
use crate::ops::points::groups::Groups;
use crate::ops::{Call, INB_WARN_NOT_FINITE};
use crate::tensor::{Dtype, Tensor};

pub fn run(neighbors: &Neighbors, out: &Lists, call: &Call) -> Result<()> {
    let cloud = neighbors.cloud.view(neighbors.search.radius);
    let (mut candidates, size) =
        (Candidates::new(&cloud, neighbors.search, call)?, neighbors.cloud.size);
    // Lists that do not fit a caller's room are only counted. Others are kept, which is faster than searching twice.
    let room =
        if call.allocator.is_some() { usize::MAX } else { out.neighbors.shape()[0] as usize };
    let (mut found, mut starts) = (Vec::new(), reserved(size + 1)?);
    starts.push(0);
    for i in 0..size {
        call.check_stop()?;
        let (list, left) = (candidates.neighbors(i), room - found.len());
        extend(&mut found, list.iter().copied().take(left))?;
        starts.push(starts[i] + list.len());
    }
    write(out, &call.sized(&out.neighbors, found.len())?, &found, &starts);
    Ok(())
}

fn write(out: &Lists, listed: &Tensor, found: &[u32], starts: &[usize]) {
    let (listed, spans) = (listed.view::<1>(), out.spans.view::<2>());
    let latest_start = if out.spans.dtype() == Dtype::I32 { i32::MAX as usize } else { usize::MAX };
    found.iter().enumerate().for_each(|(n, &point)| listed.set_integer([n], point.into()));
    for (i, ends) in starts.windows(2).enumerate() {
        spans.set_integer([i, 0], ends[0].min(latest_start) as i64);
        spans.set_integer([i, 1], (ends[1] - ends[0]) as i64);
    }
    out.count.view::<1>().set([0], starts[starts.len() - 1] as i64);
}

/// Reading this many candidates takes about as long as finding the next run that is within reach.
const LONG_LIST: usize = 8 * RUN;

pub struct Candidates<'a> {
    cloud: &'a CloudView,
    most: usize,
    /// For each point and corner.
    buckets: Vec<u32>,
    by_bucket: Groups,
    /// In the order of `by_bucket`, and one axis after another, so that their tests vectorise.
    points: [Vec<f32>; 3],
    /// Of those, if any list is long.
    runs: Option<Runs>,
    list: Vec<u32>,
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
        let mut buckets = reserved(size * CORNERS)?;
        call.in_turn(0..size, |i| {
            let hashes = corners(cloud.point(i), cloud.scenes.key(i), search.cells_per_unit());
            buckets.extend(
                hashes.map(|hash| hash.map_or(UNTOUCHED, |hash| hash & (count as u32 - 1))),
            );
        })?;
        let by_bucket = Groups::new(&buckets, count, call)?;
        let items = by_bucket.items();
        let mut points = [reserved(items.len())?, reserved(items.len())?, reserved(items.len())?];
        call.in_turn(items.iter().map(|&item| cloud.point(item as usize / CORNERS)), |point| {
            (0..3).for_each(|axis| points[axis].push(point[axis]));
        })?;
        call.warn_if(
            buckets.iter().step_by(CORNERS).any(|&own| own == UNTOUCHED),
            INB_WARN_NOT_FINITE,
        );
        let has_long_list = (0..count).any(|bucket| by_bucket.span(bucket).len() > LONG_LIST);
        let (runs, most) = (
            has_long_list.then(|| Runs::new(&points)).transpose()?,
            size.min(search.most as usize),
        );
        Ok(Self { cloud, most, buckets, by_bucket, points, runs, list: reserved(most)? })
    }

    /// Point i's list, ascending.
    pub fn neighbors(&mut self, i: usize) -> &[u32] {
        self.list.clear();
        if self.buckets[i * CORNERS] != UNTOUCHED {
            fill_list(self, i);
        }
        &self.list
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn fill_list(candidates: &mut Candidates, i: usize) {
    let Candidates { cloud, most, buckets, by_bucket, points, runs, list } = candidates;
    let (own, scene, squared_radius) = (cloud.point(i), cloud.scenes.key(i), cloud.squared_radius);
    let mut rest = by_bucket.span(buckets[i * CORNERS] as usize);
    while !rest.is_empty() && list.len() < *most {
        let (part, before) = (rest.start..rest.end.min(rest.start + LONG_LIST), list.len());
        let (along, mut is_near) =
            (|axis: usize| points[axis][part.clone()].iter(), [0; LONG_LIST]);
        for (is_near, ((&x, &y), &z)) in
            is_near.iter_mut().zip(along(0).zip(along(1)).zip(along(2)))
        {
            *is_near = u8::from(squared_distance(own, [x, y, z]) < squared_radius);
        }
        for (first, &bytes) in part.clone().step_by(8).zip(is_near.as_chunks().0) {
            let mut near = u64::from_le_bytes(bytes);
            while near != 0 && list.len() < *most {
                let j =
                    by_bucket.items()[first + near.trailing_zeros() as usize / 8] / CORNERS as u32;
                if cloud.scenes.key(j as usize) == scene {
                    list.push(j);
                }
                near &= near - 1;
            }
        }
        rest.start = part.end;
        if let Some(runs) = runs.as_ref().filter(|_| list.len() == before) {
            rest.start = runs.first_within_reach(own, squared_radius, rest.clone());
        }
    }
}
