// Whether a rotated 3-D box holds a point, and in which cell of the box's own grid.
// src/ops/boxes/box_frame.rs has the same arithmetic.
#pragma once

#include "boxes/rotated.cuh"
#include "common/view.cuh"
#include "common/warp.cuh"

// The threads of a block that takes its points through all the boxes.
FOR_HOST constexpr u32 kBoxedPoints = 256;

struct PointsAndBoxes {
  View<3> points, boxes;
  float margin;
  bool stands_on_z, has_quirks;

  // A row past the last is in no box.
  DEVICE float4 point(u32 item, u32 row) const {
    if (row >= points.shape[1]) return make_float4(NAN, NAN, NAN, 0);
    const auto along = [&](u32 axis) { return points.get<float>(item, row, axis); };
    return make_float4(along(0), along(1), along(2), 0);
  }

  DEVICE float field(u32 item, u32 box, u32 i) const { return boxes.get<float>(item, box, i); }
};

struct alignas(16) BoxFrame {
  float x, y, z, half_height;
  float cos, sin, half_length, half_width;

  DEVICE static BoxFrame of(const PointsAndBoxes& p, u32 item, u32 box) {
    const auto field = [&](u32 i) { return p.field(item, box, i); };
    const float half_height = field(5) * 0.5f, z = field(2) + (p.stands_on_z ? half_height : 0);
    const float half_length = field(3) * 0.5f + p.margin, half_width = field(4) * 0.5f + p.margin;
    const float heading = field(6);
    const auto turn = isfinite(heading) ? direction(heading) : Direction<float>{NAN, NAN};
    return {field(0), field(1), z, half_height, turn.cos, turn.sin, half_length, half_width};
  }

  DEVICE float along(const float4& at) const { return fmaf(at.x - x, cos, (at.y - y) * sin); }
  DEVICE float aside(const float4& at) const { return fmaf(-(at.x - x), sin, (at.y - y) * cos); }

  DEVICE bool holds(const PointsAndBoxes& p, const float4& point) const {
    const float dz = fabsf(point.z - z);
    return (p.has_quirks ? !(dz > half_height) : dz <= half_height) &
           (fabsf(along(point)) < half_length) & (fabsf(aside(point)) < half_width);
  }
};

struct BoxGrids : PointsAndBoxes {
  u32 grid[3];

  // For a point that the box holds. The last axis is the fastest.
  DEVICE u32 cell_of(const BoxFrame& frame, u32 item, u32 box, const float4& point) const {
    const float offsets[] = {frame.along(point), frame.aside(point), point.z - field(item, box, 2)};
    u32 cell = 0;
#pragma unroll
    for (u32 axis = 0; axis < 3; ++axis) {
      const float side = field(item, box, 3 + axis);
      const float inside = axis == 2 && stands_on_z ? offsets[2] : offsets[axis] + side * 0.5f;
      const u32 place = clamped(inside / (side / grid[axis]), 0.f, 0x1p30f);
      cell = cell * grid[axis] + min(place, grid[axis] - 1);
    }
    return cell;
  }
};

// By a whole block, which works out each frame once. Calls `use(frames, first, count)` for the
// boxes of a batch item, some at a time.
template <typename Use>
DEVICE void with_frames(const PointsAndBoxes& p, u32 item, Use use) {
  __shared__ BoxFrame frames[kBoxedPoints];
  const u32 boxes = p.boxes.shape[1];
#pragma unroll 1
  for (u32 first = 0; first < boxes; first += kBoxedPoints) {
    const u32 count = min(boxes - first, kBoxedPoints);
    if (thread_id() < count) frames[thread_id()] = BoxFrame::of(p, item, first + thread_id());
    __syncthreads();
    use(frames, first, count);
    __syncthreads();
  }
}
