//! Which pixels a coordinate reads, and their weights, as in `kernels/image/warp_sampler.cuh`.

use crate::cuda::kernels::image::warp_sampler::FARTHEST;
pub use crate::cuda::kernels::image::warp_sampler::{Border, Filter, Sampling};
use crate::error::Result;
use crate::ops::image::fill::Fill;
use crate::ops::image::pixel::Pixel;
use crate::ops::image::shapes::is_label;
use crate::ops::image::{Convention, Interpolation};
use crate::tensor::Axis::Is;
use crate::tensor::{Dtype, FLOAT32, Tensor, View};

/// How the caller wants pixels read.
pub struct Style<'a> {
    pub filter: Filter,
    pub border: Border,
    pub like_opencv_cuda: bool,
    pub fill: Fill<'a>,
    /// Takes the place of `fill`.
    pub fills: Option<&'a Tensor>,
}

impl<'a> Style<'a> {
    pub fn new(
        interpolation: Interpolation,
        border: Border,
        convention: Convention,
        fill: Fill<'a>,
        fills: Option<&'a Tensor>,
    ) -> Result<Self> {
        let filter = match interpolation {
            Interpolation::Nearest => Filter::Nearest,
            Interpolation::Linear => Filter::Linear,
            Interpolation::Cubic => Filter::Cubic,
            other => Err(error!(
                INB_ERROR_INVALID_ARGUMENT,
                "options.interpolation is {}; it must be INB_NEAREST, INB_LINEAR or INB_CUBIC",
                other as i32
            ))?,
        };
        ensure!(
            matches!(convention, Convention::Opencv | Convention::OpencvCuda),
            INB_ERROR_INVALID_ARGUMENT,
            "options.convention is {}; it must be INB_OPENCV or INB_OPENCV_CUDA",
            convention as i32
        );
        let like_opencv_cuda = convention == Convention::OpencvCuda;
        Ok(Self { filter, border, like_opencv_cuda, fill, fills })
    }

    /// The fill that the host applies, checked against an image. It is zero where none is read.
    pub fn checked_fill(&self, dtype: Dtype, channels: usize) -> Result<Fill<'a>> {
        if let Some(fills) = self.fills {
            fills.check(FLOAT32, [Is(channels as i64)])?;
            ensure!(
                self.fill.exact.is_none() && !is_label(dtype),
                INB_ERROR_INVALID_ARGUMENT,
                "fills must be null with options.exact_fill, and for a label image, which takes that"
            );
        }
        if self.fills.is_some() || self.border != Border::Constant {
            return Ok(Fill::ZERO);
        }
        self.fill.check_fits(dtype, channels).and(Ok(self.fill))
    }
}

impl Sampling {
    pub fn new(style: &Style) -> Self {
        let &Style { filter, border, like_opencv_cuda, fill, fills } = style;
        Self {
            fills: View::optional(fills),
            fill: fill.short,
            taps: filter,
            border,
            nearest_truncates: like_opencv_cuda.into(),
            cubic_a: if like_opencv_cuda { -0.5 } else { -0.75 },
        }
    }

    pub fn with_fill(self, fill: [f32; 4]) -> Self {
        Self { fill, ..self }
    }

    /// A pixel outside a constant border.
    #[inline(always)]
    pub fn fill<T: Pixel>(&self, channel: usize) -> T {
        let value = if self.fills.is_present() {
            self.fills.get([channel])
        } else {
            self.fill[channel % 4]
        };
        T::encode(if T::IS_INTEGER { value.round_ties_even() } else { value })
    }

    /// The first of `K` consecutive pixels, which may lie outside the image, and their weights.
    #[inline(always)]
    pub fn taps<const K: usize>(&self, coordinate: f32) -> (i32, [f32; K]) {
        // NaN becomes the lower limit.
        let bounded = if coordinate > -FARTHEST { coordinate.min(FARTHEST) } else { -FARTHEST };
        let whole = match K {
            1 if self.nearest_truncates != 0 => bounded.trunc(),
            1 => bounded.round_ties_even(),
            _ => bounded.floor(),
        };
        let (t, a) = (bounded - whole, self.cubic_a);
        let (u, mut weights) = (1.0 - t, [1.0; K]);
        if K == 2 {
            weights.copy_from_slice(&[u, t]);
        } else if K == 4 {
            let outer = a * (t * u);
            weights.copy_from_slice(&[outer * u, inner(a, t), inner(a, u), outer * t]);
        }
        // Unlike a cast, this vectorises: the sum has the integer in its low bits.
        let index = (f64::from(whole) + (3u64 << 51) as f64).to_bits() as i32;
        (index - i32::from(K == 4), weights)
    }

    /// The pixels that stand at `K` consecutive places of an axis, with `None` for the fill.
    #[inline(always)]
    pub fn source_indices<const K: usize>(&self, first: i32, length: usize) -> [Option<usize>; K] {
        std::array::from_fn(|k| self.source_index(i64::from(first) + k as i64, length))
    }

    #[inline]
    fn source_index(&self, index: i64, length: usize) -> Option<usize> {
        let length = length as i64;
        let mirrored = |period: i64, last: i64| {
            let phase = index.rem_euclid(period);
            phase.min(last - phase)
        };
        let inside = match self.border {
            _ if (0..length).contains(&index) => index,
            Border::Constant => return None,
            Border::Replicate => index.clamp(0, length - 1),
            Border::Wrap => index.rem_euclid(length),
            Border::Reflect => mirrored(2 * length, 2 * length - 1),
            Border::Reflect101 => mirrored((2 * length - 2).max(1), 2 * length - 2),
        };
        Some(inside as usize)
    }
}

/// The cubic weight at a distance of at most 1.
#[inline(always)]
fn inner(a: f32, distance: f32) -> f32 {
    (distance * distance).mul_add((a + 2.0).mul_add(distance, -3.0 - a), 1.0)
}
