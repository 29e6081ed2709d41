//! How each library resizes, as filters along two axes.

use super::resample::{Axis, Edge, Filter, Position};
use super::{Convention, Interpolation};
use crate::error::Result;
use crate::tensor::Dtype;

#[derive(Clone, Copy)]
pub struct Method {
    pub interpolation: Interpolation,
    pub convention: Convention,
    pub antialias: bool,
}

/// One axis's lengths, and the factor that it is sampled by instead of their ratio.
#[derive(Clone, Copy)]
pub struct Lengths {
    pub from: usize,
    pub to: usize,
    pub factor: Option<f64>,
}

impl Lengths {
    /// The source pixels for each output pixel, as a numerator and a denominator. A whole ratio
    /// stands alone, so that no product with it is rounded.
    fn fraction(self) -> (f64, f64) {
        match self.factor {
            Some(factor) => (1.0 / factor, 1.0),
            None if self.from.is_multiple_of(self.to) => ((self.from / self.to) as f64, 1.0),
            None => (self.from as f64, self.to as f64),
        }
    }

    fn ratio(self) -> f64 {
        self.fraction().0 / self.fraction().1
    }

    /// `cv::resize` rounds twice.
    fn opencv_ratio(self) -> f64 {
        1.0 / self.factor.unwrap_or(self.to as f64 / self.from as f64)
    }

    /// An axis that picks the pixel at (d × `step` + `origin`) / `divisor`.
    pub fn picking(self, step: f64, origin: f64, divisor: f64) -> Axis {
        Axis {
            step,
            origin,
            divisor,
            radius: 0.5,
            inverse_width: 1.0,
            shape: 0.0,
            from: self.from as u32,
            to: self.to as u32,
            most_taps: 1,
            filter: Filter::Nearest,
            position: Position::Exact,
            edge: Edge::Drop,
        }
    }

    fn centres(self) -> Axis {
        let (from, to) = self.fraction();
        self.picking(from, from / 2.0, to)
    }

    /// Picks at (d + `offset`) × the ratio in f32, for as long as f32 can count the pixels.
    fn picking_in_f32(self, offset: f64) -> Axis {
        let (from, to) = self.fraction();
        if self.from.max(self.to) > 1 << 22 {
            return self.picking(from, from * offset, to);
        }
        let ratio = f64::from(self.ratio() as f32);
        Axis { position: Position::Single, ..self.picking(ratio, ratio * offset, 1.0) }
    }
}

impl Axis {
    pub fn filtered(self, filter: Filter, shape: f64, radius: f64, edge: Edge) -> Self {
        let most_taps = ((2.0 * radius).ceil() as u32).min(self.from);
        Self { filter, shape: shape as f32, radius, most_taps, edge, ..self }
    }

    /// Averages over an output pixel, which meets one source pixel more unless their edges agree.
    fn averaged(self, filter: Filter) -> Self {
        let (ratio, radius) = (self.ratio(), (self.ratio() + 1.0) / 2.0);
        let most_taps = ((ratio.ceil() + f64::from(ratio.fract() != 0.0)) as u32).min(self.from);
        Self { most_taps, ..self.filtered(filter, radius, radius, Edge::Drop) }
    }
}

impl Method {
    pub fn check(self) -> Result<()> {
        use Interpolation::{Cubic, Linear};
        ensure!(
            self.convention != Convention::PytorchAlignCorners
                || matches!(self.interpolation, Linear | Cubic),
            INB_ERROR_INVALID_ARGUMENT,
            "options.convention aligns corners, so options.interpolation must be linear or cubic"
        );
        Ok(())
    }

    /// Whether each pixel of the output is one of the image.
    pub fn copies(self) -> bool {
        matches!(self.interpolation, Interpolation::Nearest | Interpolation::NearestExact)
    }

    /// Whether pixels are rounded and saturated between the two passes.
    pub fn rounds_between(self, dtype: Dtype) -> bool {
        self.convention == Convention::Pillow
            && matches!(dtype, Dtype::U8 | Dtype::U16 | Dtype::I16)
    }

    /// Down and across. No length is zero.
    pub fn axes(self, both: [Lengths; 2]) -> [Axis; 2] {
        let least_ratio = both[0].ratio().min(both[1].ratio());
        both.map(|lengths| match self.interpolation {
            Interpolation::Nearest | Interpolation::NearestExact => self.nearest(lengths),
            Interpolation::Area => self.area(lengths, least_ratio),
            _ => self.smooth(lengths),
        })
    }

    fn nearest(self, lengths: Lengths) -> Axis {
        match (self.convention, self.interpolation == Interpolation::NearestExact) {
            (Convention::Pillow, _) => Axis { position: Position::RunningSum, ..lengths.centres() },
            (Convention::Opencv, false) => lengths.picking(lengths.opencv_ratio(), 0.0, 1.0),
            (_, false) => lengths.picking_in_f32(0.0),
            (Convention::Pytorch, true) => lengths.picking_in_f32(0.5),
            (_, true) => lengths.centres(),
        }
    }

    fn area(self, lengths: Lengths, least_ratio: f64) -> Axis {
        let ratio = lengths.ratio();
        match self.convention {
            Convention::Opencv if least_ratio < 1.0 => {
                let axis = lengths.picking(lengths.opencv_ratio(), 0.0, 1.0);
                Axis { position: Position::AreaStep, ..axis }.filtered(
                    Filter::Triangle,
                    0.0,
                    1.0,
                    Edge::Repeat,
                )
            }
            Convention::OpencvCuda if least_ratio <= 1.0 => {
                Self { interpolation: Interpolation::Linear, antialias: false, ..self }
                    .smooth(lengths)
            }
            Convention::Opencv | Convention::OpencvCuda => {
                lengths.centres().averaged(Filter::Overlap)
            }
            Convention::Pillow => {
                let axis = lengths.picking(ratio, ratio / 2.0, 1.0);
                axis.filtered(Filter::Box, 0.0, ratio.max(1.0) / 2.0, Edge::Drop)
            }
            _ => {
                let (from, to) = Lengths { factor: None, ..lengths }.fraction();
                lengths.picking(from, 0.0, to).averaged(Filter::Touched)
            }
        }
    }

    fn smooth(self, lengths: Lengths) -> Axis {
        let antialias = self.antialias || self.convention == Convention::Pillow;
        let is_cuda = self.convention == Convention::OpencvCuda;
        let (filter, shape, radius) = match self.interpolation {
            Interpolation::Cubic => {
                (Filter::Cubic, if antialias || is_cuda { -0.5 } else { -0.75 }, 2.0)
            }
            Interpolation::Lanczos if antialias => (Filter::Lanczos, 3.0, 3.0),
            Interpolation::Lanczos => (Filter::Lanczos, 4.0, 4.0),
            _ => (Filter::Triangle, 0.0, 1.0),
        };
        let corners = self.convention == Convention::PytorchAlignCorners;
        let (from, to) = match (corners, lengths.to) {
            (false, _) => lengths.fraction(),
            (true, 1) => (0.0, 1.0),
            (true, _) => (lengths.from as f64 - 1.0, lengths.to as f64 - 1.0),
        };
        if antialias {
            let width = (from / to).max(1.0);
            let axis = lengths.picking(from, from / 2.0, to);
            let axis = axis.filtered(filter, shape, radius * width, Edge::Drop);
            return Axis { inverse_width: (1.0 / width) as f32, ..axis };
        }
        let starts_on_a_centre = corners || is_cuda && filter != Filter::Lanczos;
        let origin = if starts_on_a_centre { to } else { from } / 2.0;
        lengths.picking(from, origin, to).filtered(filter, shape, radius, Edge::Repeat)
    }
}
