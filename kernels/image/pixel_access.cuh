// The formats, in the sense of common/element.cuh, of pixels. These may be integers too, which
// `narrow` saturates. `kIsQuick` says whether a loop is worth unrolling to have loads in flight.
#pragma once

#include "image/pixel.cuh"

template <typename Bits, u16 kDtype>
struct AlignedPixels : SizedFormat<sizeof(Bits)> {
  static constexpr bool kIsQuick = true;
  static constexpr Dtype dtype{kDtype};

  DEVICE static float widen(u32 bits) { return decode(dtype, bits); }
  DEVICE static u32 narrow(float sum) { return encode(dtype, sum); }
  DEVICE float value(const u8* address) const { return widen(this->load(address)); }
};

DEVICE float load_pixel(Dtype dtype, u32 item_size, const u8* address) {
  return decode(dtype, load_bits(item_size, address));
}

struct AnyPixels {
  static constexpr bool kIsQuick = false;
  Dtype dtype;
  u32 item_size;

  DEVICE u32 load(const u8* address) const { return load_bits(item_size, address); }
  DEVICE void store(u8* address, u32 bits) const { store_bits(item_size, address, bits); }
  DEVICE float widen(u32 bits) const { return decode(dtype, bits); }
  DEVICE u32 narrow(float sum) const { return encode(dtype, sum); }
  DEVICE float value(const u8* address) const {
    return out_of_line<load_pixel>(dtype, item_size, address);
  }
};

// For an inner loop, which the loops of `load_bits` would slow by a tenth. Not for u8.
struct WidePixels : AnyPixels {
  DEVICE u32 load(const u8* address) const {
    if (item_size == 2 && is_aligned_for<u16>(address)) {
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
  const bool is_aligned = is_aligned_for<float>(image.data);
  if (image.dtype == kF32 && is_aligned) return use(AlignedPixels<u32, kF32>{});
  use(WidePixels{{image.dtype, image.item_size}});
}
