// Bilinear sampling of a map that is zero outside its pixels. src/ops/sampling/bilinear.rs is the
// CPU's twin. Corners are numbered left to right, and then top to bottom.
#pragma once

#include "sampling/levels.cuh"

constexpr u32 kCorners = 4;

template <typename Real>
struct Bilinear {
  i32 left = 0, top = 0;  // From -1 on.
  Real across = 0, down = 0;
  bool is_inside;  // Whether it is less than a pixel outside the map. If not, it has no corner.

  // Pixel centres are at whole positions. With `has_open_border`, -1 itself is outside.
  DEVICE Bilinear(Real x, Real y, const Level& level, bool has_open_border) {
    const bool is_after_start = has_open_border ? x > -1 && y > -1 : x >= -1 && y >= -1;
    is_inside = is_after_start && x < level.width && y < level.height && level.pixels() != 0;
    if (!is_inside) return;
    const Real whole_x = floor(x), whole_y = floor(y);
    left = whole_x, top = whole_y;
    across = x - whole_x, down = y - whole_y;
  }

  // Or kNone.
  DEVICE u32 pixel(u32 corner, const Level& level) const {
    const u32 x = left + corner % 2, y = top + corner / 2;
    return is_inside && x < level.width && y < level.height ? level.start + y * level.width + x
                                                            : kNone;
  }

  DEVICE Real share(u32 corner) const {
    return (corner % 2 == 0 ? 1 - across : across) * (corner / 2 == 0 ? 1 - down : down);
  }

  // From the values at the corners: the sample, and its slopes along x and y.
  DEVICE Real value(const Real (&at)[kCorners]) const {
    return share(0) * at[0] + share(1) * at[1] + share(2) * at[2] + share(3) * at[3];
  }
  DEVICE Real slope_across(const Real (&at)[kCorners]) const {
    return (1 - down) * (at[1] - at[0]) + down * (at[3] - at[2]);
  }
  DEVICE Real slope_down(const Real (&at)[kCorners]) const {
    return (1 - across) * (at[2] - at[0]) + across * (at[3] - at[1]);
  }
};
