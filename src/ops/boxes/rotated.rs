//! Rotated boxes and the area that two of them share: `kernels/boxes/rotated.cuh`, operation for
//! operation. That file explains the method.

use crate::ops::precision::Precision;
use std::f64::consts::FRAC_PI_2;

/// An empty box, which overlaps nothing, has zero half sides and lies upright at the origin.
#[derive(Clone, Copy)]
pub struct Rotated<T> {
    pub x: T,
    pub y: T,
    pub half_w: T,
    pub half_h: T,
    pub cos: T,
    pub sin: T,
}

impl<T: Precision> Rotated<T> {
    /// The box is empty unless its fields are finite, its sides positive, and its area far enough
    /// from both ends of the type's range that no later step underflows or overflows.
    pub fn new(x: T, y: T, w: T, h: T, radians: T) -> Self {
        let [least, most] = if T::IS_F32 { [1e-14, 1e37] } else { [1e-250, 1e300] }.map(T::rounded);
        let (placed, zero) = (x.is_finite() && y.is_finite() && radians.is_finite(), T::ZERO);
        if !(placed && w > zero && (least..=most).contains(&(w * h))) {
            return Self { x: zero, y: zero, half_w: zero, half_h: zero, cos: T::ONE, sin: zero };
        }
        let (cos, sin) = direction(radians);
        Self { x, y, half_w: T::HALF * w, half_h: T::HALF * h, cos, sin }
    }

    pub fn area(&self) -> T {
        T::from(4.0) * (self.half_w * self.half_h)
    }
}

/// 1 / 2pi in pieces of 29 bits, whose products with an f32 are exact.
const SHORT_PIECES: [f64; 6] = [
    0.15915494272485375,
    3.6704158115630214e-10,
    5.690025167992954e-19,
    1.4703036846932608e-27,
    2.5867171752090537e-36,
    9.458140877728297e-46,
];
/// In pieces of 53 bits, for which a fused product recovers what the rounded one has lost.
const LONG_PIECES: [f64; 4] =
    [0.15915494309189535, -9.839338337591243e-18, -5.360718141446502e-34, 4.026781963297056e-50];

/// An angle in turns, less some whole ones.
fn turns_of<T: Precision>(radians: T) -> f64 {
    let (radians, fraction) = (radians.into(), |turns: f64| turns - turns.round_ties_even());
    if T::IS_F32 {
        return SHORT_PIECES.iter().map(|piece| fraction(radians * piece)).sum();
    }
    let part = |&piece: &f64| {
        let product = radians * piece;
        fraction(product) + fraction(radians.mul_add(piece, -product))
    };
    LONG_PIECES.iter().map(part).sum()
}

/// Cosine and sine of any finite angle, in operations that round alike everywhere.
pub fn direction<T: Precision>(radians: T) -> (T, T) {
    let turns = turns_of(radians);
    let quarters = (4.0 * turns).round_ties_even();
    let rest = (4.0 * turns - quarters) * FRAC_PI_2;
    let (mut even, mut odd) = (1.0, 1.0);
    for n in (1..=if T::IS_F32 { 5 } else { 8 }).rev().map(|term| f64::from(2 * term)) {
        even = 1.0 - even * (rest * rest) * (1.0 / (n * (n - 1.0)));
        odd = 1.0 - odd * (rest * rest) * (1.0 / (n * (n + 1.0)));
    }
    let (cos, sin) = (T::rounded(even), T::rounded(odd * rest));
    match quarters as i32 & 3 {
        0 => (cos, sin),
        1 => (-sin, cos),
        2 => (-cos, -sin),
        _ => (sin, -cos),
    }
}

/// Unlike `f32::clamp`, this gives `least` for NaN and takes crossed bounds.
fn clamped<T: Precision>(value: T, least: T, most: T) -> T {
    value.max(least).min(most)
}

/// A corner of b, and the nearest point of a.
#[derive(Clone, Copy)]
struct Corner<T> {
    x: T,
    y: T,
    inner_x: T,
    inner_y: T,
}

/// The area under a clamped edge that runs from left to right: level, then sloping, then level.
#[inline(always)]
fn area_under<T: Precision, const RISING: bool>(
    from: Corner<T>,
    to: Corner<T>,
    slope: T,
    inverse_slope: T,
) -> T {
    let meets = |end: Corner<T>| {
        clamped((end.inner_y - end.y).mul_add(inverse_slope, end.x), from.inner_x, to.inner_x)
    };
    let (start, stop) = (meets(from), meets(to));
    let (low, high) = if RISING { (from, to) } else { (to, from) };
    let middle = (start + stop).mul_add(T::HALF, -from.x).mul_add(slope, from.y);
    let level = from.inner_y.mul_add(start - from.inner_x, to.inner_y * (to.inner_x - stop));
    clamped(middle, low.inner_y, high.inner_y).mul_add(stop - start, level)
}

/// From 0 to the smaller area, and exactly 0 if a side of either box separates them.
// Without the instruction, `mul_add` is a library call.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
pub fn overlap<T: Precision>(a: &Rotated<T>, b: &Rotated<T>) -> T {
    let signed_sin = a.cos * b.sin - a.sin * b.cos;
    let signed_cos = a.cos.mul_add(b.cos, a.sin * b.sin);
    let sin = signed_sin.abs();
    let cos = if sin == T::ZERO { T::ONE } else { signed_cos.abs() };
    let (dx, dy) = (b.x - a.x, b.y - a.y);
    let (signed_x, y) = (dx.mul_add(a.cos, dy * a.sin), dy.mul_add(a.cos, -(dx * a.sin)));
    let left_x = cos.mul_add(b.half_w, sin * b.half_h);
    let top_y = sin.mul_add(b.half_w, cos * b.half_h);
    if !(signed_x.abs() < a.half_w + left_x && y.abs() < a.half_h + top_y) {
        return T::ZERO;
    }

    let x = if signed_sin * signed_cos < T::ZERO { -signed_x } else { signed_x };
    if !(x.mul_add(cos, y * sin).abs() < b.half_w + cos.mul_add(a.half_w, sin * a.half_h)
        && y.mul_add(cos, -(x * sin)).abs() < b.half_h + sin.mul_add(a.half_w, cos * a.half_h))
    {
        return T::ZERO;
    }

    let (origin_x, origin_y) = (clamped(x, -a.half_w, a.half_w), clamped(y, -a.half_h, a.half_h));
    let corner = |from_centre_x: T, from_centre_y: T| {
        let (x, y) = ((x - origin_x) + from_centre_x, (y - origin_y) + from_centre_y);
        let inner_x = clamped(x, -a.half_w - origin_x, a.half_w - origin_x);
        let inner_y = clamped(y, -a.half_h - origin_y, a.half_h - origin_y);
        Corner { x, y, inner_x, inner_y }
    };
    let top_x = cos.mul_add(b.half_w, -(sin * b.half_h));
    let left_y = cos.mul_add(b.half_h, -(sin * b.half_w));
    let (left, top) = (corner(-left_x, left_y), corner(top_x, top_y));
    let (right, bottom) = (corner(left_x, -left_y), corner(-top_x, -top_y));
    let scale = T::ONE / (sin * cos).max(T::rounded(1e-30));
    let (tan, cot) = (sin * sin * scale, cos * cos * scale);
    let upper =
        area_under::<T, true>(left, top, tan, cot) + area_under::<T, false>(top, right, -cot, -tan);
    let lower = area_under::<T, false>(left, bottom, -cot, -tan)
        + area_under::<T, true>(bottom, right, tan, cot);
    let shared = (upper - lower).min(a.area().min(b.area()));
    if shared > T::ZERO { shared } else { T::ZERO }
}

/// From 0 to 1, never NaN. Swapping the boxes can change the last bits.
pub fn iou<T: Precision>(a: &Rotated<T>, b: &Rotated<T>) -> T {
    let shared = overlap(a, b);
    if shared == T::ZERO { T::ZERO } else { shared / (a.area() + (b.area() - shared)) }
}
