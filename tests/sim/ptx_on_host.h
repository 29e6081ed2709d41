// The twins of kernels/common/ptx.cuh and ptx_warpgroup.cuh, for a host compiler. Accesses to
// memory are made here, where the sanitizers see them.
#pragma once

#include "cuda_on_host.h"
#include "tensor_cores.h"

inline bool arch_at_least(unsigned arch) { return sim::profile.arch >= arch; }
inline bool has_warpgroup_products() { return sim::profile.arch == 90; }

struct f16;

namespace ptx {

inline uint32_t reread_thread_id() { return threadIdx.x; }

inline void exit() { sim::exit_thread(); }

inline void add_and_release(uint32_t* sum, uint32_t term) {
  sim::require_arch(70);
  *sum += term;
}

template <typename T>
T load_and_acquire(const T* address) {
  sim::require_arch(70);
  return *static_cast<const volatile T*>(address);
}

template <class T>
void hide(T*&) {}
template <class T>
void hide_here(T&) {}

inline float approximate_reciprocal(float value) {
  const auto flushed = [](float x) { return fabsf(x) < 0x1p-126f ? copysignf(0.f, x) : x; };
  return flushed(1.f / flushed(value));
}

inline float from_f16(uint16_t bits) { return sim::bit_cast<_Float16>(bits); }
inline uint16_t to_f16(float value) { return sim::bit_cast<uint16_t>(_Float16(value)); }

inline uint32_t to_f16_pair(float low, float high) {
  sim::require_arch(80);
  return to_f16(low) | uint32_t(to_f16(high)) << 16;
}

inline uint32_t to_bf16_pair(float low, float high) {
  sim::require_arch(80);
  const auto rounded = [](float value) {
    const uint32_t bits = __float_as_uint(value);
    return isnan(value) ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  };
  return rounded(low) | rounded(high) << 16;
}

inline uint32_t to_u8(float value) { return min(max(__float2int_rz(value), 0), 255); }

inline uint32_t to_u8_pair(int32_t low, int32_t high, uint32_t above) {
  sim::require_arch(72);
  return min(max(low, 0), 255) | min(max(high, 0), 255) << 8 | above << 16;
}

inline uint32_t word_at(uint32_t low, uint32_t high, uint32_t skipped) {
  return __funnelshift_r(low, high, 8 * skipped);
}

// The address is held to the rules for a load.
inline void prefetch(const uint8_t* global) {
  (void)+*static_cast<const volatile uint8_t*>(global);
}

inline void* dynamic_shared() { return sim::dynamic_shared(); }

// A real copy lands at any time before the wait. So the destination holds garbage from the start,
// and gets its value only at the wait.
inline void cp_async(uint32_t to, const void* from, uint32_t bytes = sizeof(uint4)) {
  sim::require_arch(80);
  assert(bytes <= sizeof(uint4) && uintptr_t(from) % sizeof(uint4) == 0);
  sim::Copy copy{__cvta_shared_to_generic(to), {}};
  memcpy(copy.bytes, from, bytes);
  *static_cast<uint4*>(copy.to) = {~0u, ~0u, ~0u, ~0u};
  sim::start_copy(copy);
}

inline void cp_async_commit() {
  sim::require_arch(80);
  sim::group_copies();
}

template <uint32_t kGroupsLeft>
void cp_async_wait() {
  sim::require_arch(80);
  sim::finish_copies(kGroupsLeft);
}

template <bool kTransposed>
void ldmatrix(uint32_t (&words)[4], uint32_t row, sim::Site site = sim::here()) {
  sim::require_arch(75);
  const uint4 piece = *static_cast<const uint4*>(__cvta_shared_to_generic(row));
  memcpy(words, &piece, sizeof piece);
  sim::warp_apply(kTransposed ? sim::deal_tiles_transposed : sim::deal_tiles, words, site);
}

inline void mma(unsigned arch, sim::WarpOperation* operation, float (&sums)[4],
                const uint32_t (&a)[4], const uint32_t (&b)[2], sim::Site site = sim::here()) {
  sim::require_arch(arch);
  sim::Fragments fragments{sums, a, b};
  sim::warp_apply(operation, &fragments, site);
}

// Its layout is that of the first half of m16n8k16.
inline void mma_f16_k8(float (&sums)[4], uint32_t a0, uint32_t a1, uint32_t b) {
  mma(75, sim::multiply_f16, sums, {a0, a1, 0, 0}, {b, 0});
}
inline void mma_f16(float (&sums)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
  mma(80, sim::multiply_f16, sums, a, b);
}
inline void mma_bf16(float (&sums)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
  mma(80, sim::multiply_bf16, sums, a, b);
}
inline void mma_tf32(float (&sums)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
  mma(80, sim::multiply_tf32, sums, a, b);
}

// A warp's product happens at once, so a missing fence or wait goes unnoticed.
inline void fence_proxy_async() { assert(has_warpgroup_products()); }
inline void wgmma_fence() { assert(has_warpgroup_products()); }
inline void wgmma_commit() {}
inline void wgmma_finish(float (*)[4], const uint32_t*) {}

// `b` is a matrix descriptor of the PTX manual, with no swizzling.
template <class T, bool kAdds, uint32_t kOctets>
void wgmma(float (&sums)[kOctets][4], const uint32_t (&a)[4], uint64_t b,
           sim::Site site = sim::here()) {
  assert(has_warpgroup_products() && (b & ~0x3FFF'3FFF'3FFFull) == 0);
  const uint32_t start = uint16_t(b) * 16, to_next_tile = uint16_t(b >> 16) * 16,
                 to_next_octet = uint16_t(b >> 32) * 16;
  uint32_t words[kOctets][2];
  for (uint32_t i = 0; i < 2 * kOctets; ++i) {
    const uint32_t tile = start + i / 2 * to_next_octet + i % 2 * to_next_tile;
    // A descriptor has only an address's last 18 bits, which on a GPU are all.
    const uint32_t offset = (tile - __cvta_generic_to_shared(dynamic_shared())) % (1 << 18);
    words[i / 2][i % 2] = static_cast<uint32_t*>(dynamic_shared())[offset / 4 + threadIdx.x % 32];
  }
  if (!kAdds) memset(sums, 0, sizeof sums);
  sim::Fragments fragments{sums[0], a, words[0], kOctets};
  const auto halves = std::is_same_v<T, f16> ? sim::multiply_f16 : sim::multiply_bf16;
  sim::warp_apply(sizeof(T) == 4 ? sim::multiply_tf32 : halves, &fragments, site);
}

}  // namespace ptx
