//! The rule by which one box suppresses another, as in `kernels/boxes/nms_rule.cuh`.
//!
//! Each box has a *core*, an upright middle part of it, such that a pair over the threshold t has
//! cores that overlap and are of a like size. Searches see only cores, so they serve every kind of
//! box. Every bound is widened for rounding, since a pair that is missed would change the answer,
//! and one too many only costs a test.
//!
//! Upright boxes: an IoU above t is also above t along each axis alone. So two sides, and the two
//! areas, are within a factor t, and the boxes still overlap when scaled by (1 − t) / (1 + t).
//!
//! Rotated boxes: each has over t of its area in the intersection. A strip that takes a part f of
//! its upright hull holds at most 2f of its area, and at most f if it lies at an end and f ≤ ½. So
//! the sides of two hulls are within a factor t / 2, and they overlap when scaled by 1 − min(t, ½).

use super::tree::Rectangle;
use super::{Arithmetic, Format};
use crate::cuda::kernels::boxes::box_tree::{LOOSE_HULL, MOST_HASHED_OCTAVES};
pub use crate::cuda::kernels::boxes::nms_rule::{BoxKind as Kind, Rule};
use crate::ops::boxes::rotated::{self, Rotated};
use crate::ops::precision::Precision;
use crate::tensor::{Dtype, View};

const MARGIN: f32 = 1.01;

const fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((127 + exponent) as u32) << 23)
}

impl Rule {
    pub fn new(format: Format, arithmetic: Arithmetic, dtype: Dtype, given: f64) -> Self {
        let (is_wide, threshold) = (dtype == Dtype::F64, given as f32);
        let wide_threshold = if is_wide { given } else { threshold.into() };
        // Rounding can put the IoU of equal boxes above 1, so no threshold excludes them. The last
        // term covers the padding of cores. Tiny ratios would meet subnormal areas, and prune little.
        let just_under = |part: f32| {
            let ratio = threshold.min(1.0) * part - power_of_two(-19);
            if ratio < power_of_two(-12) { 0.0 } else { ratio }
        };
        let ratio = just_under(0.999);
        let upright = Self {
            wide_threshold,
            arithmetic,
            takes_disjoint: (wide_threshold < 0.0).into(),
            kind: if is_wide { Kind::Upright64 } else { Kind::Upright32 },
            threshold,
            offset: if format == Format::Pixels { 1.0 } else { 0.0 },
            turn: if format == Format::CounterClockwise { -1.0 } else { 1.0 },
            shrink: MARGIN * (1.0 - ratio) / (1.0 + ratio),
            least_ratio: ratio,
            least_area_ratio: ratio,
        };
        if !format.is_rotated() {
            return upright;
        }
        let (least_ratio, shrink) = (just_under(0.498), MARGIN * (1.0 - ratio.min(0.5)));
        let least_area_ratio = least_ratio * least_ratio;
        let kind = if is_wide { Kind::Rotated64 } else { Kind::Rotated32 };
        Self { kind, shrink, least_ratio, least_area_ratio, ..upright }
    }

    /// Whether a partner's sides may be more octaves away than the spatial hash serves well.
    pub fn pairs_unlike_sizes(&self) -> bool {
        self.takes_disjoint == 0 && self.least_ratio < power_of_two(1 - MOST_HASHED_OCTAVES as i32)
    }

    /// Whether some boxes may need a tree in place of that hash.
    pub fn may_need_tree(&self) -> bool {
        self.pairs_unlike_sizes()
            || (self.takes_disjoint == 0 && matches!(self.kind, Kind::Rotated32 | Kind::Rotated64))
    }

    fn threshold<T: Precision>(&self) -> T {
        T::rounded(self.wide_threshold)
    }
}

#[derive(Clone, Copy)]
pub struct Core {
    pub centre: [f32; 2],
    pub half: [f32; 2],
}

impl Core {
    /// Below a threshold of 0, disjoint boxes suppress each other too.
    const COMMON: Self = Self { centre: [0.0; 2], half: [1.0; 2] };

    /// Clamping keeps sums finite, and padding covers the rounding of the centre. Both only bring
    /// the sizes of two neighbours closer.
    fn around(centre: [f32; 2], half: [f32; 2], offset: f32) -> Self {
        let centre = centre.map(|at| at.clamp(-power_of_two(120), power_of_two(120)));
        let padding = centre.map(|at| (at.abs() + offset) * power_of_two(-21) + f32::MIN_POSITIVE);
        Self { centre, half: [0, 1].map(|axis| half[axis].min(power_of_two(122)) + padding[axis]) }
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        let along = |axis: usize| {
            (self.centre[axis] - other.centre[axis]).abs() < self.half[axis] + other.half[axis]
        };
        along(0) & along(1)
    }
}

fn narrow<T: Precision>(value: T) -> f32 {
    value.into() as f32
}

pub trait Shape: Copy {
    /// The box, and whether its fields are finite.
    fn read(boxes: &View<3>, image: usize, i: usize, rule: &Rule) -> (Self, bool);
    /// `None` for a box that is over the threshold with no other.
    fn core(&self, rule: &Rule) -> Option<Core>;
    /// For a pair whose cores overlap.
    fn suppresses(&self, worse: &Self, rule: &Rule) -> bool;

    fn rectangle(&self, core: &Core) -> Rectangle {
        Rectangle::of_core(core)
    }

    /// Whether its core is mostly not the box.
    fn lies_aslant(&self) -> bool {
        false
    }
}

/// x1, y1, x2, y2.
#[derive(Clone, Copy)]
pub struct Upright<T>([T; 4]);

impl<T: Precision> Upright<T> {
    fn sides(&self, rule: &Rule) -> [T; 2] {
        [0, 1].map(|axis| self.0[axis + 2] - self.0[axis] + rule.offset.into())
    }
}

impl<T: Precision> Shape for Upright<T> {
    fn read(boxes: &View<3>, image: usize, i: usize, _: &Rule) -> (Self, bool) {
        let field = |column: usize| T::read(boxes, [image, i, column]);
        let corners: [T; 4] = std::array::from_fn(|side| match boxes.shape()[2] {
            7 => field(side % 2) + field(3 + side % 2) * T::from(if side < 2 { -0.5 } else { 0.5 }),
            _ => field(side),
        });
        (Self(corners), corners.iter().all(|side| side.is_finite()))
    }

    fn core(&self, rule: &Rule) -> Option<Core> {
        let [w, h] = self.sides(rule);
        let (area, half): (f64, T) = ((w * h).into(), 0.5.into());
        if rule.takes_disjoint != 0 {
            return (!area.is_nan()).then_some(Core::COMMON);
        }
        // Products of a tiny box can be subnormal, and its computed IoU far from the true one.
        let tiny = f64::from_bits((1023 - if size_of::<T>() == 4 { 90 } else { 900 }) << 52);
        let scale = half * T::from(if area < tiny { MARGIN } else { rule.shrink });
        let centre = [0, 1].map(|low| narrow(half * self.0[low] + half * self.0[low + 2]));
        (w > 0.0.into() && area > 0.0 && area.is_finite())
            .then(|| Core::around(centre, [w, h].map(|side| narrow(side * scale)), rule.offset))
    }

    fn suppresses(&self, worse: &Self, rule: &Rule) -> bool {
        let (a, b) = (self.0, worse.0);
        let both = Self([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
        let [across, down] = both.sides(rule).map(|side| side.max(0.0.into()));
        let ([w, h], [worse_w, worse_h]) = (self.sides(rule), worse.sides(rule));
        let areas = match rule.arithmetic {
            Arithmetic::Unfused => w * h + worse_w * worse_h,
            Arithmetic::Fused | Arithmetic::Product => worse_w.mul_add(worse_h, w * h),
        };
        let (shared, threshold) = (across * down, rule.threshold::<T>());
        match rule.arithmetic {
            Arithmetic::Product => shared > threshold * (areas - shared),
            Arithmetic::Fused | Arithmetic::Unfused => shared / (areas - shared) > threshold,
        }
    }
}

/// A rotated box, with half of the sides of its upright hull.
#[derive(Clone, Copy)]
pub struct Turned<T> {
    rotated: Rotated<T>,
    hull: [T; 2],
}

impl<T: Precision> Shape for Turned<T> {
    fn read(boxes: &View<3>, image: usize, i: usize, rule: &Rule) -> (Self, bool) {
        let columns = if boxes.shape()[2] == 7 { [0, 1, 3, 4, 6] } else { [0, 1, 2, 3, 4] };
        let fields @ [x, y, w, h, angle] = columns.map(|k| T::read(boxes, [image, i, k]));
        let rotated @ Rotated { half_w, half_h, .. } =
            Rotated::new(x, y, w, h, angle * rule.turn.into());
        let (cos, sin) = (rotated.cos.abs(), rotated.sin.abs());
        let hull = [cos * half_w + sin * half_h, sin * half_w + cos * half_h];
        (Self { rotated, hull }, fields.iter().all(|field| field.is_finite()))
    }

    fn core(&self, rule: &Rule) -> Option<Core> {
        if rule.takes_disjoint != 0 {
            return Some(Core::COMMON);
        }
        let Rotated { x, y, half_w, .. } = self.rotated;
        let (centre, half) =
            ([x, y].map(narrow), self.hull.map(|h| narrow(h * rule.shrink.into())));
        (half_w != T::ZERO).then(|| Core::around(centre, half, 0.0))
    }

    fn rectangle(&self, _: &Core) -> Rectangle {
        let Rotated { x, y, half_w, half_h, cos, sin } = self.rotated;
        let [centre, half, direction] =
            [[x, y], [half_w, half_h], [cos, sin]].map(|it| it.map(T::into));
        Rectangle { centre, half, direction }
    }

    fn lies_aslant(&self) -> bool {
        self.hull[0] * self.hull[1] > self.rotated.half_w * self.rotated.half_h * LOOSE_HULL.into()
    }

    /// The bounds are part of the rule, so that no error in an IoU can depend on the route.
    fn suppresses(&self, worse: &Self, rule: &Rule) -> bool {
        let ratio = T::from(0.499) * rule.threshold::<T>().min(T::ONE);
        let alike = |(a, b): (T, T)| a.min(b) >= ratio * a.max(b);
        self.hull.into_iter().zip(worse.hull).all(alike)
            && rotated::iou(&self.rotated, &worse.rotated) > rule.threshold()
    }
}
