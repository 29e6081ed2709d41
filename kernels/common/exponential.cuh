// The exponential in f64, from operations that round alike everywhere. src/ops/exponential.rs gives
// the same bits.
#pragma once

#include "common/prelude.cuh"

// Where `decay` has reached exactly 0.
FOR_HOST constexpr float kVanishedF32 = 88;
FOR_HOST constexpr double kVanishedF64 = 709;
template <typename Real>
constexpr Real kVanished = sizeof(Real) == 4 ? kVanishedF32 : kVanishedF64;

// exp(-x), for x from 0 to kVanished. Adding `shift` rounds to a whole power of two, and leaves its
// biased exponent in the low bits.
DEVICE double decay(double x) {
  constexpr double shift = 0x1.8p52 + 1023;
  const double shifted = fma(x, -1.4426950408889634, shift);
  const double rest = fma(shifted - shift, -0.6931471805599453, -x);
  double sum = 1, power;
#pragma unroll
  for (int n = 13; n > 0; --n) sum = fma(sum, rest * (1.0 / n), 1.0);
  u64 bits;
  memcpy(&bits, &shifted, sizeof bits);
  bits <<= 52;
  memcpy(&power, &bits, sizeof bits);
  return sum * power;
}
