//! The first points in a ball, among those that a window of a dense table names.

use super::QueryVoxelsOptions;
use super::kd_tree::squared_distance;
use crate::cuda::kernels::points::query_voxels::{QueryingVoxels, VOXEL_QUERY_WARPS};
use crate::cuda::{Alarm, kernels};
use crate::error::{RangeRule, Result};
use crate::ops::heap::{extend, reserved};
use crate::ops::sampling::limits::{check_count, product};
use crate::ops::{Call, Path, checked_length};
use crate::tensor::Tensor;

const ITEM_RULE: RangeRule = RangeRule {
    operator: "query_voxels",
    argument: "cells",
    requirement: "each must start with a batch item of the table, or -1",
};
const POINT_RULE: RangeRule = RangeRule {
    argument: "table",
    requirement: "each entry must be the number of a point, or negative",
    ..ITEM_RULE
};

pub fn query_voxels(
    points: Tensor,
    queries: Tensor,
    cells: Tensor,
    table: Tensor,
    options: QueryVoxelsOptions,
    indices: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    let QueryVoxelsOptions { count, radius, reach, repeats_first } = options;
    checked_length("count", count)?;
    ensure!(
        radius >= 0.0,
        INB_ERROR_INVALID_ARGUMENT,
        "options.radius is {radius}; it must not be negative or NaN"
    );
    let mut window = table.view::<4>().shape();
    for (side, reach) in window[1..].iter_mut().zip(reach) {
        *side = (2 * checked_length("reach", reach)? + 1).min(*side);
    }
    check_count(&table, "cells in a window", product(&window[1..]))?;
    let [points, queries] = [points, queries].map(|it| it.view_of([None, Some(0), Some(1)]));
    let mut params = QueryingVoxels {
        points,
        queries,
        cells: cells.view(),
        indices: indices.view(),
        table: table.view(),
        stray_item: Alarm::UNUSED,
        stray_point: Alarm::UNUSED,
        reach: reach.map(|cells| cells as u32),
        squared_radius: radius * radius,
        repeats_first,
    };
    let Path::Gpu(mut gpu) = path else { return on_cpu(&params, call) };
    params.stray_item = call.alarm(&mut gpu, ITEM_RULE)?;
    params.stray_point = call.alarm(&mut gpu, POINT_RULE)?;
    let blocks = queries.shape()[1].div_ceil(VOXEL_QUERY_WARPS);
    gpu.launch(kernels::QUERY_VOXELS, blocks as u64, &params)?;
    gpu.finish()
}

/// The entries of the table that are near a query or stray.
fn near_entries(p: &QueryingVoxels, row: usize, item: usize) -> impl Iterator<Item = i64> {
    let [zs, ys, xs] = [0, 1, 2].map(|axis| {
        let (at, reach) = (p.cells.get_integer([row, 1 + axis]), i64::from(p.reach[axis]));
        let end = |at: i64| at.clamp(0, p.table.shape()[1 + axis] as i64) as usize;
        end(at.saturating_sub(reach))..end(at.saturating_add(reach + 1))
    });
    let (volume, width, depth) = (zs.len() * ys.len() * xs.len(), xs.len(), ys.len());
    let query = [0, 1, 2].map(|axis| p.queries.get([0, row, axis]));
    let is_far = move |named: usize| {
        let point = || [0, 1, 2].map(|axis| p.points.get([0, named, axis]));
        named < p.points.shape()[1] && squared_distance(query, point()) > p.squared_radius
    };
    let cell = move |i: usize| {
        [item, zs.start + i / width / depth, ys.start + i / width % depth, xs.start + i % width]
    };
    let entries = (0..volume).map(move |i| p.table.get_integer(cell(i)));
    entries.filter(move |&named| named >= 0 && !is_far(named as usize))
}

fn on_cpu(p: &QueryingVoxels, call: &Call) -> Result<()> {
    let ([rows, count], points) = (p.indices.shape(), p.points.shape()[1] as i64);
    let items = (0..rows).map(|row| (row, p.cells.get_integer([row, 0])));
    let exists = |item: i64| (0..p.table.shape()[0] as i64).contains(&item);
    call.check_range(ITEM_RULE, items.clone().find(|&(_, item)| item != -1 && !exists(item)))?;
    let (mut lists, mut stray) = (reserved(rows * count)?, None);
    for (row, item) in items {
        call.check_stop()?;
        if exists(item) {
            extend(&mut lists, near_entries(p, row, item as usize).take(count))?;
        }
        let own = &lists[row * count..];
        stray = stray.or(own.iter().find(|&&it| it >= points).map(|&it| (item as usize, it)));
        let padding = own.first().filter(|_| p.repeats_first).map_or(-1, |&first| first);
        lists.resize((row + 1) * count, padding);
    }
    call.check_range(POINT_RULE, stray)?;
    for (i, named) in lists.into_iter().enumerate() {
        p.indices.set_integer([i / count, i % count], if named < points { named } else { -1 });
    }
    Ok(())
}
