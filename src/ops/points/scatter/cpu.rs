//! Scatter on the CPU: sort the points by their coordinates, and reduce each run.

use super::{MOST_COLUMNS, Scatter, Voxels};
use crate::error::Result;
use crate::ops::heap::collected;
use crate::tensor::View;

pub fn run(scatter: &Scatter, out: &Voxels) -> Result<()> {
    let (features, coords) = (scatter.features.view::<2>(), scatter.coords.view::<2>());
    let columns = coords.shape()[1];
    let voxel_of = |point: usize| -> [i64; MOST_COLUMNS] {
        std::array::from_fn(|c| if c < columns { coords.get_integer([point, c]) } else { 0 })
    };
    let mut sorted = collected((0..scatter.points).map(|point| (voxel_of(point), point as u32)))?;
    sorted.retain(|(voxel, _)| voxel.iter().all(|&column| column >= 0));
    sorted.sort_unstable();
    let rows = collected(sorted.iter().map(|&(_, point)| point))?;

    let (reduced, voxel_coords) = (out.reduced.view::<2>(), View::optional(out.coords.as_ref()));
    let point_to_voxel = View::optional(out.point_to_voxel.as_ref());
    let counts = View::optional(out.counts.as_ref());
    (0..scatter.points).for_each(|point| point_to_voxel.set_integer([point], -1));
    let (mut index, mut start) = (0, 0);
    for run in sorted.chunk_by(|a, b| a.0 == b.0) {
        let rows = &rows[start..start + run.len()];
        for channel in 0..scatter.channels {
            reduced.set([index, channel], scatter.reduce.rows(&features, rows, channel));
        }
        (0..columns).for_each(|c| voxel_coords.set_integer([index, c], run[0].0[c]));
        rows.iter().for_each(|&point| point_to_voxel.set_integer([point as usize], index as i64));
        counts.set_integer([index], rows.len() as i64);
        (index, start) = (index + 1, start + run.len());
    }
    out.count.view::<1>().set([0], index as i64);
    Ok(())
}
