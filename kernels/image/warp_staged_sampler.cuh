// The sampler of warp_sampler.cuh, to the bit, for u8 pixels that are staged in shared memory.
#pragma once

#include "image/warp_span.cuh"

// Finds staged words from biased coordinates, in two instructions.
struct StagedWords {
  const u8* start;
  u32 pitch, origin;  // In bytes.
  u32 limit = kNone;
  Box box;

  DEVICE StagedWords(const uint4* staged, const Box& box, u32 taps)
      : start(reinterpret_cast<const u8*>(staged)), pitch(opaque(4 * box.pitch)), box(box) {
    const u32 zero = kBiasBits + taps_before(taps);
    origin = opaque(-((zero + box.top) * pitch + (zero + box.left) * 4));
  }

  // For points that only a bound on rounding errors keeps inside the box.
  DEVICE void clamp_to_box(u32 taps) {
    limit = (box.height - taps) * pitch + (box.width - taps) * 4;
  }

  // The tap in row `j` and column `i`.
  DEVICE u32 tap(float biased_x, float biased_y, u32 j, u32 i) const {
    const u32 first = __float_as_uint(biased_y) * pitch + origin + __float_as_uint(biased_x) * 4;
    assert(first / pitch + j < box.height && first % pitch / 4 + i < box.width);
    return reinterpret_cast<const u32*>(start + (min(first, limit) + j * pitch))[i];
  }
};

// The pixel at a point, in the low bytes of a word. Permutations put it together most quickly, but
// the compiler sees through shifts where it is to be taken apart again.
template <u32 kChannels, u32 kTaps, bool kIsTakenApart>
DEVICE u32 sample_staged(const Sampling& sampling, const StagedWords& words, float2 point) {
  if constexpr (kTaps == 1) {
    if (sampling.nearest_truncates) point = make_float2(truncf(point.x), truncf(point.y));
    return words.tap(point.x + kBias, point.y + kBias, 0, 0);
  } else {
    const float x = biased_floor(point.x), y = biased_floor(point.y);
    const Weights<kTaps> wx(point.x - (x - kBias), sampling.cubic_a);
    const Weights<kTaps> wy(point.y - (y - kBias), sampling.cubic_a);
    float sums[kChannels];
#pragma unroll
    for (float& sum : sums) sum = sum_start(kU8) / kByteLoss;
#pragma unroll
    for (u32 k = 0; k < kTaps * kTaps; ++k) {
      const u32 j = k / kTaps, i = k % kTaps, word = words.tap(x, y, j, i);
      // The same number as a product, in one instruction less.
      const bool is_rest = kTaps == 2 && j == 0;
      const float down = is_rest ? kByteGain - wy.of[1] * kByteGain : wy.of[j] * kByteGain;
      const float weight = down * wx.of[i];
#pragma unroll
      for (u32 c = 0; c < kChannels; ++c) {
        sums[c] =
            fmaf(weight, kChannels == 1 ? __uint_as_float(word) : tiny_byte(word, c), sums[c]);
      }
    }
    u32 pixel = 0;
#pragma unroll
    for (u32 c = 0; c < kChannels; ++c) {
      // Only cubic can overshoot.
      const u32 byte = kTaps == 4 ? to_byte(sums[c] * kByteLoss)
                                  : __float_as_uint(biased_floor(sums[c], kByteLoss));
      if constexpr (kIsTakenApart) {
        pixel |= (byte & 0xFF) << 8 * c;
      } else {
        pixel = c == 0 ? byte : __byte_perm(pixel, byte, 0x3210 + ((4 - c) << 4 * c));
      }
    }
    return pixel;
  }
}
