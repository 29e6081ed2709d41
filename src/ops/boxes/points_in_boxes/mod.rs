//! Which rotated 3-D boxes hold each point.

use super::PointsInBoxesOptions;
use super::box_frame::{BOXED_POINTS, BoxFrame, PointsAndBoxes};
use crate::cuda::kernels::POINTS_IN_BOXES;
use crate::cuda::kernels::boxes::points_in_boxes::{Boxing, POINTS_EACH};
use crate::cuda::kernels::common::warp::LANES;
use crate::error::Result;
use crate::ops::threads::Tasks;
use crate::ops::{Call, Path};
use crate::tensor::{Tensor, View};
use std::ops::Range;

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn test_rows(
    p: &PointsAndBoxes,
    frames: &[BoxFrame],
    item: usize,
    rows: Range<usize>,
    first: View<2>,
    flags: View<3>,
) {
    for row in rows {
        let point = [0, 1, 2].map(|axis| p.points.get([item, row, axis]));
        if first.is_present() {
            let found = frames.iter().position(|frame| frame.holds(p, point));
            first.set_integer([item, row], found.map_or(-1, |number| number as i64));
        }
        for (number, frame) in frames.iter().enumerate().filter(|_| flags.is_present()) {
            flags.set([item, row, number], i32::from(frame.holds(p, point)));
        }
    }
}

fn on_cpu(p: &PointsAndBoxes, first: View<2>, flags: View<3>, call: &Call) -> Result<()> {
    let [items, rows, _] = p.points.shape();
    for item in 0..if rows == 0 { 0 } else { items } {
        let frames = p.frames_of(item)?;
        call.share(Tasks::new(rows, &[frames.len(), 3]), |rows| {
            test_rows(p, &frames, item, rows, first, flags);
            Ok(())
        })?;
    }
    Ok(())
}

pub fn points_in_boxes(
    points: Tensor,
    boxes: Tensor,
    options: PointsInBoxesOptions,
    first: Option<Tensor>,
    flags: Option<Tensor>,
    call: &Call,
    path: Path,
) -> Result<()> {
    let PointsInBoxesOptions { stands_on_z, margin, quirks } = options;
    let points_and_boxes = PointsAndBoxes::new(&points, &boxes, stands_on_z, margin, quirks)?;
    let (first, flags) = (View::optional(first.as_ref()), View::optional(flags.as_ref()));
    let Path::Gpu(gpu) = path else { return on_cpu(&points_and_boxes, first, flags, call) };
    let [items, rows, _] = points.view().shape();
    let share = (items * rows).div_ceil(POINTS_EACH * gpu.multiprocessors()).min(rows);
    // With fewer rows of flags in the making at once, the cache joins more of their parts.
    let most = if flags.is_present() { BOXED_POINTS / 2 } else { BOXED_POINTS };
    let team_threads = share.next_power_of_two().clamp(LANES, most);
    let blocks = (items * rows.div_ceil(POINTS_EACH * team_threads)) as u64;
    let params = Boxing { points_and_boxes, flags, first, team_threads: team_threads as u32 };
    gpu.launch(POINTS_IN_BOXES, blocks, &params)?;
    gpu.finish()
}
