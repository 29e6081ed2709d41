// Which rotated 3-D boxes hold each point.
//
// A block takes 256 points through the boxes. For the first box, a thread has a point. For the
// flags, a warp's lanes have the boxes, so that they write side by side.

#include "boxes/box_frame.cuh"

struct Boxing : PointsAndBoxes {
  View<3> flags;
  View<2> first;
};

INB_KERNEL(points_in_boxes, Boxing, kBoxedPoints, 4) {
  __shared__ float4 points[kBoxedPoints];
  const u32 size = p.points.shape[1], blocks = ceil_div(size, kBoxedPoints);
  for (u32 task = blockIdx.x; task < p.points.shape[0] * blocks; task += gridDim.x) {
    const u32 item = task / blocks, top = task % blocks * kBoxedPoints, row = top + thread_id();
    const float4 own = points[thread_id()] = p.point(item, row);
    u32 found = kNone;
    with_frames(p, item, [&](const BoxFrame* frames, u32 first, u32 count) {
#pragma unroll 4
      for (u32 box = 0; box < count && p.first.present(); ++box) {
        if (frames[box].holds(p, own)) found = min(found, first + box);
      }
      for (u32 box = lane_id(); box < count && p.flags.present(); box += kLanes) {
        const BoxFrame frame = frames[box];
        for (u32 i = warp_id(); i < min(size - top, kBoxedPoints); i += kBoxedPoints / kLanes)
          p.flags.set<kAnyAlignment, i32>(frame.holds(p, points[i]), item, top + i, first + box);
      }
    });
    if (row < size) p.first.set_integer(static_cast<i32>(found), item, row);
  }
}
