// Rotated boxes and the area that two of them share. src/ops/boxes/rotated.rs gives the same bits.
//
// In a's frame, a is upright. Clamping every point of b's outline to a gives a closed curve around
// exactly the shared region, so the area is that under b's two upper edges less that under its two
// lower ones, all clamped. This is continuous in its inputs, so touching edges need no special
// case.
#pragma once

#include "common/prelude.cuh"

// An empty box, which overlaps nothing, has zero half sides and lies upright at the origin.
template <typename Real>
struct Rotated {
  Real x, y, half_w, half_h, cos, sin;
};

DEVICE double without_whole_turns(double turns) { return turns - rint(turns); }

// An angle in turns, less some whole ones. 1 / 2pi is in pieces of 29 bits, whose products with a
// float are exact.
DEVICE double turns_of(float radians) {
  const auto part = [=](double piece) { return without_whole_turns(radians * piece); };
  return part(0.15915494272485375) + part(3.6704158115630214e-10) + part(5.690025167992954e-19) +
         part(1.4703036846932608e-27) + part(2.5867171752090537e-36) + part(9.458140877728297e-46);
}

// Here the pieces have 53 bits, and a fused product recovers what each rounded one has lost.
DEVICE double turns_of(double radians) {
  const auto part = [=](double piece) {
    const double product = radians * piece;
    return without_whole_turns(product) + without_whole_turns(fma(radians, piece, -product));
  };
  return part(0.15915494309189535) + part(-9.839338337591243e-18) + part(-5.360718141446502e-34) +
         part(4.026781963297056e-50);
}

template <typename Real>
struct Direction {
  Real cos, sin;
};

// Of any finite angle, in operations that round alike everywhere.
template <typename Real>
DEVICE Direction<Real> direction(Real radians) {
  const double turns = turns_of(radians);
  const double quarters = rint(4 * turns), rest = (4 * turns - quarters) * 1.5707963267948966;
  double even = 1, odd = 1;
#pragma unroll
  for (int n = sizeof(Real) == 4 ? 10 : 16; n > 0; n -= 2) {
    even = 1 - even * (rest * rest) * (1.0 / (n * (n - 1)));
    odd = 1 - odd * (rest * rest) * (1.0 / (n * (n + 1)));
  }
  const Real cos = static_cast<Real>(even), sin = static_cast<Real>(odd * rest);
  const i32 quadrant = static_cast<i32>(quarters);
  const auto turned = quadrant & 1 ? Direction<Real>{-sin, cos} : Direction<Real>{cos, sin};
  return quadrant & 2 ? Direction<Real>{-turned.cos, -turned.sin} : turned;
}

// The box is empty unless its fields are finite, its sides positive, and its area far enough from
// both ends of the type's range that no step below underflows or overflows.
template <typename Real>
DEVICE Rotated<Real> rotated_box(Real x, Real y, Real w, Real h, Real radians) {
  constexpr Real kLeastArea = sizeof(Real) == 4 ? 1e-14 : 1e-250;
  constexpr Real kMostArea = sizeof(Real) == 4 ? 1e37 : 1e300;
  const bool placed = isfinite(x) && isfinite(y) && isfinite(radians);
  if (!(placed && w > 0 && w * h >= kLeastArea && w * h <= kMostArea)) return {0, 0, 0, 0, 1, 0};
  const Direction<Real> along = direction(radians);
  return {x, y, Real{0.5} * w, Real{0.5} * h, along.cos, along.sin};
}

template <typename Real>
DEVICE Real rotated_area(const Rotated<Real>& box) {
  return 4 * (box.half_w * box.half_h);
}

// NaN gives `least`.
template <typename Real>
DEVICE Real clamped(Real value, Real least, Real most) {
  return min(max(value, least), most);
}

// A corner of b, and the nearest point of a.
template <typename Real>
struct Corner {
  Real x, y, inner_x, inner_y;
};

// The area under a clamped edge that runs from left to right: level, then sloping, then level.
template <bool kRising, typename Real>
DEVICE Real area_under(const Corner<Real>& from, const Corner<Real>& to, Real slope,
                       Real inverse_slope) {
  const auto meets = [&](const Corner<Real>& end) {
    return clamped(fma(end.inner_y - end.y, inverse_slope, end.x), from.inner_x, to.inner_x);
  };
  const Real start = meets(from), stop = meets(to);
  const Real middle = clamped(fma(fma(Real{0.5}, start + stop, -from.x), slope, from.y),
                              (kRising ? from : to).inner_y, (kRising ? to : from).inner_y);
  const Real level = fma(from.inner_y, start - from.inner_x, to.inner_y * (to.inner_x - stop));
  return fma(middle, stop - start, level);
}

// From 0 to the smaller area, and exactly 0 if a side of either box separates them.
template <typename Real>
DEVICE Real rotated_overlap(const Rotated<Real>& a, const Rotated<Real>& b) {
  // Unfused, so that equal angles give exactly 0.
  const Real signed_sin = a.cos * b.sin - a.sin * b.cos;
  const Real signed_cos = fma(a.cos, b.cos, a.sin * b.sin);
  const Real sin = fabs(signed_sin), cos = sin == 0 ? 1 : fabs(signed_cos);
  const Real dx = b.x - a.x, dy = b.y - a.y;
  const Real signed_x = fma(dx, a.cos, dy * a.sin), y = fma(dy, a.cos, -(dx * a.sin));
  const Real left_x = fma(cos, b.half_w, sin * b.half_h);
  const Real top_y = fma(sin, b.half_w, cos * b.half_h);
  if (!(fabs(signed_x) < a.half_w + left_x && fabs(y) < a.half_h + top_y)) return 0;

  // Mirroring the frame leaves a as it is, and brings b's angle into the first quadrant.
  const Real x = signed_sin * signed_cos < 0 ? -signed_x : signed_x;
  if (!(fabs(fma(x, cos, y * sin)) < b.half_w + fma(cos, a.half_w, sin * a.half_h) &&
        fabs(fma(y, cos, -(x * sin))) < b.half_h + fma(sin, a.half_w, cos * a.half_h))) {
    return 0;
  }

  // The origin moves to the point of a nearest b's centre, so that a small b keeps its precision.
  const Real origin_x = clamped(x, -a.half_w, a.half_w), origin_y = clamped(y, -a.half_h, a.half_h);
  const auto corner = [&](Real from_centre_x, Real from_centre_y) {
    const Real at_x = (x - origin_x) + from_centre_x, at_y = (y - origin_y) + from_centre_y;
    return Corner<Real>{at_x, at_y, clamped(at_x, -a.half_w - origin_x, a.half_w - origin_x),
                        clamped(at_y, -a.half_h - origin_y, a.half_h - origin_y)};
  };
  const Real top_x = fma(cos, b.half_w, -(sin * b.half_h));
  const Real left_y = fma(cos, b.half_h, -(sin * b.half_w));
  const Corner<Real> left = corner(-left_x, left_y), top = corner(top_x, top_y);
  const Corner<Real> right = corner(left_x, -left_y), bottom = corner(-top_x, -top_y);
  const Real scale = 1 / max(sin * cos, Real(1e-30));
  const Real tan = sin * sin * scale, cot = cos * cos * scale;
  const Real upper =
      area_under<true>(left, top, tan, cot) + area_under<false>(top, right, -cot, -tan);
  const Real lower =
      area_under<false>(left, bottom, -cot, -tan) + area_under<true>(bottom, right, tan, cot);
  const Real shared = min(upper - lower, min(rotated_area(a), rotated_area(b)));
  return shared > 0 ? shared : 0;
}

// From 0 to 1, never NaN, and exactly 1 for equal boxes. In f32 the error is under 1e-6 times the
// greater aspect ratio. Swapping the boxes can change the last bits.
template <typename Real>
DEVICE Real rotated_iou(const Rotated<Real>& a, const Rotated<Real>& b) {
  const Real shared = rotated_overlap(a, b);
  return shared == 0 ? 0 : shared / (rotated_area(a) + (rotated_area(b) - shared));
}
