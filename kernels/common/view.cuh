// The two ways in which kernels reach memory. Only the simulator compiles their asserts.
#pragma once

#include "common/half.cuh"

// Packed, aligned scratch.
template <typename T>
struct Array {
  T* data;
  u64 length;

  DEVICE T& operator[](u64 i) const {
    assert(i < length);
    return data[i];
  }

  // One of the copies that `Arena::with_copies` carved.
  DEVICE Array copy(u32 which) const { return {data + which * length, length}; }
};

// A template argument that says whether elements are known to be aligned to their size.
enum Alignment { kAnyAlignment, kAligned };

template <typename T, Alignment kAlignment = kAnyAlignment>
DEVICE T load_element(const u8* address) {
  if (kAlignment == kAligned || reinterpret_cast<uintptr_t>(address) % sizeof(T) == 0) {
    return *reinterpret_cast<const T*>(address);
  }
  u64 bits = 0;
#pragma unroll 1
  for (u32 i = 0; i < sizeof(T); ++i) bits |= u64{address[i]} << (8 * i);
  T value;
  memcpy(&value, &bits, sizeof(T) < sizeof(bits) ? sizeof(T) : sizeof(bits));
  return value;
}

template <typename T, Alignment kAlignment = kAnyAlignment>
DEVICE void store_element(u8* address, T value) {
  if (kAlignment == kAligned || reinterpret_cast<uintptr_t>(address) % sizeof(T) == 0) {
    *reinterpret_cast<T*>(address) = value;
    return;
  }
  u64 bits = 0;
  memcpy(&bits, &value, sizeof(T) < sizeof(bits) ? sizeof(T) : sizeof(bits));
#pragma unroll 1
  for (u32 i = 0; i < sizeof(T); ++i) address[i] = static_cast<u8>(bits >> (8 * i));
}

// The values of `inb_dtype` that kernels tell apart. src/tensor/dtype.rs asserts them.
enum Dtype : u16 { kU8 = 1, kI8, kU16, kI16, kI32, kI64, kF16, kBf16, kF32, kF64 };

// A caller's tensor.
template <int kRank>
struct View {
  u8* data;
  i64 shape[kRank];
  i64 strides[kRank];  // In bytes.
  u32 item_size;       // Zero for an optional tensor that was left out.
  Dtype dtype;
  u16 on_host;

  DEVICE bool present() const { return item_size != 0; }

  template <typename... Index>
  DEVICE u8* address(Index... index) const {
    static_assert(sizeof...(index) == kRank);
    const i64 indices[] = {static_cast<i64>(index)...};
    i64 offset = 0;
#pragma unroll
    for (int axis = 0; axis < kRank; ++axis) {
      assert(!on_host && 0 <= indices[axis] && indices[axis] < shape[axis]);
      offset += indices[axis] * strides[axis];
    }
    return data + offset;
  }

  template <typename T, Alignment kAlignment = kAnyAlignment, typename... Index>
  DEVICE T get(Index... index) const {
    static_assert(kAlignment == kAligned || sizeof(T) <= sizeof(u64));
    return load_element<T, kAlignment>(address(index...));
  }

  template <Alignment kAlignment = kAnyAlignment, typename T, typename... Index>
  DEVICE void set(T value, Index... index) const {
    static_assert(kAlignment == kAligned || sizeof(T) <= sizeof(u64));
    store_element<T, kAlignment>(address(index...), value);
  }

  // An element of any real type, widened or rounded to f32.
  template <typename... Index>
  DEVICE float get_f32(Index... index) const {
    if (dtype == kF32) return get<float>(index...);
    if (dtype == kF64) return static_cast<float>(get<double>(index...));
    const u16 bits = get<u16>(index...);
    return dtype == kF16 ? widen(f16{bits}) : widen(bf16{bits});
  }

  template <typename... Index>
  DEVICE double get_f64(Index... index) const {
    return dtype == kF64 ? get<double>(index...) : get_f32(index...);
  }

  template <typename... Index>
  DEVICE void set_f32(float value, Index... index) const {
    if (dtype == kF32) return set(value, index...);
    if (dtype == kF64) return set(double{value}, index...);
    set(dtype == kF16 ? narrow<f16>(value).bits : narrow<bf16>(value).bits, index...);
  }

  // Element of an i32 or i64 tensor, or 0 if it was left out.
  template <typename... Index>
  DEVICE i64 get_integer(Index... index) const {
    if (!present()) return 0;
    return item_size == 4 ? get<i32>(index...) : get<i64>(index...);
  }

  // Does nothing to a tensor that was left out.
  template <typename... Index>
  DEVICE void set_integer(i64 value, Index... index) const {
    if (item_size == 4) set(static_cast<i32>(value), index...);
    if (item_size == 8) set(value, index...);
  }
};

// The `INB_WARN_` bits. src/ops/call.rs asserts them.
FOR_HOST enum Warning : u32 { kNotFinite = 1, kOutOfRange = 2 };

DEVICE void warn(const View<1>& warnings, Warning warning) {
  if (warnings.present()) atomicOr(reinterpret_cast<u32*>(warnings.address(0)), u32{warning});
}
