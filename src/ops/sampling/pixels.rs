//! For the CPU paths: one image of a map, with each pixel's channels side by side.

use crate::error::Result;
use crate::ops::heap::{filled, reserved};
use crate::ops::precision::Precision;
use crate::tensor::View;
use std::ops::Range;

/// A row is copied or zeroed on its first use, so a few boxes on a large map take little time.
pub struct Pixels<R> {
    /// By group, channel, y and x, after the image.
    planes: View<5>,
    image: usize,
    /// Whether the rows start as zeros, to be written to the planes.
    is_result: bool,
    values: Vec<R>,
    starts: Vec<Option<usize>>,
    channels: usize,
}

impl<R: Precision> Pixels<R> {
    fn new(planes: View<5>, is_result: bool) -> Result<Self> {
        let [images, groups, channels, height, width] = planes.shape();
        let (channels, height) = (groups * channels, if images == 0 { 0 } else { height });
        let values = reserved((height * width).saturating_mul(channels))?;
        Ok(Self { planes, image: 0, is_result, values, starts: filled(height, None)?, channels })
    }

    pub fn to_read(planes: View<5>) -> Result<Self> {
        Self::new(planes, false)
    }

    pub fn to_write(planes: View<5>) -> Result<Self> {
        Self::new(planes, true)
    }

    pub fn turn_to(&mut self, image: usize) {
        self.image = image;
        self.values.clear();
        self.starts.fill(None);
    }

    /// Calls `visit(index in the planes, index in a row)` for each element of one.
    fn for_each_in_row(
        planes: &View<5>,
        image: usize,
        y: usize,
        mut visit: impl FnMut([usize; 5], usize),
    ) {
        let [_, groups, channels, _, width] = planes.shape();
        for own in 0..if width == 0 { 0 } else { groups * channels } {
            let (group, channel) = (own / channels, own % channels);
            (0..width)
                .for_each(|x| visit([image, group, channel, y, x], x * groups * channels + own));
        }
    }

    /// Makes these rows ready for `at`.
    pub fn prepare(&mut self, rows: Range<usize>) {
        for y in rows {
            if self.starts[y].is_some() {
                continue;
            }
            let (start, planes) = (self.values.len(), &self.planes);
            self.starts[y] = Some(start);
            self.values.resize(start + planes.shape()[4] * self.channels, R::ZERO);
            if !self.is_result {
                let row = &mut self.values[start..];
                Self::for_each_in_row(planes, self.image, y, |at, i| row[i] = R::read(planes, at));
            }
        }
    }

    #[inline(always)]
    fn range(&self, y: usize, x: usize) -> Range<usize> {
        let start = self.starts[y].expect("the row is prepared") + x * self.channels;
        start..start + self.channels
    }

    #[inline(always)]
    pub fn at(&self, y: usize, x: usize) -> &[R] {
        &self.values[self.range(y, x)]
    }

    #[inline(always)]
    pub fn at_mut(&mut self, y: usize, x: usize) -> &mut [R] {
        let range = self.range(y, x);
        &mut self.values[range]
    }

    /// Writes the image, with `elsewhere` in the rows that were not prepared.
    pub fn store(&self, elsewhere: R) {
        self.store_rows(0..self.starts.len(), elsewhere);
    }

    pub fn store_rows(&self, rows: Range<usize>, elsewhere: R) {
        for (y, start) in rows.clone().zip(&self.starts[rows]) {
            Self::for_each_in_row(&self.planes, self.image, y, |at, i| {
                start.map_or(elsewhere, |start| self.values[start + i]).write(&self.planes, at);
            });
        }
    }
}

/// A tensor of [N, C, H, W] as one group.
pub fn ungrouped(map: View<4>) -> View<5> {
    map.split(1, [1, map.shape()[1]])
}

#[inline(always)]
pub fn add_weighted<R: Precision>(sums: &mut [R], weight: R, values: &[R]) {
    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum = weight.mul_add(value, *sum));
}

/// In several chains, which the compiler can run as one vector.
#[inline(always)]
pub fn dot<R: Precision>(a: &[R], b: &[R]) -> R {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [R::ZERO; 8];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|i| sums[i] + a[i] * b[i]);
    }
    a_rest.iter().zip(b_rest).map(|(&a, &b)| a * b).chain(sums).fold(R::ZERO, R::add)
}
