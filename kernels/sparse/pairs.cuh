// The links of a table as pairs of an output row and an input row, listed by tap and then by row.
//
// Each tap has a number of *shares* in proportion to its length, and each share gives a partial
// sum. A tap's shares take turns through its pairs. So all shares of all taps move down the rows
// together, and find in the cache what the others have read.
#pragma once

#include "sparse/conv.cuh"

struct PairList {
  Array<uint2> pairs;
  Array<u32> starts;  // Of each tap's pairs, and then their number.
  // For each share, [output channels, input channels], the latter in twos.
  Array<float2> partial_sums;
  u32 shares;  // More than there are taps.

  DEVICE u32 taps() const { return starts.length - 1; }

  // Each tap has one share of its own, and the others are spread evenly over the list.
  DEVICE u32 longest_share() const { return starts[taps()] / (shares - taps()) + 1; }
  DEVICE u32 first_share(u32 tap, u32 longest) const { return starts[tap] / longest + tap; }
};

// For each tap, the sum over its pairs of a row of `grad_out` times a row of `features`.
struct PairSums {
  View<2> features, grad_out;
  PairList list;
  u32 outputs, inputs;  // The channels of each that count.
  u32 stages;

  DEVICE float2& partial_sum(u32 share, u32 output, u32 input) const {
    return list.partial_sums[(u64{share} * outputs + output) * ceil_div(inputs, 2u) + input / 2];
  }
};
