//! Which source pixels an output pixel reads, along one axis, as in `kernels/image/taps.cuh`.

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Interpolation {
    Nearest,
    Linear,
}

/// Pixel `first`, with `weight` of the next one. At the last pixel the weight is zero.
#[derive(Clone, Copy)]
pub struct Tap {
    pub first: usize,
    pub weight: f32,
}

impl Tap {
    /// Positions are exact integers over 2 × `to`, at any image size.
    pub fn new(interpolation: Interpolation, index: usize, from: usize, to: usize) -> Self {
        let whole = |first: usize| Self { first: first.min(from - 1), weight: 0.0 };
        if interpolation == Interpolation::Nearest {
            return whole((index as f64 * (1.0 / (to as f64 / from as f64))) as usize);
        }
        let position = ((2 * index + 1) * from).saturating_sub(to);
        let (first, rest) = (position / (2 * to), position % (2 * to));
        if first >= from - 1 {
            return whole(first);
        }
        Self { first, weight: rest as f32 / (2 * to) as f32 }
    }

    pub fn second(self) -> usize {
        self.first + usize::from(self.weight > 0.0)
    }
}
