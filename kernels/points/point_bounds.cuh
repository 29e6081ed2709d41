// Numbered points, and their upright bounds.
#pragma once

#include "common/bounds_tree.cuh"

struct alignas(16) TreePoint {
  float x, y, z;
  u32 index;
};

DEVICE bool is_finite(const TreePoint& point) {
  return isfinite(point.x) && isfinite(point.y) && isfinite(point.z);
}

// Of some finite points.
struct alignas(16) PointBounds {
  float low[3];
  u32 least_index;
  float high[3];
  u32 unused;

  DEVICE static PointBounds nothing() {
    return {{INFINITY, INFINITY, INFINITY}, kNone, {-INFINITY, -INFINITY, -INFINITY}, 0};
  }

  DEVICE static PointBounds of(const TreePoint& p) {
    return is_finite(p) ? PointBounds{{p.x, p.y, p.z}, p.index, {p.x, p.y, p.z}, 0} : nothing();
  }

  // Rounding keeps order, so with the formula of a squared distance, no point's is less.
  template <typename SquaredLength>
  DEVICE float squared_gap(const TreePoint& p, SquaredLength squared_length) const {
    const auto gap = [&](float at, u32 axis) {
      return fmaxf(fmaxf(low[axis] - at, at - high[axis]), 0.f);
    };
    return squared_length(gap(p.x, 0), gap(p.y, 1), gap(p.z, 2));
  }

  DEVICE PointBounds with_all_lanes() const {
    PointBounds all = {{}, ~warp_max(~least_index), {}, 0};
#pragma unroll
    for (u32 axis = 0; axis < 3; ++axis) {
      all.low[axis] = least_real_in_warp(low[axis]);
      all.high[axis] = greatest_real_in_warp(high[axis]);
    }
    return all;
  }
};
