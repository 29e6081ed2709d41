// Copies or converts a tensor of any strides. A thread takes an element at a time.

#include "image/pixel.cuh"
#include "image/shortcuts.cuh"

FOR_HOST constexpr u32 kThreads = 256;

struct Conversion {
  View<4> source, mask, out;
  double scale, shift;
};

struct ConvertParams : Conversion {
  u64 elements;
  Divisor lengths[3];  // Of the last three axes.
  u32 copies_bits;
};

DEVICE u64 load_any(u32 size, const u8* address) {
  return size == 8 ? load_element<u64>(address) : load_bits(size, address);
}

DEVICE double number_of(Dtype dtype, u64 bits) {
  if (dtype == kF64) return __longlong_as_double(bits);
  if (dtype == kI64) return static_cast<i64>(bits);
  if (dtype == kI32) return static_cast<i32>(bits);
  return dtype == kI8 ? static_cast<signed char>(bits) : decode(dtype, bits);
}

DEVICE u64 bits_of(Dtype dtype, u32 size, double number) {
  if (dtype == kF64) return __double_as_longlong(number);
  if (dtype > kI64) return encode(dtype, static_cast<float>(number));
  const bool is_signed = dtype != kU8 && dtype != kU16;
  const u64 end = u64{1} << (8 * size - is_signed);
  const double whole = rint(number), limit = end;
  if (whole >= limit) return end - 1;
  return whole == whole ? static_cast<i64>(fmax(whole, is_signed ? -limit : 0.0)) : 0;
}

template <typename Index>
DEVICE void place_of(const ConvertParams& p, Index element, u32 (&place)[4]) {
#pragma unroll
  for (u32 axis = 3; axis > 0; --axis) place[axis] = p.lengths[axis - 1].take_from(element);
  place[0] = element;
}

INB_KERNEL(convert, ConvertParams, kThreads, 4) {
  u64 element = u64{blockIdx.x} * kThreads + threadIdx.x;
#pragma unroll 1
  for (; element < p.elements; element += u64{gridDim.x} * kThreads) {
    u32 place[4];
    if (element >> 31) {
      place_of(p, element, place);
    } else {
      place_of(p, static_cast<u32>(element), place);
    }
    const auto in = [&](const View<4>& view) {
      return view.address(place[0], place[1], place[2], place[3]);
    };
    if (p.mask.present() && *in(p.mask) == 0) continue;
    u64 bits = load_any(p.source.item_size, in(p.source));
    if (!p.copies_bits) {
      const double number = fma(number_of(p.source.dtype, bits), p.scale, p.shift);
      bits = bits_of(p.out.dtype, p.out.item_size, number);
    }
    if (p.out.item_size == 8) {
      store_element(in(p.out), bits);
    } else {
      store_bits(p.out.item_size, in(p.out), bits);
    }
  }
}
