//! Where in the source each output pixel lies, as in `kernels/image/warp_mapping.cuh`.

use super::matrix::to_source;
pub use crate::cuda::kernels::image::warp_mapping::Mapping;
use crate::cuda::kernels::image::warp_mapping::{MappingKind as Kind, Matrix};
use crate::error::Result;
use crate::ops::Call;
use crate::tensor::Axis::{Any, Is};
use crate::tensor::{Dtype, FLOAT32, Memory, Tensor, View};

/// Points are f32, which can name each pixel of an axis this long.
const LONGEST_SIDE: usize = 1 << 24;

/// The matrix of a warp, as the caller gave it.
pub struct Transform<'a> {
    /// Takes the place of `matrix`.
    pub matrices: Option<&'a Tensor>,
    pub matrix: [f64; 9],
    pub is_perspective: bool,
    pub is_inverse: bool,
}

/// Views a tensor that is one table for all images, or one for each of a batch of `images`.
fn table_of(
    tensor: &Tensor,
    dtypes: &[Dtype],
    images: Option<i64>,
    [rows, columns]: [i64; 2],
) -> Result<View<3>> {
    match images.filter(|_| tensor.shape().len() > 2) {
        Some(images) => tensor.check(dtypes, [Is(images), Is(rows), Is(columns)]).map(drop),
        None => tensor.check(dtypes, [Is(rows), Is(columns)]).map(drop),
    }?;
    Ok(stack(tensor))
}

fn stack(tensor: &Tensor) -> View<3> {
    if tensor.shape().len() == 3 { tensor.view() } else { tensor.view_of([None, Some(0), Some(1)]) }
}

/// Checks the maps that a warp is written to. Returns their number of images if they are a batch.
pub fn check_built_maps(map_x: &Tensor, map_y: &Tensor) -> Result<(Option<i64>, [View<3>; 2])> {
    let images = if map_x.shape().len() > 2 {
        let shape = map_x.check(FLOAT32, [Any("N"), Any("H"), Any("W")])?;
        Some(map_y.check(FLOAT32, shape.map(Is))?[0])
    } else {
        map_y.check(FLOAT32, map_x.check(FLOAT32, [Any("H"), Any("W")])?.map(Is))?;
        None
    };
    Ok((images, [stack(map_x), stack(map_y)]))
}

impl Mapping {
    pub fn of_transform(transform: &Transform, images: Option<i64>) -> Result<Self> {
        let &Transform { matrices, matrix, is_perspective, is_inverse } = transform;
        let (kind, rows) = if is_perspective { (Kind::Perspective, 3) } else { (Kind::Affine, 2) };
        let view = |tensor| table_of(tensor, &[Dtype::F32, Dtype::F64], images, [rows, 3]);
        Ok(Self {
            matrices: matrices.map_or(Ok(View::absent()), view)?,
            map_x: View::absent(),
            map_y: View::absent(),
            matrix: Matrix { m: to_source(completed(kind, |i| matrix[i]), is_inverse) },
            kind,
            matrices_are_inverse: is_inverse.into(),
        })
    }

    pub fn of_maps(
        [map_x, map_y]: [&Tensor; 2],
        is_relative: bool,
        images: Option<i64>,
        size: [i64; 2],
    ) -> Result<Self> {
        let x = table_of(map_x, FLOAT32, images, size)?;
        let y = table_of(map_y, FLOAT32, images, size)?;
        ensure!(
            map_x.shape() == map_y.shape(),
            INB_ERROR_SHAPE,
            "map_y has shape {:?}; it must be that of map_x, {:?}",
            map_y.shape(),
            map_x.shape()
        );
        Ok(Self {
            matrices: View::absent(),
            map_x: x,
            map_y: y,
            matrix: Matrix::default(),
            kind: if is_relative { Kind::RelativeMaps } else { Kind::Maps },
            matrices_are_inverse: 0,
        })
    }

    /// Refuses a height or a width along which computed points would miss pixels.
    pub fn check_sides(&self, tensor: &Tensor, sides: &[usize]) -> Result<()> {
        ensure!(
            self.kind == Kind::Maps || sides.iter().all(|&side| side <= LONGEST_SIDE),
            INB_ERROR_TOO_LARGE,
            "{} has shape {:?}; points are f32, so the limit for a side is {LONGEST_SIDE}",
            tensor.name,
            tensor.shape()
        );
        Ok(())
    }

    /// Refuses a matrix on the host that would give nothing but the border, unless the caller reads
    /// warnings. `matrices` has passed the checks of `Call::path`.
    pub fn check_matrices(&self, matrices: Option<&Tensor>, call: &Call) -> Result<()> {
        let is_finite = |matrix: [f32; 9]| matrix.iter().all(|entry| entry.is_finite());
        let rule = if self.matrices_are_inverse != 0 { "" } else { ", and have an inverse" };
        let refusal = |name: &str| {
            error!(INB_ERROR_INVALID_ARGUMENT, "{name} gives no points; it must be finite{rule}")
        };
        match matrices {
            _ if call.warnings.is_some() => Ok(()),
            None if is_finite(self.matrix.m) => Ok(()),
            None => Err(refusal("the matrix")),
            Some(tensor) if tensor.memory() == Memory::Device => Ok(()),
            Some(_) => (0..self.matrices.shape()[0])
                .find(|&entry| !is_finite(self.matrix_of(entry)))
                .map_or(Ok(()), |entry| Err(refusal(&format!("the matrix at index {entry}")))),
        }
    }

    pub fn has_maps(&self) -> bool {
        matches!(self.kind, Kind::Maps | Kind::RelativeMaps)
    }

    pub fn maps_are_aligned(&self) -> bool {
        self.map_x.is_aligned(4, 3) && self.map_y.is_aligned(4, 3)
    }

    /// From output to source.
    pub fn matrix_of(&self, image: usize) -> [f32; 9] {
        if !self.matrices.is_present() {
            return self.matrix.m;
        }
        let entry = entry_for(&self.matrices, image);
        let given = completed(self.kind, |i| self.matrices.get_f64([entry, i / 3, i % 3]));
        to_source(given, self.matrices_are_inverse != 0)
    }

    /// The points of consecutive output pixels. `m` is their image's `matrix_of`.
    #[inline(always)]
    pub fn find_points(&self, m: &[f32; 9], start: [usize; 3], xs: &mut [f32], ys: &mut [f32]) {
        let [image, row, left] = start;
        let (y, entry) = (row as f32, entry_for(&self.map_x, image));
        if self.map_x.is_present() {
            for (map, values) in [(&self.map_x, &mut *xs), (&self.map_y, &mut *ys)] {
                map.read_pixels([entry, row, left], values.len(), values);
            }
        }
        // A loop for each kind, so that each vectorises.
        let points = xs
            .iter_mut()
            .zip(ys)
            .enumerate()
            .map(|(i, point)| (point, (left as i32 + i as i32) as f32));
        match self.kind {
            Kind::Affine => {
                for ((across, down), x) in points {
                    (*across, *down) = (apply(m, 0, x, y), apply(m, 1, x, y));
                }
            }
            Kind::Perspective => {
                for ((across, down), x) in points {
                    let scale = 1.0 / apply(m, 2, x, y);
                    (*across, *down) = (apply(m, 0, x, y) * scale, apply(m, 1, x, y) * scale);
                }
            }
            Kind::Maps => {}
            Kind::RelativeMaps => {
                for ((across, down), x) in points {
                    (*across, *down) = (*across + x, *down + y);
                }
            }
        }
    }
}

#[inline(always)]
fn apply(m: &[f32; 9], row: usize, x: f32, y: f32) -> f32 {
    m[3 * row + 1].mul_add(y, m[3 * row].mul_add(x, m[3 * row + 2]))
}

#[inline(always)]
fn entry_for(table: &View<3>, image: usize) -> usize {
    if table.shape()[0] == 1 { 0 } else { image }
}

fn completed(kind: Kind, entry: impl Fn(usize) -> f64) -> [f64; 9] {
    let is_stored = |i| i < 6 || kind == Kind::Perspective;
    std::array::from_fn(|i| if is_stored(i) { entry(i) } else { f64::from(i == 8) })
}
