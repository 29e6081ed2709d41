// Which rotated 3-D boxes hold each point. src/ops/boxes/points_in_boxes has the same arithmetic.
//
// A block takes 256 points through the boxes, 256 at a time, whose frames it works out once in
// shared memory. For the first box, a thread has a point. For the flags, a warp's lanes have the
// boxes, so that they write side by side.

#include "boxes/rotated.cuh"
#include "common/view.cuh"
#include "common/warp.cuh"

FOR_HOST constexpr u32 kBoxedPoints = 256;

struct Boxing {
  View<3> points, boxes, flags;
  View<2> first;
  float margin;
  bool stands_on_z, has_quirks;
};

struct alignas(16) BoxFrame {
  float x, y, z, half_height;
  float cos, sin, half_length, half_width;

  DEVICE static BoxFrame of(const Boxing& p, u32 item, u32 box) {
    const auto field = [&](u32 i) { return p.boxes.get<float>(item, box, i); };
    const float half_height = field(5) * 0.5f, z = field(2) + (p.stands_on_z ? half_height : 0);
    const float heading = field(6);
    const auto turn = isfinite(heading) ? direction(heading) : Direction<float>{NAN, NAN};
    return {field(0),
            field(1),
            z,
            half_height,
            turn.cos,
            turn.sin,
            field(3) * 0.5f + p.margin,
            field(4) * 0.5f + p.margin};
  }

  DEVICE bool holds(const Boxing& p, const float4& point) const {
    const float dx = point.x - x, dy = point.y - y, dz = fabsf(point.z - z);
    return (p.has_quirks ? !(dz > half_height) : dz <= half_height) &
           (fabsf(fmaf(dx, cos, dy * sin)) < half_length) &
           (fabsf(fmaf(-dx, sin, dy * cos)) < half_width);
  }
};

INB_KERNEL(points_in_boxes, Boxing, kBoxedPoints, 4) {
  __shared__ BoxFrame frames[kBoxedPoints];
  __shared__ float4 points[kBoxedPoints];
  const u32 size = p.points.shape[1], boxes = p.boxes.shape[1],
            blocks = ceil_div(size, kBoxedPoints);
  for (u32 task = blockIdx.x; task < p.points.shape[0] * blocks; task += gridDim.x) {
    const u32 item = task / blocks, top = task % blocks * kBoxedPoints, row = top + thread_id();
    const auto along = [&](u32 axis) {
      return row < size ? p.points.get<float>(item, row, axis) : 0;
    };
    const float4 own = make_float4(along(0), along(1), along(2), 0);
    u32 found = kNone;
    for (u32 first = 0; first < boxes; first += kBoxedPoints) {
      const u32 count = min(boxes - first, kBoxedPoints);
      __syncthreads();
      points[thread_id()] = own;
      if (thread_id() < count) frames[thread_id()] = BoxFrame::of(p, item, first + thread_id());
      __syncthreads();
#pragma unroll 4
      for (u32 box = 0; box < count && p.first.present(); ++box) {
        if (frames[box].holds(p, own)) found = min(found, first + box);
      }
      for (u32 box = lane_id(); box < count && p.flags.present(); box += kLanes) {
        const BoxFrame frame = frames[box];
        for (u32 i = warp_id(); i < min(size - top, kBoxedPoints); i += kBoxedPoints / kLanes)
          p.flags.set<kAnyAlignment, i32>(frame.holds(p, points[i]), item, top + i, first + box);
      }
    }
    if (row < size) p.first.set_integer(static_cast<i32>(found), item, row);
  }
}
