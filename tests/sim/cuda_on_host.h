// The part of CUDA C++ that the kernels use, for a host compiler. Included before each .cu file.
#pragma once

#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include <type_traits>

#include "executor.h"

#define __device__
#define __host__
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
// shared_memory.cpp finds these by their storage class. The alignment exceeds the 48 KiB that a
// block may declare, which leaves room for a red zone after each.
#define __shared__ static thread_local __attribute__((aligned(64 << 10)))

#define INB_KERNEL(name, Params, threads, min_blocks)                                            \
  static void kernel_##name(const Params& p);                                                    \
  static const bool registered_##name = ::sim::register_kernel(                                  \
      {#name, sizeof(Params), (threads), (min_blocks),                                           \
       [](const void* parameters) { kernel_##name(*static_cast<const Params*>(parameters)); }}); \
  static void kernel_##name(const Params& p)

#define __builtin_assume(condition) assert(condition)

#define INB_SPIN() ::sim::spin()

// CUDA's alignments, so that UBSan catches a vector access that a GPU would fault on.
#define SIM_VECTORS(name, T)                                 \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };         \
  struct alignas(4 * sizeof(T)) name##4 { T x, y, z, w; };   \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; } \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
SIM_VECTORS(float, float)
SIM_VECTORS(int, int)
SIM_VECTORS(uint, unsigned)
SIM_VECTORS(uchar, unsigned char)
#undef SIM_VECTORS

namespace sim {

template <class To, class From>
To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  return __builtin_bit_cast(To, from);
}

inline unsigned lane() { return threadIdx.x % kWarpSize; }

template <class T>
T shuffle(Collective kind, unsigned mask, T value, unsigned source, Site site) {
  static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8));
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  return bit_cast<T>(Bits(warp_exchange(kind, mask, bit_cast<Bits>(value), source, site)));
}

template <class T, class Update>
T atomic(T* address, Update update) {
  static_assert(std::is_same_v<T, int> || std::is_same_v<T, unsigned> ||
                std::is_same_v<T, unsigned long long>);
  maybe_preempt();
  const T old = *address;
  *address = update(old);
  maybe_preempt();
  return old;
}

// A parameter that converts to T, as it would for CUDA's overloads, instead of deducing it.
template <class T>
using Operand = std::common_type_t<T>;

inline int saturate_to_int(double whole) {
  if (isnan(whole)) return 0;
  if (whole >= 0x1p31f) return INT32_MAX;
  return whole <= -0x1p31f ? INT32_MIN : int(whole);
}

}  // namespace sim

// Barriers and warp collectives.

inline void __syncthreads(sim::Site site = sim::here()) { sim::block_barrier(false, site); }
inline int __syncthreads_count(int predicate, sim::Site site = sim::here()) {
  return sim::block_barrier(predicate, site);
}
inline int __syncthreads_or(int predicate, sim::Site site = sim::here()) {
  return sim::block_barrier(predicate, site) != 0;
}
inline void __syncwarp(unsigned mask = ~0u, sim::Site site = sim::here()) {
  sim::warp_exchange(sim::Collective::kSync, mask, 0, 0, site);
}

template <class T>
T __shfl_sync(unsigned mask, T value, unsigned source, unsigned width = sim::kWarpSize,
              sim::Site site = sim::here()) {
  source = sim::lane() / width * width + source % width;
  return sim::shuffle(sim::Collective::kShuffle, mask, value, source, site);
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, sim::Site site = sim::here()) {
  const unsigned lane = sim::lane(), source = delta <= lane ? lane - delta : lane;
  return sim::shuffle(sim::Collective::kShuffleUp, mask, value, source, site);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, sim::Site site = sim::here()) {
  const unsigned lane = sim::lane(), source = delta < sim::kWarpSize - lane ? lane + delta : lane;
  return sim::shuffle(sim::Collective::kShuffleDown, mask, value, source, site);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, unsigned flip, sim::Site site = sim::here()) {
  const unsigned source = (sim::lane() ^ flip) % sim::kWarpSize;
  return sim::shuffle(sim::Collective::kShuffleXor, mask, value, source, site);
}

inline unsigned __ballot_sync(unsigned mask, int predicate, sim::Site site = sim::here()) {
  return sim::warp_ballot(mask, predicate, site);
}
inline int __any_sync(unsigned mask, int predicate, sim::Site site = sim::here()) {
  return sim::warp_ballot(mask, predicate, site) != 0;
}
inline int __all_sync(unsigned mask, int predicate, sim::Site site = sim::here()) {
  return sim::warp_ballot(mask, predicate, site) == ~0u;
}

inline unsigned __match_any_sync(unsigned mask, unsigned value, sim::Site site = sim::here()) {
  sim::require_arch(70);
  return sim::warp_match(mask, value, site);
}
inline unsigned __reduce_add_sync(unsigned mask, unsigned value, sim::Site site = sim::here()) {
  sim::require_arch(80);
  return sim::warp_sum(mask, value, site);
}
inline unsigned __reduce_max_sync(unsigned mask, unsigned value, sim::Site site = sim::here()) {
  sim::require_arch(80);
  return sim::warp_max(mask, value, site);
}

// Arithmetic.

template <class A, class B>
constexpr std::common_type_t<A, B> min(A a, B b) {
  using T = std::common_type_t<A, B>;
  if constexpr (std::is_floating_point_v<T>) return fmin(T(a), T(b));
  return T(b) < T(a) ? T(b) : T(a);
}
template <class A, class B>
constexpr std::common_type_t<A, B> max(A a, B b) {
  using T = std::common_type_t<A, B>;
  if constexpr (std::is_floating_point_v<T>) return fmax(T(a), T(b));
  return T(a) < T(b) ? T(b) : T(a);
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (unsigned bit = 0; bit < 32; ++bit) reversed |= (x >> bit & 1) << (31 - bit);
  return reversed;
}
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const uint64_t bytes = uint64_t(high) << 32 | low;
  unsigned result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    result |= unsigned(bytes >> 8 * (selectors >> 4 * i & 7) & 0xff) << 8 * i;
  }
  return result;
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t{high} << 32 | low) << shift % 32 >> 32;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t(high) << 32 | low) >> (shift & 31);
}
inline unsigned __vmaxu4(unsigned a, unsigned b) {
  unsigned result = 0;
  for (unsigned byte = 0xff; byte != 0; byte <<= 8) result |= max(a & byte, b & byte);
  return result;
}
inline unsigned __dp2a_lo(unsigned halves, unsigned bytes, unsigned sum) {
  return sum + (halves & 0xffff) * (bytes & 0xff) + (halves >> 16) * (bytes >> 8 & 0xff);
}
inline unsigned __dp2a_hi(unsigned halves, unsigned bytes, unsigned sum) {
  return __dp2a_lo(halves, bytes >> 16, sum);
}
inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
  sim::require_arch(61);
  for (unsigned shift = 0; shift < 32; shift += 8) sum += (a >> shift & 0xff) * (b >> shift & 0xff);
  return sum;
}

// Rounds down. The sum is rounded as a double first, so this finds what that lost.
inline float __fmaf_rd(float a, float b, float c) {
  const double product = double(a) * b, sum = product + c, of_c = sum - product;
  const double lost = (product - (sum - of_c)) + (c - of_c);
  const float nearest = sum;
  return nearest > sum || (nearest == sum && lost < 0) ? nextafterf(nearest, -INFINITY) : nearest;
}
inline float __fadd_rd(float a, float b) { return __fmaf_rd(a, 1.f, b); }

inline unsigned __float_as_uint(float x) { return sim::bit_cast<unsigned>(x); }
inline int __float_as_int(float x) { return sim::bit_cast<int>(x); }
inline float __uint_as_float(unsigned x) { return sim::bit_cast<float>(x); }
inline float __int_as_float(int x) { return sim::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return sim::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return sim::bit_cast<double>(x); }
inline int __double2int_rd(double x) { return sim::saturate_to_int(floor(x)); }
inline int __double2int_ru(double x) { return sim::saturate_to_int(ceil(x)); }
inline int __float2int_rd(float x) { return sim::saturate_to_int(floorf(x)); }
inline int __float2int_rn(float x) { return sim::saturate_to_int(rintf(x)); }
inline int __float2int_rz(float x) { return sim::saturate_to_int(truncf(x)); }

// Memory.

inline size_t __cvta_generic_to_shared(const void* address) {
  return uintptr_t(address) - uintptr_t(sim::shared_window());
}
inline void* __cvta_shared_to_generic(size_t address) { return sim::shared_window() + address; }
inline bool __isGlobal(const void* address) { return !sim::is_shared(address); }

inline void __threadfence() {}
inline void __threadfence_system() {}

template <class T>
T __ldg(const T* address) {
  return *address;
}

template <class T>
T atomicAdd(T* address, sim::Operand<T> value) {
  return sim::atomic(address, [=](T old) { return T(std::make_unsigned_t<T>(old) + value); });
}
template <class T>
T atomicMin(T* address, sim::Operand<T> value) {
  return sim::atomic(address, [=](T old) { return min(old, value); });
}
template <class T>
T atomicMax(T* address, sim::Operand<T> value) {
  return sim::atomic(address, [=](T old) { return max(old, value); });
}
template <class T>
T atomicOr(T* address, sim::Operand<T> value) {
  return sim::atomic(address, [=](T old) { return old | value; });
}
template <class T>
T atomicAnd(T* address, sim::Operand<T> value) {
  return sim::atomic(address, [=](T old) { return old & value; });
}
template <class T>
T atomicExch(T* address, sim::Operand<T> value) {
  return sim::atomic(address, [=](T) { return value; });
}
template <class T>
T atomicCAS(T* address, sim::Operand<T> expected, sim::Operand<T> value) {
  return sim::atomic(address, [=](T old) { return old == expected ? value : old; });
}
