//! Boxes that are turned about the vertical: `kernels/boxes/solid.cuh`, operation for operation.

pub use crate::cuda::kernels::boxes::solid::{BoxPairs, Divisor};
use crate::ops::boxes::rotated::{self, Rotated};
use crate::ops::precision::Precision;
use crate::ops::{Call, INB_WARN_NOT_FINITE};
use crate::tensor::View;

impl BoxPairs {
    /// Of the five fields of a rotated box, and then of z and the height.
    pub fn columns(&self) -> &'static [usize] {
        if self.a.shape()[1] == 7 { &[0, 1, 3, 4, 6, 2, 5] } else { &[0, 1, 2, 3, 4] }
    }

    /// How many of those count.
    pub fn fields(&self) -> usize {
        if self.has_heights { 7 } else { 5 }
    }
}

#[derive(Clone, Copy)]
pub struct Solid<T> {
    pub base: Rotated<T>,
    pub z: T,
    pub height: T,
    /// Whether the length, and the width, count as negative in its own area.
    pub is_flipped: [bool; 2],
}

impl<T: Precision> Solid<T> {
    /// `None` for a box that is not finite.
    pub fn read(p: &BoxPairs, boxes: &View<2>, row: usize, call: &Call) -> Option<Self> {
        let mut fields = [T::ONE; 7];
        for (field, &column) in fields.iter_mut().zip(&p.columns()[..p.fields()]) {
            *field = T::read(boxes, [row, column]);
        }
        let is_finite = fields.into_iter().all(T::is_finite);
        call.warn_if(!is_finite && p.warnings.is_present(), INB_WARN_NOT_FINITE);
        let [x, y, w, h, angle, z, height] = fields;
        let is_flipped = [w, h].map(|side| p.has_signs && side < T::ZERO);
        let (w, h) = if p.has_signs { (w.abs(), h.abs()) } else { (w, h) };
        let (w, height) = if height > T::ZERO { (w, height) } else { (T::ZERO, T::ONE) };
        is_finite.then(|| Self {
            base: Rotated::new(x, y, w, h, angle * p.turn.into()),
            z,
            height,
            is_flipped,
        })
    }

    pub fn sign(&self) -> T {
        if self.is_flipped[0] == self.is_flipped[1] { T::ONE } else { -T::ONE }
    }

    pub fn bottom(&self, p: &BoxPairs, from: T) -> T {
        (self.z - from) - self.height * p.sunk.into()
    }

    pub fn top(&self, p: &BoxPairs, from: T) -> T {
        (self.z - from) + self.height * (1.0 - p.sunk).into()
    }
}

/// Heights are in a unit that keeps the volumes from overflowing.
pub struct Overlap<T> {
    pub area: T,
    pub height: T,
    pub unit: T,
    pub volume: T,
    pub whole: T,
}

impl<T: Precision> Overlap<T> {
    #[inline]
    pub fn new(p: &BoxPairs, a: &Solid<T>, b: &Solid<T>) -> Self {
        let (area, mut height, mut unit) = (rotated::overlap(&a.base, &b.base), T::ONE, T::ONE);
        let (mut of_a, mut of_b) = (a.sign() * a.base.area(), b.sign() * b.base.area());
        if p.has_heights {
            let span = a.top(p, a.z).min(b.top(p, a.z)) - a.bottom(p, a.z).max(b.bottom(p, a.z));
            unit = match p.divisor {
                Divisor::Union => a.height.max(b.height),
                Divisor::FirstBox => a.height,
                Divisor::Nothing => T::ONE,
            };
            height = span.max(T::ZERO).min(a.height.min(b.height)) / unit;
            (of_a, of_b) = (of_a * (a.height / unit), of_b * (b.height / unit));
        }
        let volume = area * height;
        let whole = match p.divisor {
            Divisor::Union => of_a + (of_b - volume),
            Divisor::FirstBox => of_a,
            Divisor::Nothing => T::ONE,
        };
        Self { area, height, unit, volume, whole }
    }

    pub fn ratio(&self) -> T {
        if self.volume == T::ZERO { T::ZERO } else { self.volume / self.whole }
    }
}
