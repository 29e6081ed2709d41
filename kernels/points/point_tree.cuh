// A tree of bounds over the points of many clouds, which sampling and searches share.
//
// Each cloud's points are sorted along a Hilbert curve. A node may straddle two clouds, which only
// loosens its bounds. No result depends on the order.
#pragma once

#include "common/alarm.cuh"
#include "points/cloud.cuh"
#include "points/point_bounds.cuh"

// Rounded as the frameworks' kernels are once nvcc has fused them. A last bit can change a pick.
DEVICE float fused_squared_length(float x, float y, float z) {
  return fmaf(z, z, fmaf(x, x, y * y));
}

DEVICE float squared_distance(const TreePoint& a, const TreePoint& b) {
  return fused_squared_length(a.x - b.x, a.y - b.y, a.z - b.z);
}

DEVICE float squared_gap(const PointBounds& bounds, const TreePoint& point) {
  return bounds.squared_gap(point, [](auto... sides) { return fused_squared_length(sides...); });
}

// Its index is that in its batch item.
DEVICE TreePoint point_at(const View<3>& points, u32 item, u32 index) {
  const auto along = [&](u32 axis) { return points.get<float>(item, index, axis); };
  return {along(0), along(1), along(2), index};
}

// How the rows of each batch item are cut into clouds.
struct Cuts {
  View<1> lengths;    // If it is absent, they are one cloud.
  Array<u32> starts;  // One more than the lengths. The last is `rows` only if they add up.
  Alarm stray;
  u32 rows;

  DEVICE u32 clouds() const { return lengths.present() ? lengths.shape[0] : 1; }
  DEVICE bool are_sound() const { return !lengths.present() || starts[clouds()] == rows; }

  DEVICE Span rows_of(u32 cloud) const {
    return lengths.present() ? Span{starts[cloud], starts[cloud + 1]} : Span{0, rows};
  }

  DEVICE u32 cloud_of(u32 row) const {
    u32 first = 0;
    for (u32 end = clouds(); first + 1 < end;) {
      const u32 middle = (first + end) / 2;
      (starts[middle] <= row ? first : end) = middle;
    }
    return first;
  }

  // No barrier follows.
  DEVICE void find_starts(Grid& grid) const {
    if (!lengths.present()) return;
    const u64 total = grid.scan(
        clouds(), [&](u32 i) { return min(static_cast<u64>(lengths.get_integer(i)), rows + 1ull); },
        [&](u32 i, u64 before, u64) { starts[i] = min(before, u64{rows}); });
    if (!grid.is_first_thread()) return;
    starts[clouds()] = total == rows ? rows : kNone;
    if (total != rows) stray.raise();
  }
};

struct PointTree {
  View<3> given;
  Cuts cuts, result_cuts;
  Array<TreePoint> points;  // Each cloud keeps its range of rows.
  BoundsTree<PointBounds> bounds;

  DEVICE bool are_cuts_sound() const { return cuts.are_sound() && result_cuts.are_sound(); }
};
