// Shared memory that the launch sizes, and copies from global to shared memory.
//
// A copy moves one piece: 16 bytes, aligned on both sides. From sm_80 on it bypasses the registers
// and completes later. A thread starts copies, groups them, and finishes its own groups. Other
// threads may read the pieces only after a barrier that follows.
#pragma once

#include "common/prelude.cuh"

FOR_HOST constexpr u32 kPiece = 16;

// The block's dynamic shared memory, which is aligned to a piece.
template <typename T>
DEVICE T* dynamic_shared() {
  static_assert(alignof(T) <= kPiece);
  return static_cast<T*>(ptx::dynamic_shared());
}

// An address in shared memory, in the form that instructions take.
using SharedAddress = u32;
DEVICE SharedAddress shared_address(const void* shared) { return __cvta_generic_to_shared(shared); }

DEVICE void start_copy(SharedAddress to, const u8* from_global) {
  if (arch_at_least(80)) return ptx::cp_async(to, from_global);
  *static_cast<uint4*>(__cvta_shared_to_generic(to)) = *reinterpret_cast<const uint4*>(from_global);
}

// Reads only the first `bytes` of the piece, which may be none, and fills the rest with zeros.
DEVICE void start_copy(SharedAddress to, const u8* from_global, u32 bytes) {
  if (arch_at_least(80)) return ptx::cp_async(to, from_global, bytes);
  if (bytes == kPiece) return start_copy(to, from_global);
  void* piece = __cvta_shared_to_generic(to);
  *static_cast<uint4*>(piece) = {};
  for (u32 i = 0; i < bytes; ++i) static_cast<u8*>(piece)[i] = from_global[i];
}

// Makes one group of the copies that this thread has started since its last group.
DEVICE void group_copies() {
  if (arch_at_least(80)) ptx::cp_async_commit();
}

// Waits for all of this thread's groups but the latest `kGroupsLeft`.
template <u32 kGroupsLeft>
DEVICE void finish_copies() {
  if (arch_at_least(80)) ptx::cp_async_wait<kGroupsLeft>();
}
