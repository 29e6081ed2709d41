// Loads several elements of a tensor whose dtype and alignment are known only at run time.
#pragma once

#include "common/element.cuh"

// Fills `values` with up to `count` elements of f32, f16 or bf16, and then zeros. Unless they are
// misaligned, all their loads are in flight at once.
template <u32 kCount>
DEVICE void load_reals(const u8* first, i64 stride, u32 count, Dtype dtype,
                       float (&values)[kCount]) {
  const bool is_aligned =
      (reinterpret_cast<uintptr_t>(first) | stride) % (dtype == kF32 ? 4 : 2) == 0;
  with_format(dtype, is_aligned, [&](auto format) {
    typename decltype(format)::Bits loaded[kCount] = {};
#pragma unroll
    for (u32 i = 0; i < kCount; ++i) {
      if (i < count) loaded[i] = format.load_read_only(first + i * stride);
    }
#pragma unroll
    for (u32 i = 0; i < kCount; ++i) values[i] = format.widen(loaded[i]);
  });
}
