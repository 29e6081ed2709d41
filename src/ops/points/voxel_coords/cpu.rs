//! Cells on the CPU.

use super::Grid;
use crate::ops::{Call, INB_WARN_NOT_FINITE};
use crate::tensor::View;

pub fn run(points: View<2>, grid: Grid, coords: View<2>, call: &Call) {
    for i in 0..points.shape()[0] {
        let point: [f32; 3] = [0, 1, 2].map(|axis| points.get([i, axis]));
        call.warn_if(!point.iter().all(|position| position.is_finite()), INB_WARN_NOT_FINITE);
        let cell =
            [0, 1, 2].map(|axis| ((point[axis] - grid.least[axis]) / grid.size[axis]).floor());
        let inside = (0..3).all(|axis| (0.0..grid.cells[axis]).contains(&cell[axis]));
        for (axis, cell) in cell.into_iter().enumerate() {
            coords.set_integer([i, 2 - axis], if inside { cell as i64 } else { -1 });
        }
    }
}
