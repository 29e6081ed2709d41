// Which rotated 3-D boxes hold each point.
//
// A block takes up to 512 points through the boxes. For the first box, a thread has two points, and
// if the block has fewer, its *teams* of warps share out the boxes. For the flags, a warp's lanes
// have the boxes, so that they write side by side.

#include "boxes/box_frame.cuh"

FOR_HOST constexpr u32 kPointsEach = 2;
constexpr u32 kBlockPoints = kPointsEach * kBoxedPoints;

struct Boxing : PointsAndBoxes {
  View<3> flags;
  View<2> first;
  u32 team_threads;  // A power of two, from a warp to the block.
};

// Seen from above, a box holds no point outside its circle.
struct alignas(16) Circle {
  float x, y, squared_radius;

  // It is widened for rounding.
  DEVICE static Circle of(const BoxFrame& box) {
    const float exact = box.half_length * box.half_length + box.half_width * box.half_width;
    return {box.x, box.y, fmaf(exact, 1.001f, 0x1p-100f)};
  }

  // Positive only for a point that is outside.
  DEVICE float excess(const float4& point) const {
    return fmaf(point.x - x, point.x - x, fmaf(point.y - y, point.y - y, -squared_radius));
  }
};

// By the whole block. Lowers `found` to the first of some frames that holds each of a thread's
// points.
DEVICE void find_holders(const Boxing& p, const BoxFrame* frames, u32 first_box, u32 count,
                         const float4 (&points)[kPointsEach], u32 (&found)[kPointsEach]) {
  __shared__ Circle circles[kBoxedPoints];
  circles[thread_id()] = thread_id() < count ? Circle::of(frames[thread_id()]) : Circle{0, 0, -1};
  __syncthreads();
#pragma unroll 1
  for (u32 first = thread_id() / p.team_threads * kLanes; first < count;
       first += kBoxedPoints / p.team_threads * kLanes) {
    u32 outside[kPointsEach] = {};
#pragma unroll
    for (u32 i = 0; i < kLanes * kPointsEach; ++i) {
      const u32 box = i / kPointsEach, k = i % kPointsEach;
      if (circles[first + box].excess(points[k]) > 0) outside[k] |= 1u << box;
    }
#pragma unroll
    for (u32 k = 0; k < kPointsEach; ++k) {
      for (u32 left = ~outside[k]; left != 0 && found[k] == kNone; left &= left - 1) {
        const u32 box = first + first_lane(left);
        if (box < count && frames[box].holds(p, points[k])) found[k] = first_box + box;
      }
    }
  }
}

// For one box, and this warp's share of the points.
template <Alignment kAlignment>
DEVICE void store_flags(const Boxing& p, BoxFrame frame, const float4* points, u32 count,
                        u8* first) {
  constexpr u32 kWarps = kBoxedPoints / kLanes;
#pragma unroll 4
  for (u32 i = warp_id(); i < count; i += kWarps)
    store_element<i32, kAlignment>(first + i * p.flags.strides[1], frame.holds(p, points[i]));
}

INB_KERNEL(points_in_boxes, Boxing, kBoxedPoints, 4) {
  __shared__ float4 points[kBlockPoints];
  __shared__ u32 holders[kBlockPoints];
  const u32 size = p.points.shape[1], of_block = kPointsEach * p.team_threads;
  const u32 blocks = ceil_div(size, of_block);
  const auto own_row = [&](u32 k) { return k * p.team_threads + thread_id() % p.team_threads; };
  for (u32 task = blockIdx.x; task < p.points.shape[0] * blocks; task += gridDim.x) {
    const u32 item = task / blocks, top = task % blocks * of_block,
              rows = min(size - top, of_block);
    for (u32 i = thread_id(); i < of_block; i += kBoxedPoints)
      points[i] = p.point(item, top + min(i, rows - 1)), holders[i] = kNone;
    __syncthreads();
    float4 own[kPointsEach];
    u32 found[kPointsEach];
#pragma unroll
    for (u32 k = 0; k < kPointsEach; ++k) own[k] = points[own_row(k)], found[k] = kNone;
    with_frames(p, item, [&](const BoxFrame* frames, u32 first, u32 count) {
      if (p.first.present()) find_holders(p, frames, first, count, own, found);
      for (u32 box = lane_id(); box < count && p.flags.present(); box += kLanes) {
        u8* const flags = p.flags.address(item, top, first + box);
        is_aligned_for<i32>(flags) && p.flags.strides[1] % 4 == 0
            ? store_flags<kAligned>(p, frames[box], points, rows, flags)
            : store_flags<kAnyAlignment>(p, frames[box], points, rows, flags);
      }
    });
#pragma unroll
    for (u32 k = 0; k < kPointsEach; ++k) {
      if (found[k] != kNone) atomicMin(&holders[own_row(k)], found[k]);
    }
    __syncthreads();
    for (u32 i = thread_id(); i < rows; i += kBoxedPoints)
      p.first.set_integer(static_cast<i32>(holders[i]), item, top + i);
  }
}
