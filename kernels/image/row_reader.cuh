// Moving image rows to shared memory in aligned 16-byte pieces, whatever the image's own alignment,
// without touching a byte outside a row.
#pragma once

#include "image/resample.cuh"

constexpr u32 kPiece = 16;
// How far `read_bytes` may read past a window.
constexpr u32 kSurplus = 8;
constexpr u32 kLap = kLanes * kPiece;

DEVICE u32 misalignment(const u8* address) { return reinterpret_cast<uintptr_t>(address) % kPiece; }

// Copies a piece. From sm_80 on, that completes later and bypasses the registers.
DEVICE void start_copy(u8* to_shared, const u8* from_global) {
#if __CUDA_ARCH__ >= 800
  const u32 to = __cvta_generic_to_shared(to_shared);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from_global) : "memory");
#else
  *reinterpret_cast<uint4*>(to_shared) = *reinterpret_cast<const uint4*>(from_global);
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

// Keeps an address in registers. The compiler would otherwise add it up again in every lap of a
// loop.
template <typename T>
DEVICE T* pinned(T* global) {
#ifdef __CUDACC__
  asm volatile("" : "+l"(global));
  __builtin_assume(__isGlobal(global));
#endif
  return global;
}

// A warp copies pixels `first` to `end` of a row to a slot, where they keep their misalignment.
class RowReader {
 public:
  DEVICE RowReader(const Source& source, const Job& job, u32 first, u32 end, u32 pixel_bytes,
                   u32 taps, u8* slots, u32 slot_bytes)
      : slots_(slots),
        own_(pinned(source.image.address(job.image, job.plane, 0, first, 0) + lane_id() * kPiece)),
        pitch_(source.image.strides[2]),
        bytes_(min((end - first) * pixel_bytes, slot_bytes - kPiece)),
        before_(min(first, kPiece) * pixel_bytes),
        after_(min(source.across().from - end, kPiece) * pixel_bytes),
        first_(first),
        pixel_bytes_(pixel_bytes),
        last_offset_(slot_bytes - kPiece - kSurplus - taps * pixel_bytes) {
    const bool varies = pitch_ % kPiece != 0;
    const u32 head = varies ? kPiece - 1 : misalignment(own_);
    const u32 tail = varies ? kPiece - 1 : -(head + bytes_) % kPiece;
    cuts_pieces_ = head > before_ || tail > after_;
  }

  // Where a window starts in a row. The host's sizes fit every one; the limit is a second guard.
  DEVICE u32 offset_of(u32 pixel) const {
    assert((pixel - first_) * pixel_bytes_ <= last_offset_);
    return min((pixel - first_) * pixel_bytes_, last_offset_);
  }

  DEVICE u32 shift_of(u32 row) const { return (misalignment(own_) + row * pitch_) % kPiece; }

  // Starts a row's copy, and returns its shift. `kMostBytes` bounds the slot, or is zero.
  template <u32 kMostBytes>
  DEVICE u32 copy(u32 row, u32 slot) {
    const u8* from = pinned(own_ + u64{row} * pitch_);
    const u32 shift = misalignment(from), end = shift + bytes_, own = lane_id() * kPiece;
    from = pinned(reinterpret_cast<const u8*>(reinterpret_cast<uintptr_t>(from) / kPiece * kPiece));
    u8* to = slots_ + slot + own;
    // Whole pieces cover bytes `begin` to `stop`.
    u32 begin = 0, stop = end;
    if (cuts_pieces_) {
      if (shift > before_) begin = kPiece;
      if (-end % kPiece > after_) stop = end / kPiece * kPiece;
      settle();
      // Half of the lanes take the bytes of a cut first piece, and half those of a cut last one.
      const bool head = lane_id() < kPiece;
      const u32 byte = head ? lane_id() : max(stop, begin) + lane_id() - kPiece;
      if (shift <= byte && byte < end && (!head || begin > 0)) {
        loose_byte_ = (from - own)[byte], loose_place_ = slot + byte;
      }
    }
    if (begin <= own && own < stop) start_copy(to, from);
    if constexpr (kMostBytes > 0) {
#pragma unroll
      for (u32 lap = kLap; lap < kMostBytes; lap += kLap) {
        if (own + lap < stop) start_copy(to + lap, from + lap);
      }
    } else {
#pragma unroll 1
      for (u32 lap = kLap; own + lap < stop; lap += kLap) start_copy(to + lap, from + lap);
    }
    return shift;
  }

  // The bytes of cut pieces pass through registers. They are stored only here or by the next
  // `copy`, so that nothing waits for them.
  DEVICE void settle() {
    if (loose_place_ != kNone) slots_[loose_place_] = loose_byte_;
    loose_place_ = kNone;
  }

 private:
  u8* slots_;
  const u8* own_;  // Row 0, and this lane's piece of it.
  u32 pitch_, bytes_, before_, after_, first_, pixel_bytes_, last_offset_;
  bool cuts_pieces_;  // Whether some row's first or last piece reaches outside it.
  u32 loose_byte_ = 0, loose_place_ = kNone;
};

// Takes `kCount` bytes that start `bits` into the words, as `tiny_byte`s. It reads a word more.
template <u32 kCount>
DEVICE void read_bytes(const u32* words, u32 bits, float (&values)[kCount]) {
#pragma unroll
  for (u32 i = 0; i < kCount; ++i) {
    values[i] = tiny_byte(__funnelshift_r(words[i / 4], words[i / 4 + 1], bits), i % 4);
  }
}

// `rounded_between` for a sum of `tiny_byte`s.
DEVICE float tiny_rounded_between(float sum) {
  return __uint_as_float(to_byte(fmaf(sum, kByteLoss, 0.5f))) * kByteGain;
}
