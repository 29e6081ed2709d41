// The two ways in which kernels reach memory. Only the simulator compiles their asserts.
#pragma once

#include "common/element.cuh"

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

// How much of an access that converts is inlined. The rest is a function call, which is slower but
// keeps a kernel small. The usual case is an aligned i32, or an aligned real of the type asked for.
enum Inlining { kInlineAll, kInlineUsual, kInlineNone };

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
    return load_element<T, kAlignment>(address(index...));
  }

  template <Alignment kAlignment = kAnyAlignment, typename T, typename... Index>
  DEVICE void set(T value, Index... index) const {
    store_element<T, kAlignment>(address(index...), value);
  }

  // An element of any real dtype, as float or double.
  template <typename Real, Inlining kInlining = kInlineAll, typename... Index>
  DEVICE Real get_real(Index... index) const {
    const u8* const from = address(index...);
    if (kInlining == kInlineAll) return load_real<Real>(from, dtype);
    return is_usual<Real, kInlining>(from) ? load_element<Real, kAligned>(from)
                                           : out_of_line<load_real<Real>>(from, dtype);
  }

  template <Inlining kInlining = kInlineAll, typename Real, typename... Index>
  DEVICE void set_real(Real real, Index... index) const {
    u8* const to = address(index...);
    if (kInlining == kInlineAll) return store_real(to, dtype, real);
    if (is_usual<Real, kInlining>(to)) return store_element<Real, kAligned>(to, real);
    out_of_line<store_real<Real>>(to, dtype, real);
  }

  // An element of an i32 or i64 tensor. Only kInlineAll takes a tensor that was left out, as zeros.
  template <Inlining kInlining = kInlineAll, typename... Index>
  DEVICE i64 get_integer(Index... index) const {
    if constexpr (kInlining == kInlineAll) {
      if (!present()) return 0;
      return item_size == 4 ? get<i32>(index...) : get<i64>(index...);
    } else {
      const u8* const from = address(index...);
      if (is_usual<i32, kInlining>(from)) return load_element<i32, kAligned>(from);
      return out_of_line<load_integer<>>(from, item_size);
    }
  }

  // Does nothing to a tensor that was left out.
  template <Inlining kInlining = kInlineAll, typename... Index>
  DEVICE void set_integer(i64 value, Index... index) const {
    if constexpr (kInlining == kInlineAll) {
      if (item_size == 4) set(static_cast<i32>(value), index...);
      if (item_size == 8) set(value, index...);
    } else if (present()) {
      u8* const to = address(index...);
      if (is_usual<i32, kInlining>(to)) return store_element<i32, kAligned>(to, value);
      out_of_line<store_integer>(to, item_size, value);
    }
  }

 private:
  template <typename T, Inlining kInlining>
  DEVICE bool is_usual(const u8* element) const {
    return kInlining == kInlineUsual && item_size == sizeof(T) && is_aligned_for<T>(element);
  }
};

// The `INB_WARN_` bits. src/ops/call.rs asserts them.
FOR_HOST enum Warning : u32 { kNotFinite = 1, kOutOfRange = 2 };

DEVICE void warn(const View<1>& warnings, Warning warning) {
  if (warnings.present()) atomicOr(reinterpret_cast<u32*>(warnings.address(0)), u32{warning});
}
