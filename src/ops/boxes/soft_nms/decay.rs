//! How a pick lowers another box's score, with the arithmetic of `soft_nms_decay.cuh`.

use super::score::Score;
use super::{Method, Options};
pub use crate::cuda::kernels::boxes::soft_nms_decay::DecayRule;

/// x1, y1, x2, y2.
pub type Corners<R> = [R; 4];

/// A box that overlaps none.
pub fn nowhere<R: Score>() -> Corners<R> {
    [f32::INFINITY, f32::INFINITY, f32::NEG_INFINITY, f32::NEG_INFINITY].map(R::from)
}

/// For numbers that are not NaN, where these are one instruction each and `f32::min` is several.
#[inline]
fn lesser<R: Score>(a: R, b: R) -> R {
    if a < b { a } else { b }
}

#[inline]
fn greater<R: Score>(a: R, b: R) -> R {
    if a > b { a } else { b }
}

impl<R: Score> DecayRule<R> {
    pub fn new(options: &Options) -> Self {
        let &Options { method, strict, offset, .. } = options;
        let iou_threshold = R::rounded(options.iou_threshold);
        let above = if strict { iou_threshold } else { iou_threshold.next_down() };
        let (threshold, rate) = match method {
            Method::Linear => (above.max(R::ZERO), R::ZERO),
            Method::Gaussian => (R::ZERO, R::gaussian_rate(R::rounded(options.sigma))),
            Method::Naive => (above, R::ZERO),
        };
        let least = R::rounded(options.min_score).max(R::SMALLEST);
        Self { method, threshold, rate, offset: R::of_index(offset.into()), least }
    }

    /// What the box takes part as. If disjoint boxes decay too, they may as well be identical.
    pub fn box_stand_in(&self, corners: Corners<R>, finite: bool) -> Corners<R> {
        match finite {
            _ if self.threshold < R::ZERO => [R::ZERO, R::ZERO, R::ONE, R::ONE],
            true => corners,
            false => nowhere(),
        }
    }

    /// What the score takes part as: 0 if it takes none. A NaN becomes the one of the kernels.
    #[inline]
    pub fn score_stand_in(&self, score: R) -> R {
        match score {
            _ if score.is_nan() => f32::from_bits(0x7FFF_FFFF).into(),
            _ if score < self.least => R::ZERO,
            _ => score,
        }
    }

    #[inline]
    fn area(&self, [x1, y1, x2, y2]: Corners<R>) -> R {
        (x2 - x1 + self.offset) * (y2 - y1 + self.offset)
    }

    #[inline]
    fn shared_area(&self, a: Corners<R>, b: Corners<R>) -> R {
        let span = |low: usize| lesser(a[low + 2], b[low + 2]) - greater(a[low], b[low]);
        greater(span(0) + self.offset, R::ZERO) * greater(span(1) + self.offset, R::ZERO)
    }

    /// False only if the pick lowers no box within `bounds`.
    #[inline]
    pub fn may_reach(&self, pick: Corners<R>, bounds: Corners<R>) -> bool {
        // Even when rounded, a union is no smaller than this.
        let least_joint = self.area(pick) * 0.999.into();
        let shared = self.shared_area(pick, bounds);
        let ruled_out = shared == R::ZERO || shared < self.threshold * least_joint;
        self.threshold < R::ONE && !ruled_out
    }

    /// Lowers the finite scores of boxes whose `sides` are in columns. Each loop vectorises.
    pub fn lower<const N: usize>(
        &self,
        scores: &mut [R; N],
        sides: &[[R; N]; 4],
        pick: Corners<R>,
    ) {
        let mut ious = [R::ZERO; N];
        for (lane, iou) in ious.iter_mut().enumerate() {
            let corners = [sides[0][lane], sides[1][lane], sides[2][lane], sides[3][lane]];
            let shared = self.shared_area(pick, corners);
            *iou = shared / (self.area(pick) + self.area(corners) - shared);
        }
        match self.method {
            Method::Linear => self.weigh(scores, &ious, |iou| R::ONE - iou),
            Method::Gaussian => self.weigh(scores, &ious, |iou| (iou * iou * self.rate).gaussian()),
            Method::Naive => self.weigh(scores, &ious, |_| R::ZERO),
        }
    }

    #[inline]
    fn weigh(&self, scores: &mut [R], ious: &[R], weight: impl Fn(R) -> R) {
        for (score, &iou) in scores.iter_mut().zip(ious) {
            let weight = weight(iou);
            let product = *score * if iou > self.threshold { weight } else { R::ONE };
            *score = if product < self.least { R::ZERO } else { product };
        }
    }
}
