// Matrix products on tensor cores. All 32 lanes call each function together.
//
// One step adds A (16 rows) times B (8 columns) to 16 x 8 sums in f32. The shared dimension, the
// depth, is two pieces long: 16 elements of f16 or bf16, or 8 of f32. Each lane holds a fragment of
// each matrix. For a lane with group = lane / 4 and member = lane % 4:
//
//   sums[i]  is in row group + 8 * (i / 2), and column 2 * member + i % 2.
//   a[i]     is in row group + 8 * (i % 2), and is word `member` of piece i / 2 of the depth.
//   b[i]     is in column group,            and is word `member` of piece i of the depth.
//
// The order and rounding of the sums within a step differ between kinds of GPU, but never between
// runs. They round toward zero, so a long sum is more exact if partial sums are added outside.
#pragma once

#include <type_traits>

#include "common/half.cuh"
#include "common/shared_memory.cuh"

// Whether this GPU has the functions below for f16, bf16 or float. A kernel needs a plain path too.
template <typename T>
DEVICE bool has_tensor_cores() {
  return arch_at_least(std::is_same_v<T, f16> ? 75 : 80);
}

// Loads four tiles of eight rows, each row a piece. Lane 8 * i + r gives the address of row r of
// tile i. Then words[i] is word `member` of row `group` of tile i.
DEVICE void load_tiles(u32 (&words)[4], SharedAddress row) { ptx::ldmatrix<false>(words, row); }

// Likewise, after transposing each tile as 8 x 8 elements of 16 bits.
DEVICE void load_tiles_transposed(u32 (&words)[4], SharedAddress row) {
  ptx::ldmatrix<true>(words, row);
}

// A lane's words of A or B, ready to be multiplied any number of times.
template <typename T, u32 kCount>
struct Fragment {
  u32 words[kCount];

  Fragment() = default;
  DEVICE explicit Fragment(const u32* loaded) {
#pragma unroll
    for (u32 i = 0; i < kCount; ++i) words[i] = loaded[i];
  }
};

constexpr u32 kLastTf32Bit = 1 << 13;

// Floats become sums of two tf32 values, which have 11 significant bits each. Rounding by hand
// takes a third of the instructions that a conversion does. It may turn a NaN into a number, so the
// low part, which then still is one, is left for the tensor core to truncate.
template <u32 kCount>
struct Fragment<float, kCount> {
  u32 high[kCount], low[kCount];

  Fragment() = default;
  DEVICE Fragment(const u32* highs, const u32* lows) {
#pragma unroll
    for (u32 i = 0; i < kCount; ++i) high[i] = highs[i], low[i] = lows[i];
  }
  DEVICE explicit Fragment(const u32* loaded) {
#pragma unroll
    for (u32 i = 0; i < kCount; ++i) {
      high[i] = (loaded[i] + kLastTf32Bit / 2) & ~(kLastTf32Bit - 1);
      low[i] = __float_as_uint(__uint_as_float(loaded[i]) - __uint_as_float(high[i]));
    }
  }
};

// One step.
DEVICE void multiply_add(float (&sums)[4], const Fragment<f16, 4>& a, const Fragment<f16, 2>& b) {
  if (arch_at_least(80)) return ptx::mma_f16(sums, a.words, b.words);
  ptx::mma_f16_k8(sums, a.words[0], a.words[1], b.words[0]);
  ptx::mma_f16_k8(sums, a.words[2], a.words[3], b.words[1]);
}

DEVICE void multiply_add(float (&sums)[4], const Fragment<bf16, 4>& a, const Fragment<bf16, 2>& b) {
  ptx::mma_bf16(sums, a.words, b.words);
}

// Three passes, the small terms first, keep about 21 bits of each product. An infinity gives NaN.
// The step's sum is added outside, so that a long sum rounds to nearest as f32 does.
DEVICE void multiply_add(float (&sums)[4], const Fragment<float, 4>& a,
                         const Fragment<float, 2>& b) {
  float step[4] = {};
  ptx::mma_tf32(step, a.low, b.high);
  ptx::mma_tf32(step, a.high, b.low);
  ptx::mma_tf32(step, a.high, b.high);
#pragma unroll
  for (u32 i = 0; i < 4; ++i) sums[i] += step[i];
}
