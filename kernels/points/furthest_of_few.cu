// Exact furthest point sampling of small clouds, for which a tree costs more than it saves.
//
// A block takes a cloud, with its points in registers. Threads hold them in the order in which they
// get a tie, so the first greatest distance is the next pick.

#include "common/shared_memory.cuh"
#include "points/pick_order.cuh"

constexpr u32 kFewThreads = 256;
constexpr u32 kFewWarps = kFewThreads / kLanes;

struct PickingFew {
  View<3> points;
  View<2> out;
  PickRule rule;
};

// By the whole block. The turn of the first thread whose distance is greatest, or kNone if none is
// in play. Picks alternate between two boards, so that one barrier is enough.
DEVICE u32 first_greatest(float distance, u32 turn, u32 pick) {
  __shared__ uint2 boards[2][kFewWarps];
  const u32 key = distance < 0 ? 0 : __float_as_uint(distance) + 1;
  const u32 leaders = lanes_where(key == warp_max(key));
  if ((leaders & (2 * lanes_below() + 1)) == 1u << lane_id())
    boards[pick % 2][warp_id()] = make_uint2(key, key == 0 ? kNone : turn);
  __syncthreads();
  const uint2 listed = boards[pick % 2][lane_id() % kFewWarps];
  return ~warp_max(listed.x == warp_max(listed.x) ? ~listed.y : 0);
}

template <u32 kEach>
DEVICE void pick_from_few(const PickingFew& p, u32 item) {
  const u32 size = p.points.shape[1], first = thread_id() * kEach;
  const PickOrder order(p.rule, {0, size});
  TreePoint* const by_turn = dynamic_shared<TreePoint>();
#pragma unroll 2
  for (u32 turn = thread_id(); turn < kEach * kFewThreads; turn += kFewThreads) {
    const u32 index = order.point_in_turn(turn, size);
    by_turn[turn] = index < size ? point_at(p.points, item, index) : TreePoint{0, 0, 0, kNone};
  }
  __syncthreads();
  TreePoint own[kEach];
  float nearest[kEach];
#pragma unroll
  for (u32 k = 0; k < kEach; ++k) {
    own[k] = by_turn[first + k];
    nearest[k] = own[k].index == kNone ? -INFINITY : order.start(own[k]);
  }
  // No point is at a known distance from this.
  TreePoint picked = {NAN, NAN, NAN, kNone};
#pragma unroll 1
  for (u32 pick = 0; pick < static_cast<u32>(p.out.shape[1]); ++pick) {
    float greatest = -INFINITY;
    u32 holder = 0;
#pragma unroll
    for (u32 k = 0; k < kEach; ++k) {
      nearest[k] = fminf(nearest[k], squared_distance(own[k], picked));
      if (nearest[k] > greatest) greatest = nearest[k], holder = k;
    }
    u32 turn = first_greatest(greatest, first + holder, pick);
    // Upstream starts with the first point, and falls back on it.
    if (!order.is_exact() && (pick == 0 || turn == kNone)) turn = 0;
    picked = turn == kNone ? TreePoint{NAN, NAN, NAN, kNone} : by_turn[turn];
    if (order.is_exact() && turn - first < kEach) {
#pragma unroll
      for (u32 k = 0; k < kEach; ++k) nearest[k] = turn - first == k ? -INFINITY : nearest[k];
    }
    if (thread_id() == kFewThreads - 1)
      p.out.set_integer<kInlineUsual>(static_cast<i32>(picked.index), item, pick);
  }
  __syncthreads();
}

template <u32 kEach>
DEVICE void pick_from_each(const PickingFew& p) {
  for (u32 item = blockIdx.x; item < p.out.shape[0]; item += gridDim.x)
    pick_from_few<kEach>(p, item);
}

INB_KERNEL(pick_from_1024, PickingFew, kFewThreads, 2) { pick_from_each<1024 / kFewThreads>(p); }
INB_KERNEL(pick_from_2048, PickingFew, kFewThreads, 2) { pick_from_each<2048 / kFewThreads>(p); }
INB_KERNEL(pick_from_4096, PickingFew, kFewThreads, 1) { pick_from_each<4096 / kFewThreads>(p); }
