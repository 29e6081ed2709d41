// The 16-bit real types, which are stored but never computed in.
#pragma once

#include "common/prelude.cuh"

struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};

DEVICE float widen(float value) { return value; }
DEVICE float widen(bf16 value) { return __uint_as_float(u32{value.bits} << 16); }
DEVICE float widen(f16 value) {
#ifdef __CUDACC__
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
#else
  return __builtin_bit_cast(_Float16, value);
#endif
}

// Rounds to nearest even.
template <typename T>
DEVICE T narrow(float value) {
  return value;
}

template <>
DEVICE bf16 narrow(float value) {
  const u32 bits = __float_as_uint(value);
  return {static_cast<u16>(isnan(value) ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)};
}

template <>
DEVICE f16 narrow(float value) {
#ifdef __CUDACC__
  f16 half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
  return half;
#else
  return __builtin_bit_cast(f16, static_cast<_Float16>(value));
#endif
}
