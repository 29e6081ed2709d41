//! Rotated boxes and the area that two of them share: `kernels/boxes/rotated.cuh`, operation for
//! operation. That file explains the method.

use std::f64::consts::FRAC_PI_2;

/// An empty box, which overlaps nothing, has zero half sides and lies upright at the origin.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rotated {
    pub x: f32,
    pub y: f32,
    pub half_w: f32,
    pub half_h: f32,
    pub cos: f32,
    pub sin: f32,
}

impl Rotated {
    /// The box is empty unless its fields are finite, its sides positive and its area from 1e-14
    /// to 1e37.
    pub fn new(x: f32, y: f32, w: f32, h: f32, radians: f32) -> Self {
        let placed = x.is_finite() && y.is_finite() && radians.is_finite();
        if !(placed && w > 0.0 && (1e-14..=1e37).contains(&(w * h))) {
            return Self { x: 0.0, y: 0.0, half_w: 0.0, half_h: 0.0, cos: 1.0, sin: 0.0 };
        }
        let (cos, sin) = direction(radians);
        Self { x, y, half_w: 0.5 * w, half_h: 0.5 * h, cos, sin }
    }

    pub fn area(&self) -> f32 {
        4.0 * (self.half_w * self.half_h)
    }
}

/// Cosine and sine of any finite angle, in operations that round alike everywhere.
fn direction(radians: f32) -> (f32, f32) {
    // 1 / 2pi in pieces of 29 bits, whose products with an f32 are exact and can drop whole turns.
    let radians = f64::from(radians);
    let part = |piece: f64| radians * piece - (radians * piece).round_ties_even();
    let turns = part(0.15915494272485375)
        + part(3.6704158115630214e-10)
        + part(5.690025167992954e-19)
        + part(1.4703036846932608e-27)
        + part(2.5867171752090537e-36)
        + part(9.458140877728297e-46);
    let quarters = (4.0 * turns).round_ties_even();
    let rest = (4.0 * turns - quarters) * FRAC_PI_2;
    let (mut even, mut odd) = (1.0, 1.0);
    for n in [10.0, 8.0, 6.0, 4.0, 2.0] {
        even = 1.0 - even * (rest * rest) * (1.0 / (n * (n - 1.0)));
        odd = 1.0 - odd * (rest * rest) * (1.0 / (n * (n + 1.0)));
    }
    let (cos, sin) = (even as f32, (odd * rest) as f32);
    match quarters as i32 & 3 {
        0 => (cos, sin),
        1 => (-sin, cos),
        2 => (-cos, -sin),
        _ => (sin, -cos),
    }
}

/// Unlike `f32::clamp`, this gives `least` for NaN and takes crossed bounds.
fn clamped(value: f32, least: f32, most: f32) -> f32 {
    value.max(least).min(most)
}

/// A corner of b, and the nearest point of a.
#[derive(Clone, Copy)]
struct Corner {
    x: f32,
    y: f32,
    inner_x: f32,
    inner_y: f32,
}

/// The area under a clamped edge that runs from left to right: level, then sloping, then level.
#[inline(always)]
fn area_under<const RISING: bool>(from: Corner, to: Corner, slope: f32, inverse_slope: f32) -> f32 {
    let meets = |end: Corner| {
        clamped((end.inner_y - end.y).mul_add(inverse_slope, end.x), from.inner_x, to.inner_x)
    };
    let (start, stop) = (meets(from), meets(to));
    let (low, high) = if RISING { (from, to) } else { (to, from) };
    let middle = (start + stop).mul_add(0.5, -from.x).mul_add(slope, from.y);
    let level = from.inner_y.mul_add(start - from.inner_x, to.inner_y * (to.inner_x - stop));
    clamped(middle, low.inner_y, high.inner_y).mul_add(stop - start, level)
}

/// From 0 to the smaller area, and exactly 0 if a side of either box separates them.
// Without the instruction, `mul_add` is a library call.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
pub fn overlap(a: &Rotated, b: &Rotated) -> f32 {
    let signed_sin = a.cos * b.sin - a.sin * b.cos;
    let signed_cos = a.cos.mul_add(b.cos, a.sin * b.sin);
    let sin = signed_sin.abs();
    let cos = if sin == 0.0 { 1.0 } else { signed_cos.abs() };
    let (dx, dy) = (b.x - a.x, b.y - a.y);
    let (signed_x, y) = (dx.mul_add(a.cos, dy * a.sin), dy.mul_add(a.cos, -(dx * a.sin)));
    let left_x = cos.mul_add(b.half_w, sin * b.half_h);
    let top_y = sin.mul_add(b.half_w, cos * b.half_h);
    if !(signed_x.abs() < a.half_w + left_x && y.abs() < a.half_h + top_y) {
        return 0.0;
    }

    let x = if signed_sin * signed_cos < 0.0 { -signed_x } else { signed_x };
    if !(x.mul_add(cos, y * sin).abs() < b.half_w + cos.mul_add(a.half_w, sin * a.half_h)
        && y.mul_add(cos, -(x * sin)).abs() < b.half_h + sin.mul_add(a.half_w, cos * a.half_h))
    {
        return 0.0;
    }

    let (origin_x, origin_y) = (clamped(x, -a.half_w, a.half_w), clamped(y, -a.half_h, a.half_h));
    let corner = |from_centre_x: f32, from_centre_y: f32| {
        let (x, y) = ((x - origin_x) + from_centre_x, (y - origin_y) + from_centre_y);
        let inner_x = clamped(x, -a.half_w - origin_x, a.half_w - origin_x);
        let inner_y = clamped(y, -a.half_h - origin_y, a.half_h - origin_y);
        Corner { x, y, inner_x, inner_y }
    };
    let top_x = cos.mul_add(b.half_w, -(sin * b.half_h));
    let left_y = cos.mul_add(b.half_h, -(sin * b.half_w));
    let (left, top) = (corner(-left_x, left_y), corner(top_x, top_y));
    let (right, bottom) = (corner(left_x, -left_y), corner(-top_x, -top_y));
    let scale = 1.0 / (sin * cos).max(1e-30);
    let (tan, cot) = (sin * sin * scale, cos * cos * scale);
    let upper =
        area_under::<true>(left, top, tan, cot) + area_under::<false>(top, right, -cot, -tan);
    let lower =
        area_under::<false>(left, bottom, -cot, -tan) + area_under::<true>(bottom, right, tan, cot);
    let shared = (upper - lower).min(a.area().min(b.area()));
    if shared > 0.0 { shared } else { 0.0 }
}

/// From 0 to 1, never NaN. Swapping the boxes can change the last bits.
pub fn iou(a: &Rotated, b: &Rotated) -> f32 {
    let shared = overlap(a, b);
    if shared == 0.0 { 0.0 } else { shared / (a.area() + (b.area() - shared)) }
}
