// Decides up to kWindow boxes of a group in one block.
//
// The block weighs every pair at once, which leaves a pick only a maximum, a look-up and a product.
// One warp does those. A box that no other lowers, and so lowers none, needs no turn at all.
#pragma once

#include "boxes/soft_nms_state.cuh"

// Higher keys are picked first. A live box's key is never 0.
DEVICE u64 key_of(float score, u32 position) { return pack(__float_as_uint(score), ~position); }
DEVICE float score_in(u64 key) { return __uint_as_float(high_of(key)); }
DEVICE u32 position_in(u64 key) { return ~low_of(key); }

// A slot has this many threads, which are neighbours in a warp.
constexpr u32 kParts = kBlockThreads / kWindow;

DEVICE u32 own_slot() { return threadIdx.x / kParts; }
DEVICE u32 own_part() { return threadIdx.x % kParts; }

// For how many slots `test` holds. Whole warps call this.
template <typename Test>
DEVICE u32 count_slots(Test test) {
  u32 count = 0;
#pragma unroll
  for (u32 first = 0; first < kWindow; first += kParts) count += test(first + own_part());
#pragma unroll
  for (u32 step = 1; step < kParts; step *= 2) count += __shfl_xor_sync(kAllLanes, count, step);
  return count;
}

// Where the weight of a pair lies in the triangle.
DEVICE u32 pair_of(u32 a, u32 b) { return max(a * (a + 1) / 2 + b, b * (b + 1) / 2 + a); }

DEVICE u32 slot_of(const Window& window, u32 position) {
  u32 slot = 0;
#pragma unroll
  for (u32 step = kWindow / 2; step > 0; step /= 2) {
    if (window.positions[slot + step] <= position) slot += step;
  }
  return slot;
}

// One thread calls this for each slot. Those past the last box have kNone as their position.
DEVICE void fill_slot(Window& window, u32 slot, u32 position, float score, float4 box) {
  window.positions[slot] = position;
  window.boxes[slot] = score == 0.f ? nowhere() : box;
  window.keys[slot] = score == 0.f ? 0 : key_of(score, position);
  window.entangled[slot] = false;
}

DEVICE void weigh_pairs(const Decay& decay, Window& window, u32 size) {
  const u32 slot = threadIdx.x % kWindow;
  if (slot >= size) return;
  const float4 box = window.boxes[slot], reach = decay.reach(box);
  // Around the ring of slots, each box takes those ahead of it, up to halfway.
  const u32 nearest = threadIdx.x / kWindow + 1, farthest = (size - (2 * slot >= size)) / 2;
  const auto other_at = [&](u32 turn) {
    const u32 other = slot + nearest + turn * kParts;
    return other < size ? other : other - size;
  };
  if (nearest == 1) window.weights[pair_of(slot, slot)] = 1.f;
  // Lanes find their near pairs first, and then weigh them side by side.
  u32 near = 0;
#pragma unroll
  for (u32 turn = 0; turn < kWindow / 2 / kParts; ++turn) {
    if (nearest + turn * kParts > farthest) break;
    near |= u32{meets(reach, window.boxes[other_at(turn)])} << turn;
    window.weights[pair_of(slot, other_at(turn))] = 1.f;
  }
  for (; near != 0; near &= near - 1) {
    const u32 other = other_at(__ffs(near) - 1);
    const float weight = decay.weight(box, window.boxes[other]);
    if (weight == 1.f) continue;
    window.weights[pair_of(slot, other)] = weight;
    atomicOr(&window.entangled[slot], 1u);
    atomicOr(&window.entangled[other], 1u);
  }
}

// The work of one warp. Scores may sink below the least here, since they then never reach `cutoff`.
DEVICE void pick_entangled(Window& window, u32 size, u64 cutoff) {
  constexpr u32 kSlots = kWindow / kLanes;
  float scores[kSlots];
  bool decays[kSlots];
#pragma unroll
  for (u32 k = 0; k < kSlots; ++k) {
    const u32 slot = k * kLanes + lane_id();
    scores[k] = window.entangled[slot] ? score_in(window.keys[slot]) : 0.f;
    decays[k] = slot < size && isfinite(scores[k]);
    if (scores[k] != 0.f) window.keys[slot] = 0;
  }
  __syncwarp();
  for (;;) {
    u32 best = 0, pick = kWindow;
#pragma unroll
    for (u32 k = 0; k < kSlots; ++k) best = max(best, __float_as_uint(scores[k]));
    best = warp_max(best);
#pragma unroll
    for (u32 k = 0; k < kSlots; ++k) {
      pick = min(pick, __float_as_uint(scores[k]) == best ? k * kLanes + lane_id() : kWindow);
    }
    pick = ~warp_max(~pick);
    const u64 key = key_of(__uint_as_float(best), window.positions[pick]);
#pragma unroll
    for (u32 k = 0; k < kSlots; ++k) {
      const u32 slot = k * kLanes + lane_id();
      const float lowered = scores[k] * window.weights[pair_of(slot, pick)];
      scores[k] = slot == pick ? 0.f : decays[k] ? lowered : scores[k];
    }
    if (key <= cutoff) return;
    if (lane_id() == 0) window.keys[pick] = key;
  }
}

// Picks every box whose final key is above `cutoff`. Afterwards `window.keys` holds those keys, and
// 0 for the other boxes.
DEVICE void decide_window(const Decay& decay, Window& window, u32 size, u64 cutoff) {
  __syncthreads();
  weigh_pairs(decay, window, size);
  __syncthreads();
  if (warp_id() == 0) pick_entangled(window, size, max(cutoff, key_of(decay.least, kNone) - 1));
  __syncthreads();
}

// Returns this thread's part of the count.
DEVICE u32 record_picks(const SoftNmsParams& p, const Window& window) {
  const u64 key = threadIdx.x < kWindow ? window.keys[threadIdx.x] : 0;
  return key != 0 ? p.record_pick(position_in(key), score_in(key)) : 0;
}

// Fills `window.later.picks`, and returns their number. A barrier must follow.
DEVICE u32 order_picks(Window& window) {
  const u64 key = window.keys[own_slot()];
  const u32 rank = count_slots([&](u32 slot) { return window.keys[slot] > key; });
  const bool leads = own_part() == 0;
  const u32 picks = __syncthreads_count(leads && key != 0);
  if (leads && key != 0) window.later.picks[rank] = window.boxes[own_slot()];
  if (leads && own_slot() >= picks) window.later.picks[own_slot()] = nowhere();
  return picks;
}

// For a group that fits in the window. Returns this thread's part of the count.
DEVICE u32 pick_in_window(const SoftNmsParams& p, Window& window, Span group) {
  const u32 position = group.begin + threadIdx.x;
  if (position < group.end) {
    fill_slot(window, threadIdx.x, position, p.scratch.scores[position], p.scratch.boxes[position]);
  } else if (threadIdx.x < kWindow) {
    fill_slot(window, threadIdx.x, kNone, 0.f, nowhere());
  }
  decide_window(p.decay, window, group.end - group.begin, 0);
  return record_picks(p, window);
}
