// One warp's part of a block's matrix product with both operands in shared memory, and the pipeline
// that feeds it from global memory.
//
// The depth is taken in *slabs* of two pieces, as one step of common/matrix.cuh takes it. A *stage*
// is a buffer in shared memory with a few slabs of both operands.
#pragma once

#include "common/matrix.cuh"
#include "common/warp.cuh"

FOR_HOST constexpr u32 kSlabBytes = 2 * kPiece;
FOR_HOST constexpr u32 kFewestStages = 2;
FOR_HOST constexpr u32 kMostStages = 4;
constexpr u32 kGroupRows = 16;

// Sums for `kGroups` groups of 16 rows, by `kColumns` columns, a multiple of 16.
template <typename T, u32 kGroups, u32 kColumns>
class WarpTile {
 public:
  static constexpr u32 kSlabDepth = kSlabBytes / sizeof(T);

  // load_a(group, words) loads a group's fragment. load_b(column, words) loads the fragments of the
  // eight columns from there on, and of the next eight.
  template <typename LoadA, typename LoadB>
  DEVICE void add_on_tensor_cores(LoadA load_a, LoadB load_b) {
    u32 a_words[kGroups][4], b_words[kOctets / 2][4];
#pragma unroll
    for (u32 group = 0; group < kGroups; ++group) load_a(group, a_words[group]);
#pragma unroll
    for (u32 i = 0; i < kOctets / 2; ++i) load_b(16 * i, b_words[i]);
    Fragment<T, 2> b[kOctets];
#pragma unroll
    for (u32 i = 0; i < kOctets; ++i) b[i] = Fragment<T, 2>(&b_words[i / 2][i % 2 * 2]);
#pragma unroll
    for (u32 group = 0; group < kGroups; ++group) {
      const Fragment<T, 4> a(a_words[group]);
#pragma unroll
      for (u32 octet = 0; octet < kOctets; ++octet) multiply_add(sums_[group][octet], a, b[octet]);
    }
  }

  // a_at(group, row, depth) and b_at(column, depth) give single elements.
  template <typename AAt, typename BAt>
  DEVICE void add_plainly(AAt a_at, BAt b_at) {
#pragma unroll 1
    for (u32 depth = 0; depth < kSlabDepth; ++depth) {
      float b[kOctets][2];
#pragma unroll
      for (u32 i = 0; i < 2 * kOctets; ++i) {
        b[i / 2][i % 2] = widen(b_at(first_column(i / 2) + i % 2, depth));
      }
#pragma unroll
      for (u32 group = 0; group < kGroups; ++group) {
        const float a[2] = {widen(a_at(group, row(0), depth)), widen(a_at(group, row(1), depth))};
#pragma unroll
        for (u32 i = 0; i < 4 * kOctets; ++i) {
          float& sum = sums_[group][i / 4][i % 4];
          sum = fmaf(a[i / 2 % 2], b[i / 4][i % 2], sum);
        }
      }
    }
  }

  // Calls visit(row, column, sums) for each two sums that this lane holds side by side.
  template <typename Visit>
  DEVICE void for_each_pair(Visit visit) const {
#pragma unroll
    for (u32 group = 0; group < kGroups; ++group) {
#pragma unroll
      for (u32 i = 0; i < 2 * kOctets; ++i) {
        const float* pair = &sums_[group][i / 2][i % 2 * 2];
        visit(group * kGroupRows + row(i % 2), first_column(i / 2), make_float2(pair[0], pair[1]));
      }
    }
  }

 private:
  static constexpr u32 kOctets = kColumns / 8;

  DEVICE static u32 row(u32 half) { return lane_id() / 4 + 8 * half; }
  DEVICE static u32 first_column(u32 octet) { return 8 * octet + lane_id() % 4 * 2; }

  float sums_[kGroups][kOctets][4] = {};
};

// By a whole block. For each of `steps` steps in turn, fill(stage) starts the copies into a stage,
// and use(stage) is called once they have arrived. Ends with a barrier.
template <typename Fill, typename Use>
DEVICE void run_pipeline(u32 stages, u32 steps, Fill fill, Use use) {
  static_assert(kFewestStages == 2 && kMostStages == 4);
  const u32 lead = stages - 1, turns = pinned(steps + lead);
  u32 stage = 0;
#pragma unroll 1
  for (u32 turn = 0; turn < turns; ++turn) {
    if (stages == 2) finish_copies<0>();
    if (stages == 3) finish_copies<1>();
    finish_copies<2>();
    __syncthreads();
    if (turn + lead < turns) fill(stage);
    group_copies();
    // The stage after the one just filled is the oldest.
    stage = stage == lead ? 0 : stage + 1;
    if (turn >= lead) use(stage);
  }
  finish_copies<0>();
  __syncthreads();
}
