//! Bounds over runs of consecutive candidates, and over runs of those, as in
//! `kernels/points/candidates.cuh`. In a sorted cloud, most of a list is far out of reach.

use crate::error::Result;
use crate::ops::heap::{collected, reserved};
use crate::ops::points::cloud::{Point, squared_length};
use crate::ops::points::kd_tree::Bounds;
use std::ops::Range;

/// The candidates in a shortest run.
pub(super) const RUN: usize = 32;
/// The runs in a run of the next level.
const BRANCHES: usize = 4;

/// By level.
pub struct Runs(Vec<Vec<Bounds>>);

impl Runs {
    pub fn new([x, y, z]: &[Vec<f32>; 3]) -> Result<Self> {
        let mut levels = reserved(usize::BITS as usize)?;
        let around = |first: usize| {
            Bounds::around(
                (first..x.len().min(first + RUN)).map(|i| Bounds::of([x[i], y[i], z[i]])),
            )
        };
        levels.push(collected((0..x.len()).step_by(RUN).map(around))?);
        while let Some(last) = levels.last().filter(|last| last.len() > BRANCHES) {
            levels.push(collected(
                last.chunks(BRANCHES).map(|runs| Bounds::around(runs.iter().copied())),
            )?);
        }
        Ok(Self(levels))
    }

    /// Where among some positions the next neighbour can be, or else their end.
    pub fn first_within_reach(
        &self,
        own: Point,
        squared_radius: f32,
        positions: Range<usize>,
    ) -> usize {
        let (mut level, mut run, mut length) = (0, positions.start / RUN, RUN);
        while run * length < positions.end {
            if squared_length(self.0[level][run].gaps(own)) >= squared_radius {
                run += 1;
                if run % BRANCHES == 0 && level + 1 < self.0.len() {
                    (level, run, length) = (level + 1, run / BRANCHES, length * BRANCHES);
                }
            } else if level == 0 {
                return positions.start.max(run * RUN);
            } else {
                (level, run, length) = (level - 1, run * BRANCHES, length / BRANCHES);
            }
        }
        positions.end
    }
}
