//! How a pick lowers another box's score, with the arithmetic of `soft_nms_decay.cuh`.

use super::{Method, Options};
use std::f32::consts::LN_2;
use std::f64::consts::LOG2_E;

/// x1, y1, x2, y2.
pub type Corners = [f32; 4];

/// A box that overlaps none.
/// cbindgen:ignore
pub const NOWHERE: Corners = [f32::INFINITY, f32::INFINITY, f32::NEG_INFINITY, f32::NEG_INFINITY];

/// Two to a power of at most 0, from operations that round alike everywhere. Never above 1.
#[inline]
fn power_of_two(exponent: f32) -> f32 {
    /// Adding this rounds to an integer, which lands in the lowest bits.
    const ROUNDER: f32 = 12_582_912.0;
    const TAYLOR: [f32; 6] = [1.3333558e-3, 9.618129e-3, 5.550411e-2, 0.2402265, LN_2, 1.0];
    let rounded = exponent + ROUNDER;
    let rest = exponent - (rounded - ROUNDER);
    let sum = TAYLOR.iter().fold(1.540353e-4, |sum, term| sum * rest + term);
    let scale = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    if exponent < -125.0 { 0.0 } else { sum * scale }
}

/// For numbers that are not NaN, where these are one instruction each and `f32::min` is several.
#[inline]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline]
fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Laid out as `Decay` in `kernels/boxes/soft_nms_decay.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Decay {
    method: Method,
    /// Scores decay when the IoU is above this. Negative only if disjoint boxes decay too.
    threshold: f32,
    /// The Gaussian weight is two to the power of this times the squared IoU.
    rate: f32,
    offset: f32,
    /// A score below this becomes zero. A subnormal one could stop falling, and so keep a heap of
    /// duplicates alive for a quadratic number of decays.
    least: f32,
}

impl Decay {
    pub fn new(options: &Options) -> Self {
        let &Options { method, iou_threshold, strict, .. } = options;
        let above = if strict { iou_threshold } else { iou_threshold.next_down() };
        let (threshold, rate) = match method {
            Method::Linear => (above.max(0.0), 0.0),
            Method::Gaussian => (0.0, (-LOG2_E / f64::from(options.sigma)) as f32),
            Method::Naive => (above, 0.0),
        };
        Self {
            method,
            threshold,
            rate: rate.max(f32::MIN),
            offset: u8::from(options.offset).into(),
            least: options.min_score.max(f32::MIN_POSITIVE),
        }
    }

    /// What the box takes part as. If disjoint boxes decay too, they may as well be identical.
    pub fn box_stand_in(&self, corners: Corners, finite: bool) -> Corners {
        match finite {
            _ if self.threshold < 0.0 => [0.0, 0.0, 1.0, 1.0],
            true => corners,
            false => NOWHERE,
        }
    }

    /// What the score takes part as: 0 if it takes none. Their bits are ordered like the scores.
    #[inline]
    pub fn score_stand_in(&self, score: f32) -> f32 {
        match score {
            _ if score.is_nan() => f32::from_bits(0x7FFF_FFFF),
            _ if score < self.least => 0.0,
            _ => score,
        }
    }

    #[inline]
    fn area(&self, [x1, y1, x2, y2]: Corners) -> f32 {
        (x2 - x1 + self.offset) * (y2 - y1 + self.offset)
    }

    #[inline]
    fn shared_area(&self, a: Corners, b: Corners) -> f32 {
        let span = |low: usize| lesser(a[low + 2], b[low + 2]) - greater(a[low], b[low]);
        greater(span(0) + self.offset, 0.0) * greater(span(1) + self.offset, 0.0)
    }

    /// False only if the pick lowers no box within `bounds`.
    #[inline]
    pub fn may_reach(&self, pick: Corners, bounds: Corners) -> bool {
        // Even when rounded, a union is no smaller than this.
        let least_joint = self.area(pick) * 0.999;
        let shared = self.shared_area(pick, bounds);
        let ruled_out = shared == 0.0 || shared < self.threshold * least_joint;
        self.threshold < 1.0 && !ruled_out
    }

    /// Lowers the finite scores of boxes whose `sides` are in columns. Each loop vectorises.
    pub fn lower<const N: usize>(
        &self,
        scores: &mut [f32; N],
        sides: &[[f32; N]; 4],
        pick: Corners,
    ) {
        let mut ious = [0.0; N];
        for (lane, iou) in ious.iter_mut().enumerate() {
            let corners = [sides[0][lane], sides[1][lane], sides[2][lane], sides[3][lane]];
            let shared = self.shared_area(pick, corners);
            *iou = shared / (self.area(pick) + self.area(corners) - shared);
        }
        match self.method {
            Method::Linear => self.weigh(scores, &ious, |iou| 1.0 - iou),
            Method::Gaussian => {
                self.weigh(scores, &ious, |iou| power_of_two(iou * iou * self.rate))
            }
            Method::Naive => self.weigh(scores, &ious, |_| 0.0),
        }
    }

    #[inline]
    fn weigh(&self, scores: &mut [f32], ious: &[f32], weight: impl Fn(f32) -> f32) {
        for (score, &iou) in scores.iter_mut().zip(ious) {
            let weight = weight(iou);
            let product = *score * if iou > self.threshold { weight } else { 1.0 };
            *score = if product < self.least { 0.0 } else { product };
        }
    }
}
