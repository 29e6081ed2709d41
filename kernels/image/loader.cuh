// Reading pixels from global memory in two steps, so that several loads can be in flight. Only the
// common types are worth the code for that.
#pragma once

#include "image/pixel.cuh"

template <typename T, u16 kDtype>
struct CommonLoader {
  static constexpr bool kIsCommon = true;
  static constexpr Dtype dtype{kDtype};
  static constexpr u32 item_size = sizeof(T);

  DEVICE u32 load(const u8* address) const { return load_element<T, kAligned>(address); }
  DEVICE float value(u32 bits) const { return decode(dtype, bits); }
};

struct AnyLoader {
  static constexpr bool kIsCommon = false;
  Dtype dtype;
  u32 item_size;

  DEVICE u32 load(const u8* address) const {
    if (item_size == 2 && reinterpret_cast<uintptr_t>(address) % 2 == 0) {
      return load_element<u16, kAligned>(address);
    }
    const u32 low = address[0] | address[1] << 8;
    return item_size == 2 ? low : low | address[2] << 16 | u32{address[3]} << 24;
  }
  DEVICE float value(u32 bits) const { return decode(dtype, bits); }
};

template <int kRank, typename Use>
DEVICE void with_loader(const View<kRank>& image, Use use) {
  if (image.dtype == kU8) return use(CommonLoader<u8, kU8>{});
  const bool is_aligned = reinterpret_cast<uintptr_t>(image.data) % sizeof(float) == 0;
  if (image.dtype == kF32 && is_aligned) return use(CommonLoader<u32, kF32>{});
  use(AnyLoader{image.dtype, image.item_size});
}
