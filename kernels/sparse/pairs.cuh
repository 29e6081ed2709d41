// The links of a table as pairs of an output row and an input row, listed by tap and then by row.
//
// The list is cut into equal *shares*, whatever the taps' lengths. A share gives a partial sum for
// each tap that it touches. Share s keeps that of tap t in slot s + t, which no other can want.
#pragma once

#include "sparse/conv.cuh"

// A share is a multiple of this, so that only a tap's end leaves a stage partly empty.
constexpr u32 kShareGrain = 32;

struct PairList {
  Array<uint2> pairs;
  Array<u32> starts;  // Of each tap's pairs, and then their number.
  // Slots of [output channels, input channels], the latter in twos.
  Array<float2> partial_sums;
  u32 shares;

  DEVICE u32 taps() const { return starts.length - 1; }
  DEVICE u32 share_length() const {
    return ceil_div(ceil_div(starts[taps()], shares), kShareGrain) * kShareGrain;
  }
};

struct PairSums : WeightGradient {
  PairList list;
  u32 stages;

  DEVICE float2& partial_sum(u32 slot, u32 output, u32 input) const {
    const u32 twos = ceil_div(static_cast<u32>(grad_weight.shape[2]), 2u);
    return list.partial_sums[(slot * grad_weight.shape[0] + output) * twos + input / 2];
  }
};
