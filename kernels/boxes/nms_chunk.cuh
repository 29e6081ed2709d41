// The all-pairs route: decides a few thousand boxes that no other kept box suppresses, whatever
// their geometry. The grid builds a bit matrix, and one block walks down it.
#pragma once

#include "boxes/nms_state.cuh"

// Bit j of mask[word * stride + i] says that box 32 * word + j of the chunk suppresses box i.
DEVICE u32 mask_stride(u32 size) { return ceil_div(size, kLanes) * kLanes; }

// A warp computes one 32 by 32 tile on or under the diagonal.
template <typename RankOf>
DEVICE void compare_chunk(const Grid& grid, const NmsParams& p, NmsShared& shared, u32 size,
                          RankOf rank_of) {
  const u32 words = ceil_div(size, kLanes);
  float4* boxes = shared.tiles.boxes[warp_id()];
  i64* groups = shared.tiles.groups[warp_id()];
  // Row r of the triangle and row words - 1 - r together have words + 1 tiles.
  grid.for_each_by_warp(ceil_div(words, 2u) * (words + 1), [&](u32 tile) {
    u32 row = tile / (words + 1), word = tile % (words + 1);
    if (word > row) {
      if (2 * row + 1 == words) return;
      word -= row + 1;
      row = words - 1 - row;
    }
    const u32 i = row * kLanes + lane_id();
    const u32 worse = rank_of(min(i, size - 1));
    const u32 better = rank_of(min(word * kLanes + lane_id(), size - 1));
    const float4 box = p.scratch.boxes[worse];
    const i64 group = p.group(worse);
    __syncwarp();
    boxes[lane_id()] = p.scratch.boxes[better];
    groups[lane_id()] = p.group(better);
    __syncwarp();

    // Most pairs are disjoint, which comparisons alone can tell.
    u32 candidates = 0;
#pragma unroll
    for (u32 j = 0; j < kLanes; ++j) {
      const float4 other = boxes[j];
      if (other.x < box.z && box.x < other.z && other.y < box.w && box.y < other.w) {
        candidates |= 1u << j;
      }
    }
    if (p.threshold < 0.f) candidates = ~0u;
    if (word == row) candidates &= lanes_below();
    u32 bits = 0;
    for (; candidates != 0; candidates &= candidates - 1) {
      const u32 j = first_lane(candidates);
      if (groups[j] == group && suppresses(boxes[j], box, p.threshold)) bits |= 1u << j;
    }
    p.scratch.mask[word * mask_stride(size) + i] = bits;
  });
}

// One block, a thread a box. Warps take turns, and each finds the fixed point of its own tile.
template <typename RankOf>
DEVICE void decide_chunk(const NmsParams& p, NmsShared& shared, u32 size, RankOf rank_of) {
  const u32 stride = mask_stride(size);
  for (u32 first = 0; first < size; first += kBlockThreads) {
    const u32 i = first + threadIdx.x, first_word = first / kLanes;
    const bool valid = i < size;
    u32 hits = !valid;
    if (valid) {
#pragma unroll 16
      for (u32 word = 0; word < first_word; ++word) {
        hits |= p.scratch.mask[word * stride + i] & shared.kept[word];
      }
    }
    u32 row[kBlockWarps];
#pragma unroll
    for (u32 turn = 0; turn < kBlockWarps; ++turn) {
      const bool needed = hits == 0 && turn <= warp_id();
      row[turn] = needed ? p.scratch.mask[(first_word + turn) * stride + i] : 0;
    }
#pragma unroll
    for (u32 turn = 0; turn < kBlockWarps; ++turn) {
      if (first + turn * kLanes >= size) break;
      if (turn == warp_id()) {
        u32 kept = lanes_where(hits == 0), earlier;
        do {
          earlier = kept;
          kept = lanes_where(hits == 0 && (row[turn] & earlier) == 0);
        } while (kept != earlier);
        if (lane_id() == 0) shared.kept[first_word + turn] = kept;
      }
      __syncthreads();
      hits |= row[turn] & shared.kept[first_word + turn];
    }
    if (valid) p.scratch.fates[rank_of(i)] = hits == 0 ? kKept : kDropped;
  }
}
