// A caller's points, and the arithmetic that decides which are neighbours.
#pragma once

#include "points/point_bounds.cuh"

// Past this many cells, consecutive floats are out of each other's reach, so each is a cell of its
// own.
FOR_HOST constexpr double kFarCells = 0x1p26;

DEVICE i32 cell_at(float position, double cells_per_unit) {
  const double scaled = position * cells_per_unit;
  if (fabs(scaled) < kFarCells) return static_cast<i32>(floor(scaled));
  const i32 magnitude = __float_as_uint(fabsf(position));
  return position < 0.f ? -magnitude : magnitude;
}

struct Cloud {
  View<2> xyz;  // May be absent where neighbours are given.
  View<1> labels, scenes;
  double cells_per_unit;  // For cells whose points are all neighbours.
  float squared_radius;
  u32 size;

  DEVICE float4 point(u32 i) const {
    return make_float4(xyz.get<float>(i, 0), xyz.get<float>(i, 1), xyz.get<float>(i, 2), 0.f);
  }

  DEVICE i32 cell(float position) const { return cell_at(position, cells_per_unit); }
};

// Every distance that decides something is summed this way, here and on the CPU.
DEVICE float squared_length(float x, float y, float z) { return (x * x + y * y) + z * z; }

DEVICE float squared_distance(float4 a, float4 b) {
  return squared_length(a.x - b.x, a.y - b.y, a.z - b.z);
}

// No point inside has a lesser squared distance.
DEVICE float cloud_gap(const PointBounds& bounds, const TreePoint& point) {
  return bounds.squared_gap(point, [](auto... sides) { return squared_length(sides...); });
}

DEVICE bool is_finite(float4 point) {
  return isfinite(point.x) && isfinite(point.y) && isfinite(point.z);
}
