// Which source pixels an output pixel reads, along one axis. src/ops/image/resize/taps.rs is the
// CPU's.
#pragma once

#include "common/prelude.cuh"

enum Interpolation : u32 { kNearest, kLinear };

// 8-bit images use weights of this many bits. Two of them and a pixel fill a u32 exactly.
constexpr u32 kWeightBits = 12;
constexpr u32 kWeightOne = 1 << kWeightBits;
constexpr u32 kRoundingHalf = 1 << (2 * kWeightBits - 1);

// Pixel `first`, with `weight` of the next one. At the last pixel the weight is zero.
struct Tap {
  u32 first;
  float weight;

  DEVICE u32 second() const { return first + (weight > 0.f); }
  DEVICE u32 fixed_weight() const { return __float2int_rn(weight * kWeightOne); }
};

// Positions are exact integers over 2 * `to`, at any image size.
DEVICE Tap find_tap(Interpolation interpolation, u32 index, u32 from, u32 to) {
  if (interpolation == kNearest) {
    const double position = index * (1.0 / (static_cast<double>(to) / from));
    return {min(static_cast<u32>(position), from - 1), 0.f};
  }
  const u64 centre = (2 * u64{index} + 1) * from;
  if (centre <= to) return {0, 0.f};
  const u64 first = (centre - to) / (2 * to);
  if (first >= from - 1) return {from - 1, 0.f};
  const u32 rest = centre - to - first * (2 * to);
  return {static_cast<u32>(first), static_cast<float>(rest) / static_cast<float>(2 * to)};
}
