// The instructions that C++ has no words for. Each has a twin in tests/sim/ptx_on_host.h, so the
// simulator runs the same source as a GPU does.
//
// Guard one that only newer GPUs have with `if (arch_at_least(...))`. The condition is a constant
// for nvcc, and the simulator answers it for the GPU that it plays. Without the guard, the file
// fails to build for an older GPU, and the simulator aborts.
#pragma once

#include <stdint.h>

#ifdef __CUDACC__

// `arch` is 10 * major + minor.
__device__ constexpr bool arch_at_least(unsigned arch) { return __CUDA_ARCH__ >= 10 * arch; }

// CUDA declares these only where they exist, but a branch that is never taken must compile too.
#if __CUDA_ARCH__ < 610
__device__ unsigned __dp4a(unsigned, unsigned, unsigned);
#endif
#if __CUDA_ARCH__ < 700
__device__ unsigned __match_any_sync(unsigned, unsigned);
#endif
#if __CUDA_ARCH__ < 800
__device__ unsigned __reduce_add_sync(unsigned, unsigned);
__device__ unsigned __reduce_max_sync(unsigned, unsigned);
#endif

#define INB_INSTRUCTION __device__ __forceinline__

namespace ptx {

// threadIdx.x, read again at every call.
INB_INSTRUCTION uint32_t reread_thread_id() {
  uint32_t id;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(id));
  __builtin_assume(id < 1024);
  return id;
}

// Emits nothing, but the compiler forgets where the address came from.
template <typename T>
INB_INSTRUCTION void hide(T*& address) {
  asm("" : "+l"(address));
}

// Likewise for any value, and the compiler may not move the place where it forgets.
template <typename T>
INB_INSTRUCTION void hide_here(T& value) {
  if constexpr (sizeof(T) == 8) {
    asm volatile("" : "+l"(value));
  } else {
    asm volatile("" : "+r"(value));
  }
}

// Ends this thread.
INB_INSTRUCTION void exit() {
  asm volatile("exit;" : : : "memory");
  __builtin_unreachable();
}

// From sm_70 on, as is the next. Both take an address in global memory.
INB_INSTRUCTION void add_and_release(uint32_t* sum, uint32_t term) {
  asm volatile("red.release.gpu.add.u32 [%0], %1;" : : "l"(sum), "r"(term) : "memory");
}

template <typename T>
INB_INSTRUCTION T load_and_acquire(const T* address) {
  T value;
  if constexpr (sizeof(T) == 8) {
    asm volatile("ld.acquire.gpu.b64 %0, [%1];" : "=l"(value) : "l"(address) : "memory");
  } else {
    asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
  }
  return value;
}

// 1 / value to within one unit in the last place. Subnormals count as zero.
INB_INSTRUCTION float approximate_reciprocal(float value) {
  float estimate;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(value));
  return estimate;
}

INB_INSTRUCTION float from_f16(uint16_t bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

INB_INSTRUCTION uint16_t to_f16(float value) {
  uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

// From sm_80 on.
INB_INSTRUCTION uint32_t to_f16_pair(float low, float high) {
  uint32_t pair;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

// From sm_80 on.
INB_INSTRUCTION uint32_t to_bf16_pair(float low, float high) {
  uint32_t pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

// Truncates and saturates. NaN gives 0.
INB_INSTRUCTION uint32_t to_u8(float value) {
  uint32_t byte;
  asm("cvt.rzi.sat.u8.f32 %0, %1;" : "=r"(byte) : "f"(value));
  return byte;
}

// Saturates two integers to the lowest two bytes, and puts `above` over them. From sm_72 on.
INB_INSTRUCTION uint32_t to_u8_pair(int32_t low, int32_t high, uint32_t above) {
  uint32_t word;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(high), "r"(low), "r"(above));
  return word;
}

// The four bytes that start `skipped % 4` bytes into two words.
INB_INSTRUCTION uint32_t word_at(uint32_t low, uint32_t high, uint32_t skipped) {
  uint32_t word;
  asm("prmt.b32.f4e %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(skipped));
  return word;
}

// Asks for a line of global memory to be brought to the L2 cache.
INB_INSTRUCTION void prefetch(const uint8_t* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

INB_INSTRUCTION void* dynamic_shared() {
  extern __shared__ uint4 dynamic_shared_pieces[];
  return dynamic_shared_pieces;
}

// The asynchronous copies, from sm_80 on. common/shared_memory.cuh explains them.

INB_INSTRUCTION void cp_async(uint32_t to, const void* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
}

INB_INSTRUCTION void cp_async(uint32_t to, const void* from, uint32_t bytes) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes)
               : "memory");
}

INB_INSTRUCTION void cp_async_commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <uint32_t kGroupsLeft>
INB_INSTRUCTION void cp_async_wait() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kGroupsLeft) : "memory");
}

// The matrix instructions. common/matrix.cuh explains them.

// From sm_75 on.
template <bool kTransposed>
INB_INSTRUCTION void ldmatrix(uint32_t (&words)[4], uint32_t row) {
  if constexpr (kTransposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(row)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(row)
                 : "memory");
  }
}

// From sm_75 on.
INB_INSTRUCTION void mma_f16_k8(float (&sums)[4], uint32_t a0, uint32_t a1, uint32_t b) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
      "{%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a0), "r"(a1), "r"(b));
}

// From sm_80 on.
#define INB_MMA(name, shape, type)                                                              \
  INB_INSTRUCTION void name(float (&sums)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) { \
    asm volatile("mma.sync.aligned." shape ".row.col.f32." type "." type                        \
                 ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"         \
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                   \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));           \
  }
INB_MMA(mma_f16, "m16n8k16", "f16")
INB_MMA(mma_bf16, "m16n8k16", "bf16")
INB_MMA(mma_tf32, "m16n8k8", "tf32")
#undef INB_MMA

}  // namespace ptx

#undef INB_INSTRUCTION
#endif
