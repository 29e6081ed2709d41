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

// One step, for f16, bf16 or float.
template <typename T>
DEVICE void multiply_add(float (&sums)[4], const u32 (&a)[4], const u32 (&b)[2]);

template <>
DEVICE void multiply_add<f16>(float (&sums)[4], const u32 (&a)[4], const u32 (&b)[2]) {
  if (arch_at_least(80)) return ptx::mma_f16(sums, a, b);
  ptx::mma_f16_k8(sums, a[0], a[1], b[0]);
  ptx::mma_f16_k8(sums, a[2], a[3], b[1]);
}

template <>
DEVICE void multiply_add<bf16>(float (&sums)[4], const u32 (&a)[4], const u32 (&b)[2]) {
  ptx::mma_bf16(sums, a, b);
}

// Floats as sums of two tf32 values, which have 11 significant bits each.
template <u32 kCount>
struct SplitFloats {
  u32 high[kCount], low[kCount];

  DEVICE explicit SplitFloats(const u32 (&bits)[kCount]) {
#pragma unroll
    for (u32 i = 0; i < kCount; ++i) {
      const float value = __uint_as_float(bits[i]);
      high[i] = ptx::to_tf32(value);
      low[i] = ptx::to_tf32(value - __uint_as_float(high[i]));
    }
  }
};

// Three passes, the small terms first, keep about 21 bits of each product. An infinity gives NaN.
template <>
DEVICE void multiply_add<float>(float (&sums)[4], const u32 (&a)[4], const u32 (&b)[2]) {
  const SplitFloats<4> split_a(a);
  const SplitFloats<2> split_b(b);
  ptx::mma_tf32(sums, split_a.low, split_b.high);
  ptx::mma_tf32(sums, split_a.high, split_b.low);
  ptx::mma_tf32(sums, split_a.high, split_b.high);
}
