// The matrix instructions, as operations on the registers of a whole warp.
#pragma once

#include "executor.h"

namespace sim {

// The bits of a float that tensor cores read.
constexpr uint32_t kTf32Bits = 0xFFFFE000;

// For ldmatrix. Each lane brings the row that it loaded, as four words, and gets its fragments
// there.
WarpOperation deal_tiles, deal_tiles_transposed;

// For mma and wgmma. Each lane brings its `Fragments`, with four sums and two words of `b` for each
// eight columns.
struct Fragments {
  float* sums;
  const uint32_t *a, *b;
  unsigned octets = 1;
};
WarpOperation multiply_f16, multiply_bf16, multiply_tf32;

}  // namespace sim
