// CARAFE: each output pixel weighs the window around its source pixel by masks of its own.
//
// Every result is a gather, summed by one chain of fused products. The output sums by tap, the
// masks' gradient by channel, and the input's by source pixel and then by output pixel, all row by
// row. The plain kernels, the tiled ones and the CPU keep to that, and give the same bits.
#pragma once

#include "common/view.cuh"

// Each result is one of these, and is computed from the other two.
struct Reassembly {
  View<4> input, masks, out;
  u32 side, scale, groups;

  DEVICE u32 group_channels() const { return static_cast<u32>(input.shape[1]) / groups; }
  DEVICE bool has_pixel(u32 y, u32 x) const { return y < input.shape[2] && x < input.shape[3]; }
};
