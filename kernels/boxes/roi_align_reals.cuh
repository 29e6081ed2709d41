// Reading and writing features as f32.
#pragma once

#include <type_traits>

#include "common/any_real.cuh"

// In place of an element type: the tensor's own, at any alignment.
struct AnyReal {};

__device__ __noinline__ void store_any_real(u8* address, Dtype dtype, float value) {
  if (dtype == kF32) return store_element(address, value);
  store_element(address, dtype == kF16 ? narrow<f16>(value).bits : narrow<bf16>(value).bits);
}

// Calls use(T{}) for the element type. Kernels branch around their loads and stores, since a whole
// kernel for each type would double the image.
template <typename Use>
DEVICE void with_element(Dtype dtype, Use use) {
  if (dtype == kF32) return use(float{});
  dtype == kF16 ? use(f16{}) : use(bf16{});
}

template <typename Use>
DEVICE void with_element(Dtype dtype, bool aligned, Use use) {
  aligned ? with_element(dtype, use) : use(AnyReal{});
}

// Hides the sum from the compiler, which would otherwise work out each address of a series afresh.
DEVICE void advance(const u8*& address, i64 bytes) {
  address += bytes;
  ptx::hide(address);
}

// Loading is apart from widening, which would wait for each load in turn.
template <typename T>
DEVICE u32 load_bits(const u8* address, Dtype dtype) {
  if constexpr (std::is_same_v<T, AnyReal>) {
    return __float_as_uint(load_any_real<float>(address, dtype));
  } else {
    return __ldg(reinterpret_cast<const std::conditional_t<sizeof(T) == 2, u16, u32>*>(address));
  }
}

template <typename T>
DEVICE float to_real(u32 bits) {
  if constexpr (sizeof(T) == 2) {
    return widen(T{static_cast<u16>(bits)});
  } else {
    return __uint_as_float(bits);
  }
}

template <typename T>
DEVICE void store_real(u8* address, Dtype dtype, float value) {
  if constexpr (std::is_same_v<T, AnyReal>) {
    store_any_real(address, dtype, value);
  } else {
    store_element<T, kAligned>(address, narrow<T>(value));
  }
}

DEVICE bool has_channels_last(const View<4>& view) {
  return view.strides[1] == view.item_size && view.strides[3] != 0;
}
