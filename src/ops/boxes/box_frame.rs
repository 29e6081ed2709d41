//! Whether a rotated 3-D box holds a point, and in which cell: `kernels/boxes/box_frame.cuh`,
//! operation for operation.

use super::rotated::direction;
pub use crate::cuda::kernels::boxes::box_frame::{BOXED_POINTS, BoxGrids, PointsAndBoxes};
use crate::error::Result;
use crate::ops::heap::collected;
use crate::ops::sampling::limits::{check_count, product};
use crate::tensor::Tensor;

impl PointsAndBoxes {
    pub fn new(
        points: &Tensor,
        boxes: &Tensor,
        stands_on_z: bool,
        margin: f32,
        has_quirks: bool,
    ) -> Result<Self> {
        ensure!(
            margin.is_finite(),
            INB_ERROR_INVALID_ARGUMENT,
            "options.margin is {margin}; it must be finite"
        );
        check_count(points, "points", product(&points.view::<3>().shape()[..2]))?;
        Ok(Self { points: points.view(), boxes: boxes.view(), margin, stands_on_z, has_quirks })
    }

    pub fn points_of(&self, item: usize) -> impl Iterator<Item = [f32; 3]> {
        (0..self.points.shape()[1])
            .map(move |row| [0, 1, 2].map(|k| self.points.get([item, row, k])))
    }

    pub fn frames_of(&self, item: usize) -> Result<Vec<BoxFrame>> {
        collected((0..self.boxes.shape()[1]).map(|number| BoxFrame::of(self, item, number)))
    }
}

pub struct BoxFrame {
    centre: [f32; 3],
    halves: [f32; 3],
    cos: f32,
    sin: f32,
    given_z: f32,
    sides: [f32; 3],
}

impl BoxFrame {
    fn of(p: &PointsAndBoxes, item: usize, number: usize) -> Self {
        let [x, y, z, length, width, height, heading]: [f32; 7] =
            std::array::from_fn(|field| p.boxes.get([item, number, field]));
        let (cos, sin) =
            if heading.is_finite() { direction(heading) } else { (f32::NAN, f32::NAN) };
        let halves = [length * 0.5 + p.margin, width * 0.5 + p.margin, height * 0.5];
        let centre = [x, y, z + if p.stands_on_z { halves[2] } else { 0.0 }];
        Self { centre, halves, cos, sin, given_z: z, sides: [length, width, height] }
    }

    #[inline(always)]
    fn turned(&self, point: [f32; 3]) -> [f32; 2] {
        let [dx, dy] = [0, 1].map(|axis| point[axis] - self.centre[axis]);
        [dx.mul_add(self.cos, dy * self.sin), (-dx).mul_add(self.sin, dy * self.cos)]
    }

    #[inline(always)]
    pub fn holds(&self, p: &PointsAndBoxes, point: [f32; 3]) -> bool {
        let ([along, aside], dz) = (self.turned(point), point[2] - self.centre[2]);
        along.abs() < self.halves[0]
            && aside.abs() < self.halves[1]
            && (dz.abs() <= self.halves[2]
                || (p.has_quirks && (dz.is_nan() || self.halves[2].is_nan())))
    }

    /// `None` for a point that it does not hold.
    #[inline(always)]
    pub fn cell_of(&self, grids: &BoxGrids, point: [f32; 3]) -> Option<usize> {
        let p = &grids.points_and_boxes;
        if !self.holds(p, point) {
            return None;
        }
        let [along, aside] = self.turned(point);
        let offsets = [along, aside, point[2] - self.given_z];
        Some((0..3).fold(0, |cell, axis| {
            let (side, cells) = (self.sides[axis], grids.grid[axis] as usize);
            let inside = offsets[axis] + if axis == 2 && p.stands_on_z { 0.0 } else { side * 0.5 };
            cell * cells + ((inside / (side / cells as f32)) as usize).min(cells - 1)
        }))
    }
}
