// Moving a few channels of a row at a time, for any real type.
#pragma once

#include <type_traits>

#include "common/view.cuh"

template <typename T, u32 kWidth>
struct alignas(sizeof(T) * kWidth) Channels {
  T values[kWidth];

  DEVICE static Channels all(T value) {
    Channels channels;
#pragma unroll
    for (T& each : channels.values) each = value;
    return channels;
  }
};

// The bits of an f16 or bf16, or of an f32 too. The tensor's dtype says which.
enum class Half : u16 {};
enum class Single : u32 {};

// How a stored type is computed in.
template <typename Item>
struct Stored {
  using Real = Item;
  DEVICE static Item nan() { return NAN; }
  DEVICE static Real to_real(Item item, Dtype) { return item; }
  DEVICE static Item from_real(Real real, Dtype) { return real; }
};

template <>
struct Stored<Half> {
  using Real = float;
  DEVICE static Half nan() { return Half{0x7FFF}; }
  DEVICE static float to_real(Half item, Dtype dtype) {
    const u16 bits = static_cast<u16>(item);
    return dtype == kF16 ? widen(f16{bits}) : widen(bf16{bits});
  }
  DEVICE static Half from_real(float real, Dtype dtype) {
    return Half{dtype == kF16 ? narrow<f16>(real).bits : narrow<bf16>(real).bits};
  }
};

template <>
struct Stored<Single> {
  using Real = float;
  DEVICE static Single nan() { return Single{0x7FFF7FFF}; }
  DEVICE static float to_real(Single item, Dtype dtype) {
    const u32 bits = static_cast<u32>(item);
    return dtype == kF32 ? __uint_as_float(bits) : Stored<Half>::to_real(Half{u16(bits)}, dtype);
  }
  DEVICE static Single from_real(float real, Dtype dtype) {
    return Single{dtype == kF32 ? __float_as_uint(real)
                                : u32(Stored<Half>::from_real(real, dtype))};
  }
};

template <typename Items, Alignment kAlignment>
DEVICE Items load_items(const u8* address, Dtype dtype) {
  if constexpr (std::is_same_v<Items, Channels<Single, 1>>) {
    return {Single{dtype == kF32 ? load_element<u32>(address) : load_element<u16>(address)}};
  } else {
    return load_element<Items, kAlignment>(address);
  }
}

template <Alignment kAlignment, typename Items>
DEVICE void store_items(u8* address, Dtype dtype, Items items) {
  if constexpr (std::is_same_v<Items, Channels<Single, 1>>) {
    if (dtype != kF32) return store_element(address, static_cast<u16>(items.values[0]));
  }
  store_element<Items, kAlignment>(address, items);
}

// Keeps the compiler from taking an address apart, to compute it afresh at every use.
template <typename T>
DEVICE T* settled(T* global) {
  ptx::hide(global);
  __builtin_assume(__isGlobal(global));
  return global;
}

__device__ __noinline__ inline i64 load_integer(const u8* address, u32 size) {
  return size == 4 ? load_element<i32>(address) : load_element<i64>(address);
}

__device__ __noinline__ inline void store_integer(u8* address, u32 size, i64 value) {
  if (size == 4) return store_element(address, static_cast<i32>(value));
  store_element(address, value);
}

// View::get_integer and set_integer as calls, off the hottest paths: inlined at any alignment, they
// would be much of a kernel's code.
template <int kRank, typename... Index>
DEVICE i64 read_integer(const View<kRank>& view, Index... index) {
  return load_integer(view.address(index...), view.item_size);
}

template <int kRank, typename... Index>
DEVICE void write_integer(const View<kRank>& view, i64 value, Index... index) {
  if (view.present()) store_integer(view.address(index...), view.item_size, value);
}

// For a kernel of independent blocks: calls visit(job, lane) for each job and each of `lanes`
// lanes. A thread keeps its lane, so it divides once. The launch has at least `lanes` threads.
template <typename Visit>
DEVICE void for_each_lane(u32 jobs, u32 lanes, Visit visit) {
  const u32 thread = blockIdx.x * blockDim.x + threadIdx.x, stride = gridDim.x * blockDim.x / lanes;
  const u32 first = thread / lanes, lane = thread - first * lanes;
  if (first >= stride) return;
#pragma unroll 1
  for (u32 job = first; job < jobs; job += stride) visit(job, lane);
}
