// Moving rows of bytes between an image and shared memory in aligned 16-byte pieces, whatever the
// image's own alignment, without touching a byte outside the row.
#pragma once

#include "common/view.cuh"

constexpr u32 kPiece = 16;

DEVICE u32 misalignment(const u8* address) { return reinterpret_cast<uintptr_t>(address) % kPiece; }

// Starts a copy that `finish_copies` completes. On recent GPUs it bypasses the registers.
DEVICE void start_copy(uint4* to_shared, const u8* from_global) {
#if __CUDA_ARCH__ >= 800
  const u32 to = __cvta_generic_to_shared(to_shared);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from_global) : "memory");
#else
  *to_shared = *reinterpret_cast<const uint4*>(from_global);
#endif
}

DEVICE void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

// One warp copies bytes `begin` to `end` of a row of `length`. Byte `begin` lands at its own
// misalignment in `to`.
DEVICE void load_row(uint4* to, const u8* row, i64 length, i64 begin, i64 end, u32 lane) {
  const i64 first = begin - misalignment(row + begin);
  const u32 pieces = ceil_div(static_cast<u32>(end - first), kPiece);
  for (u32 piece = lane; piece < pieces; piece += 32) {
    const i64 offset = first + piece * kPiece;
    if (offset >= 0 && offset + kPiece <= length) start_copy(to + piece, row + offset);
  }
  // Half of the lanes take the bytes of a piece cut by the row's start, and half by its end.
  const u32 piece = lane < kPiece ? 0 : pieces - 1;
  const i64 offset = first + piece * kPiece, byte = offset + lane % kPiece;
  if ((offset < 0 || offset + kPiece > length) && begin <= byte && byte < end &&
      (lane < kPiece || pieces > 1)) {
    reinterpret_cast<u8*>(to + piece)[lane % kPiece] = row[byte];
  }
}

// One warp writes `length` bytes. `from` has one spare word after them.
DEVICE void store_row(u8* to, const uint4* from, u32 length, u32 lane) {
  const u32 head = min((kPiece - misalignment(to)) % kPiece, length);
  const u32 pieces = (length - head) / kPiece;
  if (lane < pieces) {
    uint4 piece;
    if (head == 0) {
      piece = from[lane];
    } else {
      const u32* words = &from[lane].x + head / 4;
      const auto word = [&](u32 k) {
        return __funnelshift_r(words[k], words[k + 1], head % 4 * 8);
      };
      piece = make_uint4(word(0), word(1), word(2), word(3));
    }
    *reinterpret_cast<uint4*>(to + head + lane * kPiece) = piece;
  }
  if (pieces * kPiece == length) return;
  const u32 byte = lane < kPiece ? lane : head + pieces * kPiece + lane - kPiece;
  if (byte < (lane < kPiece ? head : length)) to[byte] = reinterpret_cast<const u8*>(from)[byte];
}
