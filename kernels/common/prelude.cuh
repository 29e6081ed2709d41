// Types and names that every kernel uses.
#pragma once

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "common/ptx.cuh"

// Starts a kernel whose one parameter is `p`. The host launches it with `threads` threads a block.
// build.rs gives Rust the kernel, its `Params`, and every type that they hold.
#ifndef INB_KERNEL
#define INB_KERNEL(name, Params, threads, min_blocks) \
  extern "C" __global__ void __launch_bounds__(threads, min_blocks) name(const Params p)
#endif

// Marks a constant, or an enum that no parameter holds, that build.rs is to give Rust too.
#define FOR_HOST

// In a .cu file, lists the machine code and the PTX that build.rs builds instead of the usual ones.
// It expands to a declaration that does nothing.
#define INB_TARGETS(...) static_assert(true)

// The body of a loop that waits for another block. The simulator lets the others run.
#ifndef INB_SPIN
#define INB_SPIN()
#endif

#define DEVICE __device__ __forceinline__

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i32 = int;
using i64 = long long;

constexpr u32 kNone = ~0u;

// A kernel of many phases can define INB_REREAD_THREAD_ID. The compiler then cannot compute what
// every phase derives from the id up front, and spill it.
DEVICE u32 thread_id() {
#ifdef INB_REREAD_THREAD_ID
  return ptx::reread_thread_id();
#else
  return threadIdx.x;
#endif
}

template <typename T>
DEVICE T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

// Keeps a value in a register. The compiler would rather work it out again in every step of a loop.
template <typename T>
DEVICE T pinned(T value) {
  ptx::hide_here(value);
  return value;
}

// How many bits the value needs; none for 0.
DEVICE u32 bit_length(u64 value) { return 64 - __clzll(value); }

// Reads what another block may be writing now, instead of a cached copy.
template <typename T>
DEVICE T load_fresh(const T& value) {
  return *static_cast<const volatile T*>(&value);
}

template <typename T>
DEVICE void store_fresh(T& destination, T value) {
  *static_cast<volatile T*>(&destination) = value;
}

// Whoever reads the sum by `load_after_writes` also sees what this block wrote before it.
DEVICE void add_after_writes(u32& sum, u32 term) {
  if (arch_at_least(70)) return ptx::add_and_release(&sum, term);
  __threadfence();
  atomicAdd(&sum, term);
}

template <typename T>
DEVICE T load_after_writes(const T& value) {
  if (arch_at_least(70)) return ptx::load_and_acquire(&value);
  const T loaded = load_fresh(value);
  __threadfence();
  return loaded;
}
