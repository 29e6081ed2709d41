// Copying aligned 16-byte pieces of an image to shared memory, and reading u8 pixels from there.
#pragma once

#include "common/shared_memory.cuh"
#include "image/pixel.cuh"
#include "image/shortcuts.cuh"

DEVICE u32 misalignment(const u8* address) { return reinterpret_cast<uintptr_t>(address) % kPiece; }

DEVICE const u8* piece_of(const u8* global) {
  return opaque_global(
      reinterpret_cast<const u8*>(reinterpret_cast<uintptr_t>(global) / kPiece * kPiece));
}

using ptx::word_at;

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
