// The box of source pixels that some points of a warp read.
#pragma once

#include "image/warp_staging.cuh"

// Between 2^23 and 2^24 the floats are the integers, and their bits count up with them.
constexpr float kBias = 0x1.8p23f;
constexpr u32 kBiasBits = 0x4B400000;
// The farthest coordinate that is staged.
constexpr u32 kReach = 1 << 21;

// floor(value * scale) + kBias, without the slow conversion unit. `scale` is a power of two.
DEVICE float biased_floor(float value, float scale = 1.f) {
  return scale == 1.f ? __fadd_rd(value, kBias) : __fmaf_rd(value, scale, kBias);
}

// The extremes of some points, as the bits of biased floors. A NaN or a huge coordinate takes one
// of them far from kBiasBits.
struct __align__(16) Span {
  u32 left, top, right, bottom;

  static DEVICE Span empty() { return {kNone, kNone, 0, 0}; }

  DEVICE void include(float2 point, float margin = 0.f) {
    const auto bits = [](float value) { return __float_as_uint(biased_floor(value)); };
    left = min(left, bits(margin ? point.x - margin : point.x));
    top = min(top, bits(margin ? point.y - margin : point.y));
    right = max(right, bits(margin ? point.x + margin : point.x));
    bottom = max(bottom, bits(margin ? point.y + margin : point.y));
  }

  DEVICE Span of_warp() const {
    return {~warp_max(~left), ~warp_max(~top), warp_max(right), warp_max(bottom)};
  }

  DEVICE bool is_within_reach() const {
    return min(left, top) >= kBiasBits - kReach && max(right, bottom) <= kBiasBits + kReach &&
           left <= right && top <= bottom;
  }

  // Every tap of these points. Nearest picks one of the taps of linear.
  DEVICE Box box(u32 taps) const {
    const u32 before = taps_before(taps), after = before + 1;
    const u32 first = (left - before) / kGroup * kGroup;
    const u32 width = ceil_div(right + after + 1 - first, kGroup) * kGroup;
    return {static_cast<i32>(first - kBiasBits), static_cast<i32>(top - before - kBiasBits), width,
            bottom - top + before + after + 1, width};
  }
};

// Some rows of a tile of the output.
struct Band {
  u32 image, plane, left, top, width, rows;
};

// Rounding is monotonic, so an affine band has its extremes at its corners. So has a perspective
// one whose divisor keeps its sign, but only to within the rounding error, which must be below a
// pixel. Any other has an empty span. A whole warp calls this.
DEVICE Span span_of_corners(MappingKind kind, const Matrix& matrix, const Band& band) {
  const float right = band.left + band.width - 1, bottom = band.top + band.rows - 1;
  const Column column(matrix, lane_id() % 2 ? right : band.left);
  const float y = lane_id() / 2 % 2 ? bottom : band.top;
  const float2 corner = column.point(kind, y);
  Span span = Span::empty();
  if (kind == kAffine) {
    span.include(corner);
    return span.of_warp();
  }
  const auto terms = [&](u32 i) {
    const float* m = matrix.m + 3 * i;
    return fmaf(fabsf(m[0]), right, fmaf(fabsf(m[1]), bottom, fabsf(m[2])));
  };
  const float divisor = column.divisor(y);
  const float least = __uint_as_float(~warp_max(~__float_as_uint(fabsf(divisor))));
  const float farthest =
      __uint_as_float(warp_max(__float_as_uint(fabsf(corner.x) + fabsf(corner.y))));
  const float error = 0x1p-20f * (terms(0) + terms(1) + (farthest + 1.f) * terms(2));
  const u32 negative = lanes_where(divisor < 0.f);
  const bool is_tame = (negative == 0 || negative == kAllLanes) && error < least &&
                       least > 0x1p-60f && least < 0x1p60f;
  if (!is_tame) return span;
  span.include(corner, 1.f);
  return span.of_warp();
}

// Chooses the pitch, and returns whether the box fits. If a row of the output runs along the rows
// of the source, a pitch of whole banks gives each lane its own. A steep one needs them staggered.
DEVICE bool lay_out(Box& box, float2 direction, u32 capacity) {
  if (box.width > kWidestBox || box.height > capacity) return false;
  box.pitch = ceil_div(box.width, kLanes) * kLanes;
  if (fabsf(direction.y) > 2.f * fabsf(direction.x) || box.pitch * box.height > capacity) {
    box.pitch = box.width | kGroup;
  }
  return box.pitch * box.height <= capacity;
}
