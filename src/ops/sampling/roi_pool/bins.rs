//! The bins of `roi_pool` and their samples, with the arithmetic of `roi_bins.cuh` and `roi_locate.cu`
//! in `kernels/sampling`. Pairs are across, and then down.

use super::{BinRule, Rotation};
use crate::cuda::kernels::sampling::roi_bins::{FARTHEST, MOST_BIN_SAMPLES, RoiBins};
use crate::cuda::kernels::sampling::roi_locate::Locating;
use crate::ops::boxes::rotated::direction;
use crate::ops::precision::Precision;
use std::ops::Range;

/// Where a sample lies along one axis of the map. Just outside, it takes the nearest pixel.
#[derive(Clone, Copy)]
pub struct AxisSample<R> {
    pub position: R,
    pub fraction: R,
    pub pixels: [usize; 2],
}

impl<R: Precision> AxisSample<R> {
    #[inline(always)]
    fn new(position: R, length: u32, rule: BinRule) -> Option<Self> {
        let margin = if rule == BinRule::Rfcn { R::HALF } else { R::ONE };
        let last = R::of_index(length as usize) - R::ONE;
        (position >= -margin && position <= last + margin && length != 0).then(|| {
            let clamped = position.max(R::ZERO).min(last);
            let low = clamped.to_index();
            let pixels = [low, (low + 1).min(length as usize - 1)];
            Self { position, fraction: clamped - R::of_index(low), pixels }
        })
    }

    #[inline(always)]
    pub fn share(&self, step: usize) -> R {
        if step == 0 { R::ONE - self.fraction } else { self.fraction }
    }
}

/// What an RoI's first column names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Image {
    Number(usize),
    Padding,
    Unknown,
}

impl Image {
    pub fn of<R: Precision>(p: &Locating, roi: usize) -> Self {
        let image = R::read(&p.boxes, [roi, 0]);
        match image > -R::ONE && image.to_index() < p.roi_bins.images as usize {
            true => Self::Number(image.to_index()),
            false if image.ceil() == -R::ONE => Self::Padding,
            false => Self::Unknown,
        }
    }
}

/// A bin whose place is known.
#[derive(Clone, Default)]
pub struct Bin<R> {
    pub origin: [R; 2],
    pub size: [R; 2],
    pub centre: [R; 2],
    pub cos: R,
    pub sin: R,
    pub reach: [R; 2],
    pub divisor: R,
    pub samples: [usize; 2],
    /// The samples that may be on the map, and one more on each side. For a window, its pixels.
    pub on_map: [Range<usize>; 2],
    pub group: usize,
}

fn near<R: Precision>(value: R) -> Option<R> {
    (value.abs() < R::rounded(FARTHEST)).then_some(value)
}

impl<R: Precision> Bin<R> {
    fn place_window(
        &mut self,
        p: &Locating,
        axis: usize,
        [from, to]: [R; 2],
        index: usize,
    ) -> Option<()> {
        let (RoiBins { rule, shape, map, .. }, scale) = (p.roi_bins, R::rounded(p.scale));
        let (count, own) = (R::of_index(shape[axis] as usize), R::of_index(index));
        let (size, first, last);
        if rule == BinRule::Unrounded {
            let start = near(from * scale)?;
            size = (near((to + R::ONE) * scale)? - start) / count;
            (first, last) =
                (own.mul_add(size, start).floor(), (own + R::ONE).mul_add(size, start).ceil());
        } else {
            let start = near((from * scale).round())?;
            let length = near((to * scale).round())? - start;
            size =
                if rule == BinRule::Rounded { length + R::ONE } else { length }.max(R::ONE) / count;
            (first, last) = ((own * size).floor() + start, ((own + R::ONE) * size).ceil() + start);
        }
        let clipped = |at: R| at.to_index().min(map[axis] as usize);
        self.on_map[axis] = clipped(first)..if size > R::ZERO { clipped(last) } else { 0 };
        self.samples[axis] = self.on_map[axis].len();
        Some(())
    }

    /// A rotated box gives its centre and its length.
    fn place_samples(
        &mut self,
        p: &Locating,
        axis: usize,
        [mut from, mut to]: [R; 2],
        index: usize,
        offset: Option<R>,
    ) -> Option<()> {
        let (rule, scale, is_upright) =
            (p.roi_bins.rule, R::rounded(p.scale), p.rotation == Rotation::Upright);
        let shift = if rule == BinRule::Unaligned { R::ZERO } else { R::HALF };
        if rule == BinRule::Rfcn {
            (from, to) = (from.round(), to.round() + R::ONE);
        }
        let mut start = near(from * scale - shift)?;
        let mut length = near(if is_upright { (to * scale - shift) - start } else { to * scale })?;
        if rule != BinRule::HalfPixel {
            length = length.max(if rule == BinRule::Rfcn { R::rounded(0.1) } else { R::ONE });
        }
        if !is_upright {
            (self.centre[axis], start) = (start, -length * R::HALF);
        }
        self.size[axis] = length / R::of_index(p.roi_bins.shape[axis] as usize);
        self.reach[axis] = R::rounded(p.offset_scale) * length;
        let start = offset.map_or(start, |offset| start + self.reach[axis] * offset);
        self.origin[axis] = near(start + R::of_index(index) * self.size[axis])?;
        let adaptive = self.size[axis].ceil().to_index().min(MOST_BIN_SAMPLES);
        self.samples[axis] = if p.ratio != 0 { p.ratio as usize } else { adaptive };
        Some(())
    }

    /// Widened for rounding.
    fn samples_on_map(&self, map: [u32; 2]) -> [Range<usize>; 2] {
        let Self { origin, size, centre, cos, sin, .. } = *self;
        let half = map.map(|length| R::of_index(length as usize + 1) * R::HALF);
        let middle = [0, 1].map(|axis| half[axis] - R::ONE - centre[axis]);
        let parts = [middle, centre, half, origin, size].into_iter().flatten();
        let slack = parts.fold(R::ZERO, |sum, part| sum + part.abs()) * R::rounded(0.5f64.powi(20));
        let turned = [middle[0] * cos - middle[1] * sin, middle[0] * sin + middle[1] * cos];
        [0, 1].map(|axis| {
            let count = R::of_index(self.samples[axis]);
            let density = count / size[axis];
            let extent = cos.abs() * half[axis] + sin.abs() * half[1 - axis];
            let (at, radius) =
                ((turned[axis] - origin[axis]) * density, (extent + slack) * density.abs());
            // For NaN, as from a bin of no size, these take every sample.
            let first = ((at - radius).floor() - R::ONE).max(R::ZERO).min(count);
            first.to_index()..((at + radius).ceil() + R::ONE).min(count).to_index()
        })
    }

    /// None if its place is not finite.
    pub fn locate(p: &Locating, roi: usize, index: [usize; 2]) -> Option<Self> {
        let RoiBins { rule, shape, map, .. } = p.roi_bins;
        let field = |i| R::read(&p.boxes, [roi, i]);
        let angle = if p.rotation == Rotation::Upright { R::ZERO } else { field(5) };
        let mut bin = (field(0).is_finite() && angle.is_finite()).then(Self::default)?;
        for axis in 0..2 {
            let ends = [field(1 + axis), field(3 + axis)];
            let offset = p
                .offsets
                .is_present()
                .then(|| R::read(&p.offsets, [roi, axis, index[1], index[0]]));
            match rule.gives_windows() {
                true => bin.place_window(p, axis, ends, index[axis])?,
                false => bin.place_samples(p, axis, ends, index[axis], offset)?,
            }
        }
        (bin.cos, bin.sin) = match p.rotation {
            Rotation::Upright => (R::ONE, R::ZERO),
            Rotation::CounterClockwise => direction(angle),
            Rotation::Clockwise => direction(-angle),
        };
        if !rule.gives_windows() {
            bin.on_map = bin.samples_on_map(map);
        }
        let [across, down] = [0, 1].map(|axis| {
            let is_inside =
                |&i: &usize| AxisSample::new(bin.along(axis, i, rule), map[axis], rule).is_some();
            let all = 0..bin.samples[axis];
            if rule == BinRule::Rfcn { all.filter(is_inside).count() } else { all.len() }
        });
        let group = |axis: usize| index[axis] * p.groups[axis] as usize / shape[axis] as usize;
        let (divisor, group) =
            (R::of_index((across * down).max(1)), group(1) * p.groups[0] as usize + group(0));
        Some(Self { divisor, group, ..bin })
    }

    #[inline(always)]
    fn along(&self, axis: usize, sample: usize, rule: BinRule) -> R {
        let phase = if rule == BinRule::Rfcn { R::ZERO } else { R::HALF };
        self.origin[axis]
            + (R::of_index(sample) + phase) * self.size[axis] / R::of_index(self.samples[axis])
    }

    pub fn is_empty(&self) -> bool {
        self.on_map.iter().any(Range::is_empty)
    }

    /// Row by row, each sample's number, and where it lies unless that is outside the map.
    #[inline(always)]
    pub fn samples(
        &self,
        bins: &RoiBins,
    ) -> impl Iterator<Item = (i32, Option<[AxisSample<R>; 2]>)> {
        let (RoiBins { rule, map, .. }, [columns, rows]) = (*bins, self.on_map.clone());
        let indices = rows.flat_map(move |row| columns.clone().map(move |column| (column, row)));
        indices.map(move |(column, row)| {
            let (u, v) = (self.along(0, column, rule), self.along(1, row, rule));
            let x = AxisSample::new(v * self.sin + u * self.cos + self.centre[0], map[0], rule);
            let y = AxisSample::new(v * self.cos - u * self.sin + self.centre[1], map[1], rule);
            ((row * self.samples[0] + column) as i32, x.zip(y).map(Into::into))
        })
    }

    /// Whether an argmax is -1, or one of the samples.
    pub fn has_sample(&self, bins: &RoiBins, number: i32) -> bool {
        let (own, width) = (number as u32 as usize, bins.map[0].max(1) as usize);
        number == -1
            || match bins.rule.gives_windows() {
                true => {
                    self.on_map[0].contains(&(own % width))
                        && self.on_map[1].contains(&(own / width))
                }
                false => own < self.samples[0] * self.samples[1],
            }
    }
}
