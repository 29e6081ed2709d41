// The 16-bit real types, which are stored but never computed in.
#pragma once

#include "common/prelude.cuh"

struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};

DEVICE double widen(double value) { return value; }
DEVICE float widen(float value) { return value; }
DEVICE float widen(bf16 value) { return __uint_as_float(u32{value.bits} << 16); }
DEVICE float widen(f16 value) { return ptx::from_f16(value.bits); }

// Rounds to f16 or bf16, to nearest even.
template <typename T>
DEVICE T narrow(float value);

template <>
DEVICE bf16 narrow(float value) {
  const u32 bits = __float_as_uint(value);
  return {static_cast<u16>(isnan(value) ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)};
}

template <>
DEVICE f16 narrow(float value) {
  return {ptx::to_f16(value)};
}
