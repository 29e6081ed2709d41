// Copying aligned 16-byte pieces of an image to shared memory, and reading u8 pixels from there.
#pragma once

#include "image/pixel.cuh"
#include "image/shortcuts.cuh"

constexpr u32 kPiece = 16;

DEVICE u32 misalignment(const u8* address) { return reinterpret_cast<uintptr_t>(address) % kPiece; }

DEVICE const u8* piece_of(const u8* global) {
  return opaque_global(
      reinterpret_cast<const u8*>(reinterpret_cast<uintptr_t>(global) / kPiece * kPiece));
}

// An address in shared memory, in the form that `start_copy` takes.
#if __CUDA_ARCH__ >= 800
using SharedAddress = u32;
DEVICE SharedAddress shared_address(u8* shared) { return __cvta_generic_to_shared(shared); }
#else
using SharedAddress = uintptr_t;
DEVICE SharedAddress shared_address(u8* shared) { return reinterpret_cast<uintptr_t>(shared); }
#endif

// Copies a piece. From sm_80 on, that completes later and bypasses the registers.
DEVICE void start_copy(SharedAddress to, const u8* from_global) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from_global) : "memory");
#else
  *reinterpret_cast<uint4*>(to) = *reinterpret_cast<const uint4*>(from_global);
#endif
}

// Makes one group of the copies that this thread has started.
DEVICE void group_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

template <u32 kGroupsLeft>
DEVICE void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(kGroupsLeft) : "memory");
#endif
}

// The four bytes that start `skipped % 4` bytes into two words.
DEVICE u32 word_at(u32 low, u32 high, u32 skipped) {
#ifdef __CUDACC__
  u32 word;
  asm("prmt.b32.f4e %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(skipped));
  return word;
#else
  return __funnelshift_r(low, high, 8 * skipped);
#endif
}

// Takes `kCount` bytes that start `skipped % 4` bytes into the words, as `tiny_byte`s. It reads a
// word more.
template <u32 kCount>
DEVICE void read_bytes(const u32* words, u32 skipped, float (&values)[kCount]) {
#pragma unroll
  for (u32 i = 0; i < kCount; ++i) {
    values[i] = tiny_byte(word_at(words[i / 4], words[i / 4 + 1], skipped), i % 4);
  }
}

// `rounded_between` for a sum of `tiny_byte`s.
DEVICE float tiny_rounded_between(float sum) {
  return __uint_as_float(to_byte(fmaf(sum, kByteLoss, 0.5f))) * kByteGain;
}
