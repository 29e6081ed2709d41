// Writes a warp's consecutive u8 pixels as aligned words, at any alignment of the image.
#pragma once

#include "common/warp.cuh"

// Each lane has one pixel, and stores the word that starts in it, which ends in the next lane's.
template <u32 kChannels>
struct RowWriter {
  u8* word;
  i64 step;
  u32 skipped, selector;
  bool stores_word, stores_bytes, any_stores_bytes;

  // `pixel` is where this lane's goes, if it is below `lanes`. `step` is a multiple of 4, so that
  // each row is aligned as the first is.
  DEVICE RowWriter(u8* pixel, i64 step, u32 lanes) : step(step) {
    const u32 lane = lane_id();
    skipped = kChannels == 1 ? 0 : -reinterpret_cast<uintptr_t>(pixel) % 4;
    word = pixel + skipped;
    selector = (kChannels == 3 ? 0x654210u : 0x6543210u) >> 4 * skipped & 0xFFFF;
    const bool starts_word = lane < lanes && skipped < kChannels;
    const bool is_cut = kChannels > 1 && lane + 1 == lanes && skipped + 4 > kChannels;
    stores_word = starts_word & !is_cut;
    stores_bytes = (starts_word & is_cut) | ((lane == 0) & (skipped > 0));
    any_stores_bytes = __any_sync(kAllLanes, stores_bytes);
  }

  DEVICE void put(u32 pixel) {
    if constexpr (kChannels == 1) {
      if (stores_word) *word = pixel;
    } else {
      const u32 bytes = __byte_perm(pixel, __shfl_down_sync(kAllLanes, pixel, 1), selector);
      if (stores_word) *reinterpret_cast<u32*>(word) = bytes;
      if (any_stores_bytes) {
        // Keeps this a branch, which aligned rows skip, instead of predicated instructions.
        __syncwarp();
#pragma unroll
        for (u32 c = 0; c < kChannels; ++c) {
          if (stores_bytes) (word - skipped)[c] = pixel >> 8 * c;
        }
      }
    }
    word += step;
  }
};

// Likewise for three planes, a byte at a time. Lanes that repeat a pixel store the same bytes.
struct PlaneWriter {
  u8* first;
  i64 step, plane_step;

  DEVICE void put(u32 pixel) {
#pragma unroll
    for (u32 c = 0; c < 3; ++c) {
      first[c * plane_step] = pixel >> 8 * c;
    }
    first += step;
  }
};
