// Soft-NMS of a small group in one warp, one pick at a time, with its boxes in registers.
#pragma once

#include "boxes/soft_nms_state.cuh"

// Returns this thread's part of the count.
DEVICE u32 pick_in_warp(const SoftNmsParams& p, Span group) {
  constexpr u32 kSlots = kMostInWarp / kLanes;
  const SoftNmsScratch& s = p.scratch;
  // A lane's boxes are consecutive, so that of equal scores the first lane has the lowest index.
  const u32 slots = ceil_div(group.end - group.begin, kLanes);
  const u32 first = group.begin + lane_id() * slots;
  float4 boxes[kSlots];
  float scores[kSlots], picked[kSlots];
#pragma unroll
  for (u32 k = 0; k < kSlots; ++k) {
    const bool valid = k < slots && first + k < group.end;
    boxes[k] = valid ? s.boxes[first + k] : nowhere();
    scores[k] = valid ? s.scores[first + k] : 0.f;
    picked[k] = 0.f;
  }
  for (u32 picks = 0; picks < p.limit; ++picks) {
    u32 best = 0, slot = 0;
    float4 box = boxes[0];
#pragma unroll
    for (u32 k = 0; k < kSlots; ++k) {
      if (__float_as_uint(scores[k]) > best) {
        best = __float_as_uint(scores[k]);
        slot = k;
        box = boxes[k];
      }
    }
    const u32 highest = warp_max(best);
    if (highest == 0) break;
    const u32 leader = first_lane(lanes_where(best == highest));
    const float4 pick = box_from_lane(box, leader);
#pragma unroll
    for (u32 k = 0; k < kSlots; ++k) {
      if (lane_id() == leader && k == slot) {
        picked[k] = scores[k];
        scores[k] = 0.f;
      }
      if (scores[k] != 0.f) scores[k] = p.decay.lowered(scores[k], p.decay.weight(pick, boxes[k]));
    }
  }
  u32 counted = 0;
#pragma unroll
  for (u32 k = 0; k < kSlots; ++k) {
    if (picked[k] != 0.f) counted += p.record_pick(first + k, picked[k]);
  }
  return counted;
}
