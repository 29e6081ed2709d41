// Moving image rows to shared memory in aligned 16-byte pieces, whatever the image's own alignment,
// without touching a byte outside a row.
#pragma once

#include "image/resample.cuh"

constexpr u32 kPiece = 16;
constexpr u32 kLap = kLanes * kPiece;

DEVICE u32 misalignment(const u8* address) { return reinterpret_cast<uintptr_t>(address) % kPiece; }

// Copies the first bytes of a piece. From sm_80 on, it completes later and bypasses the registers.
DEVICE void start_copy(u8* to_shared, const u8* from_global, u32 bytes) {
#if __CUDA_ARCH__ >= 800
  const u32 to = __cvta_generic_to_shared(to_shared);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from_global),
               "r"(bytes)
               : "memory");
#else
  if (bytes == kPiece) {
    *reinterpret_cast<uint4*>(to_shared) = *reinterpret_cast<const uint4*>(from_global);
    return;
  }
#pragma unroll 1
  for (u32 i = 0; i < bytes; ++i) to_shared[i] = from_global[i];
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
  // `reach` is how many bytes are read for a window.
  DEVICE RowReader(const Source& source, const Job& job, u32 first, u32 end, u32 pixel_bytes,
                   u32 reach, u32 slot_bytes)
      : own_(pinned(source.image.address(job.image, job.plane, 0, first, 0) + lane_id() * kPiece)),
        pitch_(source.image.strides[2]),
        bytes_(min((end - first) * pixel_bytes, slot_bytes - kPiece)),
        before_(min(first, kPiece) * pixel_bytes),
        first_(first),
        pixel_bytes_(pixel_bytes),
        last_offset_(slot_bytes - kPiece - reach) {
    const bool varies = pitch_ % kPiece != 0;
    const u32 head = varies ? kPiece - 1 : misalignment(own_);
    const u32 tail = varies ? kPiece - 1 : -(head + bytes_) % kPiece;
    cuts_pieces_ = head > before_ || tail > min(source.across().from - end, kPiece) * pixel_bytes;
  }

  // Where a window starts in a row. The host's sizes fit every one; the limit is a second guard.
  DEVICE u32 offset_of(u32 pixel) const {
    assert((pixel - first_) * pixel_bytes_ <= last_offset_);
    return min((pixel - first_) * pixel_bytes_, last_offset_);
  }

  DEVICE u32 shift_of(u32 row) const { return misalignment(own_ + u64{row} * pitch_); }

  // `kMostBytes` bounds the slot, for an unrolled copy, or is zero. Returns the row's shift.
  template <u32 kMostBytes>
  DEVICE u32 copy(u32 row, u8* slot) const {
    const u32 shift = shift_of(row), end = shift + bytes_, own = lane_id() * kPiece;
    const u8* from = own_ + u64{row} * pitch_ - shift;
    if (kMostBytes > 0 && !cuts_pieces_) {
      from = pinned(from);
#pragma unroll
      for (u32 lap = 0; lap < max(kMostBytes, 1u); lap += kLap) {
        if (own + lap < end) start_copy(slot + own + lap, from + lap, kPiece);
      }
      return shift;
    }
    const bool head_is_cut = shift > before_;
#pragma unroll 1
    for (u32 lap = own == 0 && head_is_cut ? kLap : 0; own + lap < end; lap += kLap) {
      start_copy(slot + own + lap, from + lap, min(end - own - lap, kPiece));
    }
    if (head_is_cut && shift <= lane_id() && lane_id() < min(end, kPiece)) {
      slot[lane_id()] = (from - own)[lane_id()];
    }
    return shift;
  }

 private:
  const u8* own_;  // Row 0, and this lane's piece of it.
  u32 pitch_, bytes_, before_, first_, pixel_bytes_, last_offset_;
  bool cuts_pieces_;  // Whether some row's first or last piece reaches outside it.
};

// The types of pixel with tuned arithmetic. Each reads `kCount` elements from a byte of the slots.
struct Bytes {
  using Element = u8;
  static constexpr float kSumStart = 0.5f;

  static constexpr DEVICE u32 reach(u32 count) { return (count + 3) / 4 * 4 + 4; }

  template <u32 kCount>
  static DEVICE void read(const u8* slots, u32 byte, float (&values)[kCount]) {
    const u32* words = reinterpret_cast<const u32*>(slots + (byte & ~3u));
#pragma unroll
    for (u32 i = 0; i < kCount; ++i) {
      values[i] = tiny_byte(__funnelshift_r(words[i / 4], words[i / 4 + 1], byte * 8), i % 4);
    }
  }
  static DEVICE float add(float sum, float weight, float value) { return fmaf(weight, value, sum); }
  static DEVICE float rounded_between(float sum) {
    return __uint_as_float(to_byte(fmaf(sum, kByteLoss, 0.5f))) * kByteGain;
  }
  static DEVICE u32 encode(float sum) { return to_byte(sum); }
};

struct Floats {
  using Element = u32;
  static constexpr float kSumStart = -0.f;

  static constexpr DEVICE u32 reach(u32 count) { return 4 * count; }

  template <u32 kCount>
  static DEVICE void read(const u8* slots, u32 byte, float (&values)[kCount]) {
#pragma unroll
    for (u32 i = 0; i < kCount; ++i) values[i] = reinterpret_cast<const float*>(slots + byte)[i];
  }
  static DEVICE float add(float sum, float weight, float value) {
    return add_weighted(sum, weight, value);
  }
  static DEVICE float rounded_between(float sum) { return sum; }
  static DEVICE u32 encode(float sum) { return __float_as_uint(sum); }
};
