//! Which rotated 3-D boxes hold each point.

use super::PointsInBoxesOptions;
use super::rotated::direction;
use crate::cuda::kernels::POINTS_IN_BOXES;
use crate::cuda::kernels::boxes::points_in_boxes::{BOXED_POINTS, Boxing};
use crate::error::Result;
use crate::ops::heap::collected;
use crate::ops::sampling::limits::{check_count, product};
use crate::ops::{Call, Path};
use crate::tensor::{Tensor, View};

/// As in `kernels/boxes/points_in_boxes.cu`.
struct BoxFrame {
    centre: [f32; 3],
    halves: [f32; 3],
    cos: f32,
    sin: f32,
}

impl BoxFrame {
    fn of(p: &Boxing, item: usize, number: usize) -> Self {
        let [x, y, z, length, width, height, heading]: [f32; 7] =
            std::array::from_fn(|field| p.boxes.get([item, number, field]));
        let (cos, sin) =
            if heading.is_finite() { direction(heading) } else { (f32::NAN, f32::NAN) };
        let halves = [length * 0.5 + p.margin, width * 0.5 + p.margin, height * 0.5];
        Self { centre: [x, y, z + if p.stands_on_z { halves[2] } else { 0.0 }], halves, cos, sin }
    }

    #[inline(always)]
    fn holds(&self, p: &Boxing, point: [f32; 3]) -> bool {
        let [dx, dy, dz] = [0, 1, 2].map(|axis| point[axis] - self.centre[axis]);
        let is_unordered = dz.is_nan() || self.halves[2].is_nan();
        (dz.abs() <= self.halves[2] || (p.has_quirks && is_unordered))
            && dx.mul_add(self.cos, dy * self.sin).abs() < self.halves[0]
            && (-dx).mul_add(self.sin, dy * self.cos).abs() < self.halves[1]
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn on_cpu(p: &Boxing) -> Result<()> {
    let ([items, rows, _], boxes) = (p.points.shape(), p.boxes.shape()[1]);
    for item in 0..if rows == 0 { 0 } else { items } {
        let frames = collected((0..boxes).map(|number| BoxFrame::of(p, item, number)))?;
        for row in 0..rows {
            let point = [0, 1, 2].map(|axis| p.points.get([item, row, axis]));
            if p.first.is_present() {
                let found = frames.iter().position(|frame| frame.holds(p, point));
                p.first.set_integer([item, row], found.map_or(-1, |number| number as i64));
            }
            for (number, frame) in frames.iter().enumerate().filter(|_| p.flags.is_present()) {
                p.flags.set([item, row, number], i32::from(frame.holds(p, point)));
            }
        }
    }
    Ok(())
}

pub fn points_in_boxes(
    points: Tensor,
    boxes: Tensor,
    options: PointsInBoxesOptions,
    first: Option<Tensor>,
    flags: Option<Tensor>,
    _: &Call,
    path: Path,
) -> Result<()> {
    let PointsInBoxesOptions { stands_on_z, margin, quirks } = options;
    ensure!(
        margin.is_finite(),
        INB_ERROR_INVALID_ARGUMENT,
        "options.margin is {margin}; it must be finite"
    );
    let [items, rows, _] = points.view().shape();
    check_count(&points, "points", product(&[items, rows]))?;
    let params = Boxing {
        points: points.view(),
        boxes: boxes.view(),
        flags: View::optional(flags.as_ref()),
        first: View::optional(first.as_ref()),
        margin,
        stands_on_z,
        has_quirks: quirks,
    };
    let Path::Gpu(gpu) = path else { return on_cpu(&params) };
    gpu.launch(POINTS_IN_BOXES, (items * rows.div_ceil(BOXED_POINTS)) as u64, &params)?;
    gpu.finish()
}
