// Ways to reach pixels in global memory. Loading is apart from decoding, so that several loads can
// be in flight. Only a quick way is worth the code for that.
#pragma once

#include "image/pixel.cuh"

template <typename Bits, u16 kDtype>
struct AlignedPixels {
  static constexpr bool kIsQuick = true;
  static constexpr Dtype dtype{kDtype};
  static constexpr u32 item_size = sizeof(Bits);

  DEVICE u32 load(const u8* address) const { return load_element<Bits, kAligned>(address); }
  DEVICE float value(const u8* address) const { return decode(dtype, load(address)); }
  DEVICE void store(u8* address, u32 bits) const { store_element<Bits, kAligned>(address, bits); }
};

static __device__ __noinline__ float any_value(Dtype dtype, u32 item_size, const u8* address) {
  return decode(dtype, load_bits(item_size, address));
}

struct AnyPixels {
  static constexpr bool kIsQuick = false;
  Dtype dtype;
  u32 item_size;

  DEVICE u32 load(const u8* address) const { return load_bits(item_size, address); }
  DEVICE float value(const u8* address) const { return any_value(dtype, item_size, address); }
  DEVICE void store(u8* address, u32 bits) const { store_bits(item_size, address, bits); }
};

// For an inner loop, which the loops of `load_bits` would slow by a tenth. Not for u8.
struct WidePixels : AnyPixels {
  DEVICE u32 load(const u8* address) const {
    if (item_size == 2 && reinterpret_cast<uintptr_t>(address) % 2 == 0) {
      return load_element<u16, kAligned>(address);
    }
    const u32 low = address[0] | address[1] << 8;
    return item_size == 2 ? low : low | address[2] << 16 | u32{address[3]} << 24;
  }
};

// Calls `use(pixels)` with a way to read the image, which is quick for u8 and aligned f32.
template <int kRank, typename Use>
DEVICE void with_pixels(const View<kRank>& image, Use use) {
  if (image.dtype == kU8) return use(AlignedPixels<u8, kU8>{});
  const bool is_aligned = reinterpret_cast<uintptr_t>(image.data) % sizeof(float) == 0;
  if (image.dtype == kF32 && is_aligned) return use(AlignedPixels<u32, kF32>{});
  use(WidePixels{{image.dtype, image.item_size}});
}
