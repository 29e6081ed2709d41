// Rotated boxes and the area that two of them share. src/ops/boxes/rotated.rs gives the same bits.
//
// In a's frame, a is upright. Clamping every point of b's outline to a gives a closed curve around
// exactly the shared region, so the area is that under b's two upper edges less that under its two
// lower ones, all clamped. This is continuous in its inputs, so touching edges need no special
// case.
#pragma once

#include "common/prelude.cuh"

// An empty box, which overlaps nothing, has zero half sides and lies upright at the origin.
struct Rotated {
  float x, y, half_w, half_h, cos, sin;
};

// Cosine and sine of any finite angle, in operations that round alike everywhere.
DEVICE float2 direction(float radians) {
  // 1 / 2pi in pieces of 29 bits, whose products with a float are exact and can drop whole turns.
  const auto part = [=](double piece) { return radians * piece - rint(radians * piece); };
  const double turns = part(0.15915494272485375) + part(3.6704158115630214e-10) +
                       part(5.690025167992954e-19) + part(1.4703036846932608e-27) +
                       part(2.5867171752090537e-36) + part(9.458140877728297e-46);
  const double quarters = rint(4 * turns), rest = (4 * turns - quarters) * 1.5707963267948966;
  double even = 1, odd = 1;
#pragma unroll
  for (int n = 10; n > 0; n -= 2) {
    even = 1 - even * (rest * rest) * (1.0 / (n * (n - 1)));
    odd = 1 - odd * (rest * rest) * (1.0 / (n * (n + 1)));
  }
  const float cos = static_cast<float>(even), sin = static_cast<float>(odd * rest);
  const i32 quadrant = static_cast<i32>(quarters);
  const float2 turned = quadrant & 1 ? make_float2(-sin, cos) : make_float2(cos, sin);
  return quadrant & 2 ? make_float2(-turned.x, -turned.y) : turned;
}

// The box is empty unless its fields are finite, its sides positive and its area from 1e-14 to
// 1e37.
DEVICE Rotated rotated_box(float x, float y, float w, float h, float radians) {
  const bool placed = isfinite(x) && isfinite(y) && isfinite(radians);
  if (!(placed && w > 0.f && w * h >= 1e-14f && w * h <= 1e37f)) return {0, 0, 0, 0, 1, 0};
  const float2 along = direction(radians);
  return {x, y, 0.5f * w, 0.5f * h, along.x, along.y};
}

DEVICE float rotated_area(const Rotated& box) { return 4.f * (box.half_w * box.half_h); }

// NaN gives `least`.
DEVICE float clamped(float value, float least, float most) {
  return fminf(fmaxf(value, least), most);
}

// A corner of b, and the nearest point of a.
struct Corner {
  float x, y, inner_x, inner_y;
};

// The area under a clamped edge that runs from left to right: level, then sloping, then level.
template <bool kRising>
DEVICE float area_under(const Corner& from, const Corner& to, float slope, float inverse_slope) {
  const auto meets = [&](const Corner& end) {
    return clamped(fmaf(end.inner_y - end.y, inverse_slope, end.x), from.inner_x, to.inner_x);
  };
  const float start = meets(from), stop = meets(to);
  const float middle = clamped(fmaf(fmaf(0.5f, start + stop, -from.x), slope, from.y),
                               (kRising ? from : to).inner_y, (kRising ? to : from).inner_y);
  const float level = fmaf(from.inner_y, start - from.inner_x, to.inner_y * (to.inner_x - stop));
  return fmaf(middle, stop - start, level);
}

// From 0 to the smaller area, and exactly 0 if a side of either box separates them.
DEVICE float rotated_overlap(const Rotated& a, const Rotated& b) {
  // Unfused, so that equal angles give exactly 0.
  const float signed_sin = a.cos * b.sin - a.sin * b.cos;
  const float signed_cos = fmaf(a.cos, b.cos, a.sin * b.sin);
  const float sin = fabsf(signed_sin), cos = sin == 0.f ? 1.f : fabsf(signed_cos);
  const float dx = b.x - a.x, dy = b.y - a.y;
  const float signed_x = fmaf(dx, a.cos, dy * a.sin), y = fmaf(dy, a.cos, -(dx * a.sin));
  const float left_x = fmaf(cos, b.half_w, sin * b.half_h);
  const float top_y = fmaf(sin, b.half_w, cos * b.half_h);
  if (!(fabsf(signed_x) < a.half_w + left_x && fabsf(y) < a.half_h + top_y)) return 0.f;

  // Mirroring the frame leaves a as it is, and brings b's angle into the first quadrant.
  const float x = signed_sin * signed_cos < 0.f ? -signed_x : signed_x;
  if (!(fabsf(fmaf(x, cos, y * sin)) < b.half_w + fmaf(cos, a.half_w, sin * a.half_h) &&
        fabsf(fmaf(y, cos, -(x * sin))) < b.half_h + fmaf(sin, a.half_w, cos * a.half_h))) {
    return 0.f;
  }

  // The origin moves to the point of a nearest b's centre, so that a small b keeps its precision.
  const float origin_x = clamped(x, -a.half_w, a.half_w),
              origin_y = clamped(y, -a.half_h, a.half_h);
  const auto corner = [&](float from_centre_x, float from_centre_y) {
    const float at_x = (x - origin_x) + from_centre_x, at_y = (y - origin_y) + from_centre_y;
    return Corner{at_x, at_y, clamped(at_x, -a.half_w - origin_x, a.half_w - origin_x),
                  clamped(at_y, -a.half_h - origin_y, a.half_h - origin_y)};
  };
  const float top_x = fmaf(cos, b.half_w, -(sin * b.half_h));
  const float left_y = fmaf(cos, b.half_h, -(sin * b.half_w));
  const Corner left = corner(-left_x, left_y), top = corner(top_x, top_y);
  const Corner right = corner(left_x, -left_y), bottom = corner(-top_x, -top_y);
  const float scale = 1.f / fmaxf(sin * cos, 1e-30f);
  const float tan = sin * sin * scale, cot = cos * cos * scale;
  const float upper =
      area_under<true>(left, top, tan, cot) + area_under<false>(top, right, -cot, -tan);
  const float lower =
      area_under<false>(left, bottom, -cot, -tan) + area_under<true>(bottom, right, tan, cot);
  const float shared = fminf(upper - lower, fminf(rotated_area(a), rotated_area(b)));
  return shared > 0.f ? shared : 0.f;
}

// From 0 to 1, never NaN, and exactly 1 for equal boxes. The error is under 1e-6 times the greater
// aspect ratio. Swapping the boxes can change the last bits.
DEVICE float rotated_iou(const Rotated& a, const Rotated& b) {
  const float shared = rotated_overlap(a, b);
  return shared == 0.f ? 0.f : shared / (rotated_area(a) + (rotated_area(b) - shared));
}
