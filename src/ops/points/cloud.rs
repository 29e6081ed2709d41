//! A caller's points, and the arithmetic that decides which are neighbours.

pub use crate::cuda::kernels::points::cloud::{Cloud as CloudView, FAR_CELLS};
use crate::error::Result;
use crate::tensor::{Dtype, Tensor, View};

pub type Point = [f32; 3];

/// Every distance that decides something is summed this way, here and in the kernels.
#[inline(always)]
pub fn squared_length([x, y, z]: Point) -> f32 {
    (x * x + y * y) + z * z
}

#[inline(always)]
pub fn squared_distance(a: Point, b: Point) -> f32 {
    squared_length([a[0] - b[0], a[1] - b[1], a[2] - b[2]])
}

pub fn is_finite(point: Point) -> bool {
    point.iter().all(|position| position.is_finite())
}

pub fn cell_at(position: f32, cells_per_unit: f64) -> i64 {
    let scaled = f64::from(position) * cells_per_unit;
    if scaled.abs() < FAR_CELLS { scaled.floor() as i64 } else { position.to_bits().into() }
}

pub fn check_radius(radius: f32) -> Result<f32> {
    // Outside this range, squared distances lose their precision or overflow.
    ensure!(
        (1e-15..=1e15).contains(&radius),
        INB_ERROR_INVALID_ARGUMENT,
        "radius is {radius:?}; it must be from 1e-15 to 1e15"
    );
    Ok(radius)
}

pub struct Cloud {
    /// May be absent where neighbours are given.
    pub xyz: Option<Tensor>,
    pub labels: Option<Tensor>,
    pub scenes: Option<Tensor>,
    pub size: usize,
}

pub fn refuse_f64(xyz: &Tensor) -> Result<()> {
    ensure!(
        xyz.dtype() != Dtype::F64,
        INB_ERROR_DTYPE,
        "xyz has dtype f64; it must be f32. To keep its precision, move the origin into the cloud \
         first: subtract its mean from it in f64, and convert the difference"
    );
    Ok(())
}

impl Cloud {
    pub fn new(xyz: Tensor, labels: Option<Tensor>, scenes: Option<Tensor>) -> Self {
        Self { size: xyz.shape()[0] as usize, xyz: Some(xyz), labels, scenes }
    }

    pub fn view(&self, radius: f32) -> CloudView {
        CloudView {
            xyz: View::optional(self.xyz.as_ref()),
            labels: View::optional(self.labels.as_ref()),
            scenes: View::optional(self.scenes.as_ref()),
            // A cell's diagonal is under the radius by far more than rounding can add to it.
            cells_per_unit: 3f64.sqrt() / (0.9999 * f64::from(radius)),
            squared_radius: radius * radius,
            size: self.size as u32,
        }
    }
}

impl CloudView {
    pub fn point(&self, i: usize) -> Point {
        [0, 1, 2].map(|axis| self.xyz.get([i, axis]))
    }
}
