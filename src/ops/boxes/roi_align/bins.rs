//! Where an RoI's samples fall, with the arithmetic of `kernels/boxes/roi_align_bins.cuh`.

use super::{Sampling, Variant};
use crate::ops::{INB_WARN_NOT_FINITE, INB_WARN_OUT_OF_RANGE};
use crate::tensor::View;
use std::ops::Range;

/// Up to here f32 holds half-integers.
const MOST_SAMPLES: f32 = (1 << 23) as f32;

#[derive(Clone, Copy, Default)]
pub struct Tap {
    pub pixel: usize,
    pub weight: f32,
}

/// The samples of one bin that count, along one axis, in rising order.
#[derive(Clone, Default)]
pub struct Bin {
    first: f32,
    last: f32,
    step: f32,
    density: f32,
    count: f32,
    /// Of one sample in the mean.
    share: f32,
    size: usize,
    /// Those that the samples reach.
    pub pixels: Range<usize>,
}

impl Bin {
    fn samples_below(&self, place: f32) -> f32 {
        if place <= self.first {
            0.0
        } else if place > self.last {
            self.count
        } else {
            ((place - self.first) * self.density).ceil().min(self.count)
        }
    }

    /// For one of `pixels`.
    pub fn tap_at(&self, pixel: usize) -> Tap {
        let (place, at_start, at_end) = (pixel as f32, pixel == 0, pixel == self.size - 1);
        let (begin, middle) = (self.samples_below(place - 1.0), self.samples_below(place));
        let end = if at_end { self.count } else { self.samples_below(place + 1.0) };
        // The weight is linear on each side of the pixel, so the mean sample stands for all.
        let mean_weight = |from: f32, to: f32| {
            (1.0 - ((self.first - place) + (from + to - 1.0) * 0.5 * self.step).abs()).max(0.0)
        };
        let before = if at_start { 1.0 } else { mean_weight(begin, middle) };
        let after = if at_end { 1.0 } else { mean_weight(middle, end) };
        Tap { pixel, weight: ((middle - begin) * before + (end - middle) * after) * self.share }
    }

    /// A tap for each pixel reached, or two for each sample if that makes fewer.
    pub fn taps(&self) -> impl Iterator<Item = Tap> {
        let taps = self.pixels.len().min(2 * self.count as usize);
        (0..taps).map(move |index| {
            if taps == self.pixels.len() {
                return self.tap_at(self.pixels.start + index);
            }
            let end = self.size - 1;
            let place = (self.first + (index / 2) as f32 * self.step).clamp(0.0, end as f32);
            let fraction = place - place.floor();
            let weight = if index % 2 == 1 { fraction } else { 1.0 - fraction };
            Tap { pixel: end.min(place as usize + index % 2), weight: weight * self.share }
        })
    }
}

/// An RoI along one axis, in pixels of the map.
#[derive(Clone, Copy)]
pub struct Extent {
    start: f32,
    length: f32,
    ratio: i32,
}

impl Extent {
    fn new(from: f32, to: f32, Sampling { scale, ratio, variant }: Sampling) -> Self {
        let (shift, to, least) = match variant {
            Variant::Unaligned => (0.0, to, 1.0),
            Variant::HalfPixel => (0.5, to, f32::MIN),
            Variant::Mmdet1 => (0.0, to + 1.0, 0.0),
        };
        let start = from * scale - shift;
        let length = (to * scale - shift) - start;
        Self { start, length: if length.is_finite() { length.max(least) } else { length }, ratio }
    }

    pub fn bin(self, index: usize, bins: usize, size: usize) -> Bin {
        let width = self.length / bins as f32;
        let samples = if self.ratio > 0 { self.ratio as f32 } else { width.ceil() };
        let samples = samples.min(MOST_SAMPLES);
        if samples < 1.0 || size == 0 {
            return Bin::default();
        }
        // Rounded as in torchvision, since a sample just off the map counts for nothing.
        let origin = self.start + index as f32 * width;
        let place = |i: f32| {
            origin + (if width < 0.0 { samples - 1.0 - i } else { i } + 0.5) * width / samples
        };
        let count_while = |holds: &dyn Fn(f32) -> bool| {
            let (mut least, mut most) = (0.0, samples);
            while least < most {
                let middle = ((least + most) * 0.5).floor();
                if holds(place(middle)) { least = middle + 1.0 } else { most = middle }
            }
            least
        };
        let (begin, end) = (count_while(&|at| at < -1.0), count_while(&|at| at <= size as f32));
        if begin >= end {
            return Bin::default();
        }
        let (first, last, count) = (place(begin), place(end - 1.0), end - begin);
        let share = 1.0 / samples;
        let step = width.abs() * share;
        let pixels = (first as usize).min(size - 1)..(last as usize + 2).min(size);
        Bin { first, last, step, density: 1.0 / step, count, share, size, pixels }
    }
}

pub struct Roi {
    pub down: Extent,
    pub across: Extent,
    /// `None` for an RoI that is left out.
    pub image: Option<usize>,
    pub warnings: i32,
}

impl Roi {
    pub fn read(boxes: &View<2>, index: usize, sampling: Sampling, images: usize) -> Self {
        let [image, x1, y1, x2, y2] = std::array::from_fn(|i| boxes.get_f32([index, i]));
        let (down, across) = (Extent::new(y1, y2, sampling), Extent::new(x1, x2, sampling));
        let (image, warnings) =
            if ![image, down.length, across.length].iter().all(|v| v.is_finite()) {
                (None, INB_WARN_NOT_FINITE)
            } else if image <= -1.0 || image as usize >= images {
                (None, INB_WARN_OUT_OF_RANGE)
            } else {
                let most = down.length.abs().max(across.length.abs()).max(sampling.ratio as f32);
                (Some(image as usize), if most > MOST_SAMPLES { INB_WARN_OUT_OF_RANGE } else { 0 })
            };
        Self { down, across, image, warnings }
    }
}
