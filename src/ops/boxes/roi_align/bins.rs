//! Where an RoI's samples fall, with the arithmetic of `kernels/boxes/roi_align_bins.cuh`.

use super::{Pooling, Sampling, Variant};
use crate::cuda::kernels::boxes::roi_align_bins::MOST_SAMPLES;
use crate::ops::precision::Precision;
use crate::ops::{INB_WARN_NOT_FINITE, INB_WARN_OUT_OF_RANGE};
use std::ops::Range;

#[derive(Clone, Copy, Default)]
pub struct Tap<R> {
    pub pixel: usize,
    pub weight: R,
}

/// The samples of one bin that count, along one axis, in rising order.
#[derive(Clone, Default)]
pub struct Bin<R> {
    first: R,
    last: R,
    step: R,
    density: R,
    count: R,
    /// Of one sample in the mean.
    share: R,
    size: usize,
    /// Those that the samples reach.
    pub pixels: Range<usize>,
}

impl<R: Precision> Bin<R> {
    fn samples_below(&self, place: R) -> R {
        if place <= self.first {
            R::ZERO
        } else if place > self.last {
            self.count
        } else {
            ((place - self.first) * self.density).ceil().min(self.count)
        }
    }

    /// For one of `pixels`.
    pub fn tap_at(&self, pixel: usize) -> Tap<R> {
        let (place, at_start, at_end) = (R::of_index(pixel), pixel == 0, pixel == self.size - 1);
        let (begin, middle) = (self.samples_below(place - R::ONE), self.samples_below(place));
        let end = if at_end { self.count } else { self.samples_below(place + R::ONE) };
        // The weight is linear on each side of the pixel, so the mean sample stands for all.
        let mean_weight = |from: R, to: R| {
            let distance = (self.first - place) + (from + to - R::ONE) * R::HALF * self.step;
            (R::ONE - distance.abs()).max(R::ZERO)
        };
        let before = if at_start { R::ONE } else { mean_weight(begin, middle) };
        let after = if at_end { R::ONE } else { mean_weight(middle, end) };
        Tap { pixel, weight: ((middle - begin) * before + (end - middle) * after) * self.share }
    }

    /// A tap for each pixel reached, or two for each sample if that makes fewer.
    pub fn taps(&self) -> impl Iterator<Item = Tap<R>> {
        let taps = self.pixels.len().min(2 * self.count.to_index());
        (0..taps).map(move |index| {
            if taps == self.pixels.len() {
                return self.tap_at(self.pixels.start + index);
            }
            let end = self.size - 1;
            let place = self.first + R::of_index(index / 2) * self.step;
            let place = place.max(R::ZERO).min(R::of_index(end));
            let fraction = place - place.floor();
            let weight = if index % 2 == 1 { fraction } else { R::ONE - fraction };
            Tap { pixel: end.min(place.to_index() + index % 2), weight: weight * self.share }
        })
    }
}

/// An RoI along one axis, in pixels of the map.
#[derive(Clone, Copy)]
pub struct Extent<R> {
    start: R,
    length: R,
    ratio: i32,
}

impl<R: Precision> Extent<R> {
    fn new(from: R, to: R, Sampling { wide_scale, ratio, variant, .. }: Sampling) -> Self {
        let (shift, to, least) = match variant {
            Variant::Unaligned => (R::ZERO, to, R::ONE),
            Variant::HalfPixel => (R::HALF, to, f32::NEG_INFINITY.into()),
            Variant::Mmdet1 => (R::ZERO, to + R::ONE, R::ZERO),
        };
        let scale = R::rounded(wide_scale);
        let start = from * scale - shift;
        let length = (to * scale - shift) - start;
        Self { start, length: if length.is_finite() { length.max(least) } else { length }, ratio }
    }

    pub fn bin(self, index: usize, bins: usize, size: usize) -> Bin<R> {
        let width = self.length / R::of_index(bins);
        let samples = if self.ratio > 0 { R::rounded(self.ratio.into()) } else { width.ceil() };
        let samples = samples.min(MOST_SAMPLES.into());
        if samples < R::ONE || size == 0 {
            return Bin::default();
        }
        // Rounded as in torchvision, since a sample just off the map counts for nothing.
        let origin = self.start + R::of_index(index) * width;
        let place = |i: R| {
            let from_origin = if width < R::ZERO { samples - R::ONE - i } else { i };
            origin + (from_origin + R::HALF) * width / samples
        };
        let count_while = |holds: &dyn Fn(R) -> bool| {
            let (mut least, mut most) = (R::ZERO, samples);
            while least < most {
                let middle = ((least + most) * R::HALF).floor();
                if holds(place(middle)) { least = middle + R::ONE } else { most = middle }
            }
            least
        };
        let begin = count_while(&|at| at < -R::ONE);
        let end = count_while(&|at| at <= R::of_index(size));
        if begin >= end {
            return Bin::default();
        }
        let (first, last, count) = (place(begin), place(end - R::ONE), end - begin);
        let share = R::ONE / samples;
        let step = width.abs() * share;
        let pixels = first.to_index().min(size - 1)..(last.to_index() + 2).min(size);
        Bin { first, last, step, density: R::ONE / step, count, share, size, pixels }
    }
}

/// What an RoI's row says about where it lies. Unless that is known, its result is NaN.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Padding,
    OnImage(usize),
    /// It has a coordinate that is not finite.
    SomewhereOn(usize),
    /// It names no image that exists.
    Unknown,
}

pub struct Roi<R> {
    pub down: Extent<R>,
    pub across: Extent<R>,
    pub place: Place,
    /// Its first column, if that is finite and out of range.
    pub stray_image: Option<f64>,
    pub warnings: i32,
}

impl<R: Precision> Roi<R> {
    pub fn read(pooling: &Pooling, index: usize) -> Self {
        let (boxes, sampling, images) = (&pooling.boxes, pooling.sampling, pooling.map.shape()[0]);
        let [image, x1, y1, x2, y2] = std::array::from_fn(|i| R::read(boxes, [index, i]));
        let (down, across) = (Extent::new(y1, y2, sampling), Extent::new(x1, x2, sampling));
        if image.ceil() == -R::ONE || pooling.is_elsewhere(index) {
            return Self { down, across, place: Place::Padding, stray_image: None, warnings: 0 };
        }
        let exists = image > -R::ONE && image.to_index() < images;
        let finite = [image, down.length, across.length].iter().all(|value| value.is_finite());
        let place = match (exists, finite) {
            (true, true) => Place::OnImage(image.to_index()),
            (true, false) => Place::SomewhereOn(image.to_index()),
            (false, _) => Place::Unknown,
        };
        let longest = down.length.abs().max(across.length.abs());
        let warnings = match longest.max(R::rounded(sampling.ratio.into())) {
            _ if !finite => INB_WARN_NOT_FINITE,
            samples if samples > MOST_SAMPLES.into() => INB_WARN_OUT_OF_RANGE,
            _ => 0,
        };
        let stray_image = (!exists && image.is_finite()).then(|| image.into());
        Self { down, across, place, stray_image, warnings }
    }

    /// The image that it is pooled from.
    pub fn image(&self) -> Option<usize> {
        if let Place::OnImage(image) = self.place { Some(image) } else { None }
    }
}
