//! Cells on the CPU.

use super::Grid;
use crate::ops::Call;
use crate::tensor::View;

pub fn run(points: View<2>, grid: Grid, coords: View<2>, call: &Call) {
    for point in 0..points.shape()[0] {
        let cell = grid.cell_of(&points, point, call).map_or([-1; 3], |cell| cell.map(i64::from));
        (0..3).for_each(|axis| coords.set_integer([point, axis], cell[axis]));
    }
}
