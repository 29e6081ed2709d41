// How kernels load and store the elements of a tensor, whose dtype is known only at run time.
//
// Away from inner loops, the accessors of `View` do it all. An inner loop takes a format, which
// says how much of the dtype and the alignment is known when the loop is compiled:
//
//   Format<T>    is exactly float, double, f16 or bf16. It adds no instruction.
//   HalfFormat   is f16 or bf16. It branches to convert.
//   SmallFormat  is f32, f16 or bf16, at any alignment. It branches to load and store too.
//   CallFormat   is the same, through a function call, so that a rare case adds little code.
//
// Every format can `load` and `store` an element's `Bits`, `widen` those to the `Real` that they
// are computed in, and `narrow` a result again. Loading is separate from widening, which waits for
// the load, so that a thread can have several loads in flight. `with_format` compiles a loop once
// for each format, and `load_vector` and its relatives move several elements at once.
#pragma once

#include <type_traits>

#include "common/half.cuh"

// The values of `inb_dtype` that kernels tell apart. src/tensor/dtype.rs asserts them.
enum Dtype : u16 { kU8 = 1, kI8, kU16, kI16, kI32, kI64, kF16, kBf16, kF32, kF64 };

// A template argument that says whether elements are known to be aligned to their size.
enum Alignment { kAnyAlignment, kAligned };

// Bits --------------------------------------------------------------------------------------------

template <typename T>
DEVICE bool is_aligned_for(const u8* address) {
  return reinterpret_cast<uintptr_t>(address) % sizeof(T) == 0;
}

template <typename T, Alignment kAlignment = kAnyAlignment>
DEVICE T load_element(const u8* address) {
  if constexpr (kAlignment == kAnyAlignment) {
    static_assert(sizeof(T) <= sizeof(u64));
    if (!is_aligned_for<T>(address)) {
      u64 bits = 0;
#pragma unroll 1
      for (u32 i = 0; i < sizeof(T); ++i) bits |= u64{address[i]} << (8 * i);
      T value;
      memcpy(&value, &bits, sizeof(T));
      return value;
    }
  }
  return *reinterpret_cast<const T*>(address);
}

template <typename T, Alignment kAlignment = kAnyAlignment>
DEVICE void store_element(u8* address, T value) {
  if (kAlignment == kAligned || is_aligned_for<T>(address)) {
    *reinterpret_cast<T*>(address) = value;
  } else if constexpr (kAlignment == kAnyAlignment) {
    static_assert(sizeof(T) <= sizeof(u64));
    u64 bits = 0;
    memcpy(&bits, &value, sizeof(T));
#pragma unroll 1
    for (u32 i = 0; i < sizeof(T); ++i) address[i] = static_cast<u8>(bits >> (8 * i));
  }
}

// The unsigned integer of 1, 2, 4 or 8 bytes.
template <u32 kBytes>
using BitsOfSize = std::conditional_t<kBytes <= 2, std::conditional_t<kBytes == 1, u8, u16>,
                                      std::conditional_t<kBytes == 4, u32, u64>>;

template <typename To, typename From>
DEVICE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

// Formats -----------------------------------------------------------------------------------------

// The loads and stores of a format whose size is known.
template <u32 kBytes, Alignment kAlignment = kAligned>
struct SizedFormat {
  using Bits = BitsOfSize<kBytes>;
  static constexpr u32 item_size = kBytes;
  static constexpr bool kIsAligned = kAlignment == kAligned;

  DEVICE static Bits load(const u8* address) { return load_element<Bits, kAlignment>(address); }
  // Goes through the read-only cache, so the kernel must not write there.
  DEVICE static Bits load_read_only(const u8* address) {
    return kIsAligned ? __ldg(reinterpret_cast<const Bits*>(address)) : load(address);
  }
  DEVICE static void store(u8* address, Bits bits) {
    store_element<Bits, kAlignment>(address, bits);
  }
};

template <typename T, Alignment kAlignment = kAligned>
struct Format : SizedFormat<sizeof(T), kAlignment> {
  using Bits = BitsOfSize<sizeof(T)>;
  using Real = decltype(::widen(T{}));

  // It takes a dtype so that any format can be made as `SomeFormat{view.dtype}`.
  DEVICE explicit Format(Dtype = {}) {}

  DEVICE static Real widen(Bits bits) { return ::widen(bit_cast<T>(bits)); }
  DEVICE static Bits narrow(Real real) {
    if constexpr (sizeof(T) == 2) {
      return ::narrow<T>(real).bits;
    } else {
      return bit_cast<Bits>(real);
    }
  }
  DEVICE static Bits nan() { return narrow(NAN); }
};

struct HalfFormat : SizedFormat<2> {
  using Real = float;
  Dtype dtype;

  DEVICE explicit HalfFormat(Dtype dtype) : dtype(dtype) {}

  DEVICE float widen(u16 bits) const {
    return dtype == kF16 ? ::widen(f16{bits}) : ::widen(bf16{bits});
  }
  DEVICE u16 narrow(float real) const {
    return dtype == kF16 ? ::narrow<f16>(real).bits : ::narrow<bf16>(real).bits;
  }
  // These bits are a NaN in both types.
  DEVICE static u16 nan() { return 0x7FFF; }
};

struct SmallFormat {
  using Bits = u32;
  using Real = float;
  static constexpr bool kIsAligned = false;
  Dtype dtype;

  DEVICE u32 load(const u8* address) const {
    return dtype == kF32 ? load_element<u32>(address) : load_element<u16>(address);
  }
  DEVICE void store(u8* address, u32 bits) const {
    if (dtype != kF32) return store_element<u16>(address, bits);
    store_element(address, bits);
  }
  DEVICE float widen(u32 bits) const {
    return dtype == kF32 ? __uint_as_float(bits) : HalfFormat{dtype}.widen(bits);
  }
  DEVICE u32 narrow(float real) const {
    return dtype == kF32 ? __float_as_uint(real) : HalfFormat{dtype}.narrow(real);
  }
  // These bits are a NaN as an f32, and their low half is one too.
  DEVICE static u32 nan() { return 0x7FFF7FFF; }
};

// Values of any dtype -----------------------------------------------------------------------------

// Loads an element of any real dtype, and widens or rounds it to float or double.
template <typename Real>
DEVICE Real load_real(const u8* address, Dtype dtype) {
  if constexpr (std::is_same_v<Real, double>) {
    return dtype == kF64 ? load_element<double>(address) : load_real<float>(address, dtype);
  } else {
    if (dtype == kF32) return load_element<float>(address);
    if (dtype == kF64) return static_cast<float>(load_element<double>(address));
    return HalfFormat{dtype}.widen(load_element<u16>(address));
  }
}

// A double that goes to a 16-bit type is rounded to f32 first, as on the CPU.
template <typename Real>
DEVICE void store_real(u8* address, Dtype dtype, Real real) {
  if (dtype == kF32) return store_element<float>(address, real);
  if (dtype == kF64) return store_element<double>(address, real);
  store_element(address, HalfFormat{dtype}.narrow(real));
}

// These two are for i32 and i64.
template <Alignment kAlignment = kAnyAlignment>
DEVICE i64 load_integer(const u8* address, u32 item_size) {
  return item_size == 4 ? load_element<i32, kAlignment>(address)
                        : load_element<i64, kAlignment>(address);
}

DEVICE void store_integer(u8* address, u32 item_size, i64 value) {
  if (item_size == 4) return store_element<i32>(address, value);
  store_element(address, value);
}

// Calls a function without inlining it. Inlined at every use, the cases of the four above would be
// most of a kernel's code.
template <auto kFunction, typename... Arguments>
__device__ __noinline__ auto out_of_line(Arguments... arguments) {
  return kFunction(arguments...);
}

// The call converts, so its `Bits` are always those of an f32.
struct CallFormat {
  using Bits = u32;
  using Real = float;
  static constexpr bool kIsAligned = false;
  Dtype dtype;

  DEVICE u32 load(const u8* address) const {
    return narrow(out_of_line<load_real<float>>(address, dtype));
  }
  DEVICE u32 load_read_only(const u8* address) const { return load(address); }
  DEVICE void store(u8* address, u32 bits) const {
    out_of_line<store_real<float>>(address, dtype, widen(bits));
  }
  DEVICE static float widen(u32 bits) { return __uint_as_float(bits); }
  DEVICE static u32 narrow(float real) { return __float_as_uint(real); }
};

// Calls `use(format)` for aligned f32, f16 or bf16. Put only the loop that loads or stores inside
// it: a whole kernel for each dtype would be three times the size.
template <typename Use>
DEVICE void with_format(Dtype dtype, Use use) {
  if (dtype == kF32) return use(Format<float>{});
  dtype == kF16 ? use(Format<f16>{}) : use(Format<bf16>{});
}

// Likewise where the elements may be misaligned.
template <typename Use>
DEVICE void with_format(Dtype dtype, bool is_aligned, Use use) {
  is_aligned ? with_format(dtype, use) : use(CallFormat{dtype});
}

// Vectors -----------------------------------------------------------------------------------------

// Consecutive elements. An aligned vector of up to 16 bytes moves in one instruction.
template <typename T, u32 kWidth>
struct alignas(sizeof(T) * kWidth) Vector {
  T values[kWidth];

  DEVICE static Vector all(T value) {
    Vector vector;
#pragma unroll
    for (T& each : vector.values) each = value;
    return vector;
  }
};

template <typename AnyFormat, u32 kWidth>
using BitsVector = Vector<typename AnyFormat::Bits, kWidth>;

// A vector of several elements needs an aligned format, and an address that is aligned to the whole
// vector. For other tensors, compile the same code with a width of one.
template <u32 kWidth, typename AnyFormat>
DEVICE BitsVector<AnyFormat, kWidth> load_vector(AnyFormat format, const u8* address) {
  if constexpr (kWidth == 1) {
    return {format.load(address)};
  } else {
    static_assert(AnyFormat::kIsAligned);
    return load_element<BitsVector<AnyFormat, kWidth>, kAligned>(address);
  }
}

template <typename AnyFormat, u32 kWidth>
DEVICE void store_vector(AnyFormat format, u8* address, BitsVector<AnyFormat, kWidth> vector) {
  if constexpr (kWidth == 1) {
    format.store(address, vector.values[0]);
  } else {
    static_assert(AnyFormat::kIsAligned);
    store_element<decltype(vector), kAligned>(address, vector);
  }
}

template <typename AnyFormat, u32 kWidth>
DEVICE BitsVector<AnyFormat, kWidth> narrow_vector(
    AnyFormat format, const typename AnyFormat::Real (&reals)[kWidth]) {
  BitsVector<AnyFormat, kWidth> vector;
#pragma unroll
  for (u32 i = 0; i < kWidth; ++i) vector.values[i] = format.narrow(reals[i]);
  constexpr bool kIsF16 = std::is_same_v<AnyFormat, Format<f16>>;
  if constexpr ((kIsF16 || std::is_same_v<AnyFormat, Format<bf16>>) && kWidth > 1) {
    // Newer GPUs give the same bits, two to an instruction.
    if (arch_at_least(80)) {
      Vector<u32, kWidth / 2> pairs;
#pragma unroll
      for (u32 i = 0; i < kWidth; i += 2) {
        pairs.values[i / 2] = kIsF16 ? ptx::to_f16_pair(reals[i], reals[i + 1])
                                     : ptx::to_bf16_pair(reals[i], reals[i + 1]);
      }
      vector = bit_cast<decltype(vector)>(pairs);
    }
  }
  return vector;
}
