// Warp collectives. All 32 lanes call each one together.
#pragma once

#include "common/prelude.cuh"

FOR_HOST constexpr u32 kLanes = 32;
constexpr u32 kAllLanes = ~0u;

DEVICE u32 lane_id() { return thread_id() % kLanes; }
DEVICE u32 warp_id() { return thread_id() / kLanes; }
DEVICE u32 lanes_below() { return (1u << lane_id()) - 1; }
DEVICE u32 lanes_where(bool vote) { return __ballot_sync(kAllLanes, vote); }
DEVICE u32 first_lane(u32 lanes) { return __ffs(lanes) - 1; }

template <typename T>
DEVICE T from_lane(T value, u32 lane) {
  return __shfl_sync(kAllLanes, value, lane);
}

// Ways to combine values. Zero is the identity of each.
struct Sum {
  template <typename T>
  DEVICE T operator()(T a, T b) const {
    return a + b;
  }
};
struct Max {
  DEVICE u32 operator()(u32 a, u32 b) const { return max(a, b); }
};
struct MaxOfEachByte {
  DEVICE u32 operator()(u32 a, u32 b) const { return __vmaxu4(a, b); }
};

template <typename T, typename Combine>
DEVICE T warp_reduce(T value, Combine combine) {
#pragma unroll
  for (u32 step = kLanes / 2; step > 0; step /= 2) {
    value = combine(value, __shfl_xor_sync(kAllLanes, value, step));
  }
  return value;
}

DEVICE u32 warp_reduce(u32 value, Sum sum) {
  return arch_at_least(80) ? __reduce_add_sync(kAllLanes, value) : warp_reduce<u32>(value, sum);
}

DEVICE u32 warp_max(u32 value) {
  return arch_at_least(80) ? __reduce_max_sync(kAllLanes, value) : warp_reduce(value, Max{});
}

template <typename T>
DEVICE T warp_inclusive_sum(T value) {
#pragma unroll
  for (u32 step = 1; step < kLanes; step *= 2) {
    const T below = __shfl_up_sync(kAllLanes, value, step);
    if (lane_id() >= step) value += below;
  }
  return value;
}

// Adds `amount` to `counters[index]` and returns what it held before, as if lanes took turns. A
// lane whose index is kNone takes no part. Lanes that agree with the first make one atomic between
// them, so that a million items with one index do not queue a million.
template <typename Counters>
DEVICE u32 warp_take_turns(const Counters& counters, u32 index, u32 amount) {
  const u32 active = lanes_where(index != kNone);
  if (active == 0) return 0;
  const u32 leader = first_lane(active);
  const bool follows = index == from_lane(index, leader);
  const u32 through = warp_inclusive_sum(follows ? amount : 0);
  const u32 together = from_lane(through, kLanes - 1);
  u32 before = 0;
  if (lane_id() == leader || (index != kNone && !follows)) {
    before = atomicAdd(&counters[index], follows ? together : amount);
  }
  const u32 leader_before = from_lane(before, leader);
  return follows ? leader_before + through - amount : before;
}
