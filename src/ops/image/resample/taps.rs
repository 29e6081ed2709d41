//! Which source pixels an output pixel reads along one axis, and with what weights, as in
//! `kernels/image/taps.cuh`.

pub use crate::cuda::kernels::image::taps::{Axis, Edge, Filter, Position};
use std::ops::Range;

pub struct Taps {
    /// These may lie outside the image, and then fold into `window`.
    all: Range<i32>,
    /// From the output pixel's centre to that of the first of `all`.
    offset: f32,
    pub window: Range<usize>,
}

fn sinc(x: f32) -> f32 {
    const SERIES: [f32; 5] = [0.026147848, -0.19075182, 0.8117424, -1.644934, 1.0];
    let whole = x.round_ties_even();
    let (rest, square) = (x - whole, (x - whole) * (x - whole));
    let series = SERIES.iter().fold(-0.002346081f32, |sum, &term| sum.mul_add(square, term));
    if whole == 0.0 {
        return series;
    }
    (if whole as i32 & 1 == 1 { -rest } else { rest }) * series / x
}

/// `step` / 2 plus `count` steps, rounded after each. Between two powers of two all but the first
/// round alike, so they are taken at once.
fn running_sum(step: f64, mut count: u32) -> f64 {
    let exponent = |value: f64| value.to_bits() >> 52;
    let (mut sum, mut last) = (step / 2.0, 0.0);
    while count > 0 {
        let before_last = last;
        (last, sum, count) = (sum, sum + step, count - 1);
        if exponent(before_last) == exponent(sum) {
            let (stride, power) = (sum - last, f64::from_bits((exponent(sum) + 1) << 52));
            let strides = (((power - sum) / stride).floor() - 2.0).max(0.0).min(count.into());
            sum += strides * stride;
            count -= strides as u32;
        }
    }
    sum
}

impl Axis {
    /// Source pixels for each output pixel.
    pub fn ratio(&self) -> f64 {
        self.step / self.divisor
    }

    /// No output pixel has more taps, counting those outside the image.
    pub fn taps_with_outside(&self) -> u32 {
        if self.edge == Edge::Drop { self.most_taps } else { (2.0 * self.radius) as u32 }
    }

    fn locate(&self, index: usize) -> f64 {
        (index as f64).mul_add(self.step, self.origin) / self.divisor
    }

    fn centre(&self, index: usize) -> f64 {
        let centre = self.locate(index);
        match self.position {
            Position::Single => f64::from(centre as f32),
            Position::RunningSum
                if centre == centre.floor() && running_sum(self.ratio(), index as u32) < centre =>
            {
                centre - 0.5
            }
            Position::AreaStep => {
                let beyond = (index as f64 + 1.0 - (centre.floor() + 1.0) / self.step) as f32;
                // Rounding noise must not make a window reach further than the next one.
                let part = if beyond < 1e-6 { 0.0 } else { beyond - beyond.floor() };
                centre.floor() + f64::from(part) + 0.5
            }
            _ => centre,
        }
    }

    pub fn taps(&self, index: usize) -> Taps {
        let (centre, radius) = (self.centre(index), self.radius);
        let (mut begin, mut end) = match self.filter {
            Filter::Nearest => (centre.floor(), centre.floor() + 1.0),
            Filter::Touched => (centre.floor(), self.locate(index + 1).ceil()),
            Filter::Box => {
                let (begin, end) =
                    ((centre - radius + 0.5).floor(), (centre + radius + 0.5).floor());
                let argument = |pixel: f64| (pixel - centre + 0.5) * (0.5 / radius);
                (
                    begin + f64::from(argument(begin) <= -0.5),
                    end - f64::from(argument(end - 1.0) > 0.5),
                )
            }
            _ => ((centre - (radius - 0.5)).floor(), (centre + (radius - 0.5)).ceil()),
        };
        let length = f64::from(self.from);
        let first = begin.max(0.0).min(length - 1.0);
        let stop = end.min(first + f64::from(self.most_taps)).min(length).max(first + 1.0);
        if self.edge == Edge::Drop {
            (begin, end) = (first, stop);
        }
        let offset = (begin + 0.5 - centre) as f32;
        Taps { all: begin as i32..end as i32, offset, window: first as usize..stop as usize }
    }

    /// Of the `k`th tap, before the weights are divided by their sum.
    pub fn weight(&self, taps: &Taps, k: usize) -> f32 {
        let (x, shape) = (((taps.offset + k as f32) * self.inverse_width).abs(), self.shape);
        match self.filter {
            Filter::Triangle => (1.0 - x).max(0.0),
            Filter::Overlap => (shape - x).clamp(0.0, 1.0),
            Filter::Binomial => [6.0, 4.0, 1.0][usize::from(x >= 0.5) + usize::from(x >= 1.5)],
            Filter::Cubic if x < 1.0 => {
                (shape + 2.0).mul_add(x, -(shape + 3.0)).mul_add(x * x, 1.0)
            }
            Filter::Cubic if x < 2.0 => shape * (x - 1.0) * ((x - 2.0) * (x - 2.0)),
            Filter::Lanczos if x < shape => sinc(x) * sinc(x / shape),
            Filter::Cubic | Filter::Lanczos => 0.0,
            Filter::Nearest | Filter::Box | Filter::Touched => 1.0,
        }
    }

    /// Sets `slots` to the window's weights, and then zeros.
    pub fn weigh(&self, index: usize, slots: &mut [f32]) -> Range<usize> {
        let taps = self.taps(index);
        let (window, last) = (taps.window.clone(), self.from as i32 - 1);
        slots.fill(0.0);
        let mut sum = 0.0;
        for (k, tap) in taps.all.clone().enumerate() {
            let pixel = match self.edge {
                Edge::Mirror => last - (last - tap.abs()).abs(),
                Edge::MirrorStart => tap.abs(),
                Edge::Drop | Edge::Repeat => tap,
            };
            let share = self.weight(&taps, k);
            slots[(pixel.max(0) as usize).clamp(window.start, window.end - 1) - window.start] +=
                share;
            sum += share;
        }
        slots[..window.len()].iter_mut().for_each(|weight| *weight *= 1.0 / sum);
        window
    }
}

#[cfg(test)]
mod tests {
    use super::running_sum;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn strides_give_the_sum_of_single_steps(from in 1..5000u32, to in 1..5000u32) {
            let step = f64::from(from) / f64::from(to);
            let mut sum = step / 2.0;
            for count in 0..to {
                prop_assert_eq!(running_sum(step, count), sum);
                sum += step;
            }
        }
    }
}
