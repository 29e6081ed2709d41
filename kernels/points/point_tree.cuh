// A tree of bounds over the points of many clouds, which sampling and searches share.
//
// Each cloud's points are sorted along a Z-order curve. A leaf is 32 neighbours in that order, and
// any other node has 32 children, so a warp takes a whole node at once. A node may straddle two
// clouds, which only loosens its bounds. No result depends on the order.
#pragma once

#include "common/alarm.cuh"
#include "common/grid.cuh"
#include "points/cloud.cuh"

// Enough for 2^30 points.
FOR_HOST constexpr u32 kTreeLevels = 5;
constexpr u32 kLevelBits = 5;

struct alignas(16) TreePoint {
  float x, y, z;
  u32 index;  // In its batch item.
};

// Rounded as the frameworks' kernels are once nvcc has fused them. A last bit can change a pick.
DEVICE float fused_squared_length(float x, float y, float z) {
  return fmaf(z, z, fmaf(x, x, y * y));
}

DEVICE float squared_distance(const TreePoint& a, const TreePoint& b) {
  return fused_squared_length(a.x - b.x, a.y - b.y, a.z - b.z);
}

DEVICE bool is_finite(const TreePoint& point) {
  return isfinite(point.x) && isfinite(point.y) && isfinite(point.z);
}

DEVICE TreePoint point_at(const View<3>& points, u32 item, u32 index) {
  const auto along = [&](u32 axis) { return points.get<float>(item, index, axis); };
  return {along(0), along(1), along(2), index};
}

// Rises with the value, and is never 0.
DEVICE u32 ordered_bits(float value) {
  const u32 bits = __float_as_uint(value + 0.f);
  return bits >> 31 ? ~bits : bits | 1u << 31;
}

DEVICE float from_ordered_bits(u32 bits) {
  return __uint_as_float(bits >> 31 ? bits & ~(1u << 31) : ~bits);
}

DEVICE u64 greatest_in_warp(u64 own) {
  const u32 high = warp_max(high_of(own));
  return pack(high, warp_max(high_of(own) == high ? low_of(own) : 0));
}

DEVICE u64 least_in_warp(u64 own) { return ~greatest_in_warp(~own); }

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

  // Every step rounds the same way as in a distance, so no point's is less.
  DEVICE float squared_gap(const TreePoint& p) const {
    const auto gap = [&](float at, u32 axis) {
      return fmaxf(fmaxf(low[axis] - at, at - high[axis]), 0.f);
    };
    return fused_squared_length(gap(p.x, 0), gap(p.y, 1), gap(p.z, 2));
  }

  DEVICE PointBounds with_all_lanes() const {
    PointBounds all = {{}, ~warp_max(~least_index), {}, 0};
#pragma unroll
    for (u32 axis = 0; axis < 3; ++axis) {
      all.low[axis] = from_ordered_bits(~warp_max(~ordered_bits(low[axis])));
      all.high[axis] = from_ordered_bits(warp_max(ordered_bits(high[axis])));
    }
    return all;
  }
};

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
  Array<PointBounds> nodes;
  u32 first_nodes[kTreeLevels];  // Of each level, from the leaves up.

  DEVICE bool are_cuts_sound() const { return cuts.are_sound() && result_cuts.are_sound(); }

  DEVICE PointBounds& node(u32 level, u32 number) const {
    return nodes[first_nodes[level] + number];
  }

  DEVICE static u32 node_of(u32 position, u32 level) {
    return position >> kLevelBits * (level + 1);
  }
};
