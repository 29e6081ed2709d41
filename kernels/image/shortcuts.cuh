// Ways to save instructions, which is what bounds most image kernels.
#pragma once

#include "common/divisor.cuh"
#include "common/warp.cuh"

// The same in all lanes, which the compiler learns from the shuffle.
DEVICE u32 own_warp() { return from_lane(warp_id(), 0); }

// 1 / value, rounded as a division is, for a magnitude between 2^-120 and 2^120. These are the
// compiler's own instructions, without its branch for the other values.
DEVICE float reciprocal_of_normal(float value) {
  assert(fabsf(value) > 0x1p-120f && fabsf(value) < 0x1p120f);
  const float estimate = ptx::approximate_reciprocal(value);
  return fmaf(estimate, -fmaf(value, estimate, -1.f), estimate);
}

// A fraction of the cost of an integer division, and exact for numbers below 2^16.
DEVICE u32 small_quotient(u32 value, u32 divisor) {
  assert(value < 1 << 16 && divisor < 1 << 16);
  return (value + 0.5f) * reciprocal_of_normal(divisor);
}

// Hides where a value came from, so that the compiler keeps it instead of deriving it again.
template <typename T>
DEVICE T opaque(T value) {
  ptx::hide_here(value);
  return value;
}

// Likewise for an address in global memory, which it is still known to be.
template <typename T>
DEVICE T* opaque_global(T* address) {
  address = opaque(address);
  __builtin_assume(__isGlobal(address));
  return address;
}

using ptx::prefetch;
