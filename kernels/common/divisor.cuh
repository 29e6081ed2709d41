// Divides by a multiplication and a shift, which the host has worked out.
#pragma once

#include "common/prelude.cuh"

struct Divisor {
  u32 value, multiplier, shift;

  // Divides a number below 2^31, and returns the remainder.
  DEVICE u32 take_from(u32& number) const {
    const u32 whole = number;
    number = u64{whole} * multiplier >> shift;
    return whole - number * value;
  }

  DEVICE u32 take_from(u64& number) const {
    const u64 whole = number;
    number = whole / value;
    return whole - number * value;
  }
};
