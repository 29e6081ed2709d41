//! Hard voxelization on the CPU: one pass gives each point its voxel, and a second fills them.

use super::{LENGTH_RULE, Outputs, PARTS, Voxelize};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::hash::{Chains, hash};
use crate::ops::heap::{filled, reserved};
use crate::tensor::{Element, View};
use half::f16;

const NO_VOXEL: u32 = u32::MAX;

struct Voxel {
    /// Cloud, z, y, x.
    coords: [u32; 4],
    /// At most the limit.
    size: u32,
    /// Where its next point goes in the lists.
    next: u32,
}

pub fn run(voxelize: &Voxelize, out: &Outputs, call: &Call) -> Result<()> {
    let mut voxel_of = filled(voxelize.size, NO_VOXEL)?;
    let mut lists = filled(voxelize.size, 0)?;
    let in_range = call.check_range(LENGTH_RULE, stray_length(voxelize))?;
    let mut voxels = find_voxels(voxelize, &mut voxel_of, call)?;
    let [padded, coords, counts, means] = call.allocate(out.by_voxel(voxels.len()))?;

    let mut listed = 0;
    for voxel in &mut voxels {
        (voxel.next, voxel.size, listed) = (listed, 0, listed + voxel.size);
    }
    let point_to_voxel = View::optional(out.point_to_voxel.as_ref());
    for (point, &index) in voxel_of.iter().enumerate() {
        point_to_voxel.set_integer([point], (index as i32).into());
        if let Some(voxel) = voxels.get_mut(index as usize)
            && voxel.size < voxelize.limits.points
        {
            lists[voxel.next as usize] = point as u32;
            (voxel.next, voxel.size) = (voxel.next + 1, voxel.size + 1);
        }
    }

    let (points, coords) = (voxelize.points.view::<2>(), View::<2>::optional(coords.as_ref()));
    let (padded, means) = (View::optional(padded.as_ref()), View::optional(means.as_ref()));
    let (counts, dtype) = (View::optional(counts.as_ref()), voxelize.points.dtype());
    // Only the width matters to a copy.
    let copy_rows = match dtype.size() {
        2 => copy_rows::<f16>,
        4 => copy_rows::<i32>,
        _ => copy_rows::<i64>,
    };
    for (index, voxel) in voxels.iter().enumerate() {
        call.check_stop()?;
        let list = &lists[(voxel.next - voxel.size) as usize..voxel.next as usize];
        for (column, &value) in voxel.coords[4 - coords.shape()[1]..].iter().enumerate() {
            coords.set_integer([index, column], value.into());
        }
        counts.set_integer([index], voxel.size.into());
        copy_rows(points, list, padded, index);
        for column in 0..means.shape()[1] {
            let mean = tree_sum(&points, list, column) / list.len() as f64;
            means.set_f64([index, column], if in_range { mean } else { f64::NAN });
        }
        if !in_range {
            let [_, rows, columns] = padded.shape();
            (0..rows * columns)
                .for_each(|i| padded.set_f64([index, i / columns, i % columns], f64::NAN));
        }
    }
    out.count.view::<1>().set([0], voxels.len() as i64);
    Ok(())
}

/// The first length that does not fit, or the last if they leave points over.
fn stray_length(voxelize: &Voxelize) -> Option<(usize, i64)> {
    let lengths = voxelize.lengths.as_ref()?.view::<1>();
    let mut left = voxelize.size as i64;
    for (cloud, length) in lengths.integers() {
        if !(0..=left).contains(&length) {
            return Some((cloud, length));
        }
        left -= length;
    }
    (left > 0 && !voxelize.is_padded).then(|| lengths.integers().last().unwrap_or((0, 0)))
}

fn find_voxels(voxelize: &Voxelize, voxel_of: &mut [u32], call: &Call) -> Result<Vec<Voxel>> {
    let &Voxelize { grid, limits, size, .. } = voxelize;
    let (points, lengths) = (voxelize.points.view(), View::optional(voxelize.lengths.as_ref()));
    let capacity = voxelize.capacity() as usize;
    let (mut voxels, mut chains) = (reserved::<Voxel>(capacity)?, Chains::new(capacity)?);
    let mut begin = 0;
    for cloud in 0..voxelize.clouds {
        let asked = if lengths.is_present() { lengths.get_integer([cloud]) } else { size as i64 };
        let length = asked.clamp(0, (size - begin) as i64);
        let (end, full) = (begin + length as usize, voxels.len() + limits.voxels as usize);
        for (point, voxel) in (begin..end).zip(&mut voxel_of[begin..]) {
            if point % 1024 == 0 {
                call.check_stop()?;
            }
            let Some([z, y, x]) = grid.cell_of(&points, point, call) else { continue };
            let coords = [cloud as u32, z, y, x];
            let pair = |high: u32, low: u32| i64::from(high) << 32 | i64::from(low);
            let key = hash([pair(cloud as u32, z), pair(y, x)]);
            let found = chains.items(key).find(|&index| voxels[index].coords == coords);
            if let Some(index) = found {
                voxels[index].size = limits.points.min(voxels[index].size + 1);
                *voxel = index as u32;
            } else if voxels.len() < full {
                *voxel = voxels.len() as u32;
                chains.insert(key, voxels.len());
                voxels.push(Voxel { coords, size: 1, next: 0 });
            }
        }
        begin = end;
    }
    Ok(voxels)
}

/// Does nothing if `padded` was left out.
fn copy_rows<T: Element>(points: View<2>, list: &[u32], padded: View<3>, voxel: usize) {
    let [_, rows, columns] = padded.shape();
    for (row, &point) in list.iter().enumerate().take(rows) {
        (0..columns)
            .for_each(|c| padded.set([voxel, row, c], points.get::<T>([point as usize, c])));
    }
    for row in list.len()..rows {
        (0..columns).for_each(|c| padded.set([voxel, row, c], T::default()));
    }
}

/// Follows the tree of `write_means` in `kernels/points/voxelize_means.cuh`.
fn tree_sum(points: &View<2>, list: &[u32], column: usize) -> f64 {
    if list.len() <= PARTS {
        return list.iter().fold(0.0, |sum, &point| sum + points.get_f64([point as usize, column]));
    }
    let step = PARTS.pow((list.len() - 1).ilog(PARTS));
    list.chunks(step).fold(0.0, |sum, part| sum + tree_sum(points, part, column))
}
