//! Bilinear sampling of a map that is zero outside its pixels, as in `kernels/sampling/bilinear.cuh`.

use super::levels::Level;
use crate::ops::precision::Precision;

/// Corners are numbered left to right, and then top to bottom.
#[derive(Clone, Copy, Default)]
pub struct Bilinear<R> {
    pub pixels: [Option<usize>; 4],
    pub across: R,
    pub down: R,
    /// Whether it is less than a pixel outside the map. If not, it has no corner.
    pub is_inside: bool,
}

impl<R: Precision> Bilinear<R> {
    /// Pixel centres are at whole positions. With `has_open_border`, -1 itself is outside.
    #[inline]
    pub fn new(x: R, y: R, level: Level, has_open_border: bool) -> Self {
        let is_within = |position: R, length: usize| {
            let is_after_start = position > -R::ONE || (position == -R::ONE && !has_open_border);
            is_after_start && position < R::of_index(length) && length != 0
        };
        if !is_within(x, level.width) || !is_within(y, level.height) {
            return Self::default();
        }
        let (left, top) = (x.floor(), y.floor());
        let index = |first: R, step: usize, length: usize| {
            let index =
                if first < R::ZERO { step.checked_sub(1)? } else { first.to_index() + step };
            (index < length).then_some(index)
        };
        let pixels = std::array::from_fn(|corner| {
            let row = index(top, corner / 2, level.height)?;
            Some(level.start + row * level.width + index(left, corner % 2, level.width)?)
        });
        Self { pixels, across: x - left, down: y - top, is_inside: true }
    }

    #[inline]
    pub fn shares(&self) -> [R; 4] {
        let (left, top) = (R::ONE - self.across, R::ONE - self.down);
        [left * top, self.across * top, left * self.down, self.across * self.down]
    }

    /// From the values at the corners: the sample, and its slopes along x and y.
    #[inline]
    pub fn value_and_slopes(&self, at: [R; 4]) -> [R; 3] {
        let (shares, Self { across, down, .. }) = (self.shares(), *self);
        [
            shares[0] * at[0] + shares[1] * at[1] + shares[2] * at[2] + shares[3] * at[3],
            (R::ONE - down) * (at[1] - at[0]) + down * (at[3] - at[2]),
            (R::ONE - across) * (at[2] - at[0]) + across * (at[3] - at[1]),
        ]
    }
}
