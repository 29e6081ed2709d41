// Resamples a tile of u8 pixels into packed u8 rows. A lane takes consecutive pixels, which it
// reads and writes as words, and each row leaves through shared memory in aligned pieces.
#pragma once

#include "image/narrow_tile.cuh"

// For a row that does not start and end with a piece. Its words go to `finished` as far into a
// piece as the row starts, so that whole pieces can leave from there.
template <u32 kWords>
DEVICE void store_ragged_row(u8* own_piece, const u32 (&words)[kWords], u32* finished, u32 bytes) {
  const u32 begin = misalignment(own_piece), end = begin + bytes, own = lane_id() * kPiece;
  u32* const shifted = finished + begin / 4 + lane_id() * kWords;
  const u32 before = __shfl_up_sync(kAllLanes, words[kWords - 1], 1);
#pragma unroll
  for (u32 k = 0; k < kWords; ++k)
    shifted[k] = __funnelshift_l(k == 0 ? before : words[k - 1], words[k], 8 * begin);
  if (lane_id() == kLanes - 1) shifted[kWords] = __funnelshift_l(words[kWords - 1], 0, 8 * begin);
  __syncwarp();
  u8* const aligned = own_piece - begin;
  if (own >= begin && own + kPiece <= end)
    *reinterpret_cast<uint4*>(aligned) = reinterpret_cast<uint4*>(finished)[lane_id()];
  // Half of the lanes take the bytes of the first piece, and half those of the last.
  const u32 byte = lane_id() < kPiece ? lane_id() : end / kPiece * kPiece + lane_id() % kPiece;
  if (byte - begin < bytes)
    aligned[static_cast<i32>(byte - own)] = reinterpret_cast<u8*>(finished)[byte];
}

// A lane's pixels: their windows, and their sums across in the last few source rows. With a turn
// for each tap, a new row takes the registers of the oldest. With fewer, the others move up,
// which the compiler does once for all the turns.
template <u32 kChannels, u32 kPixels, u32 kTaps, u32 kTurns>
class LanePixels {
 public:
  static constexpr u32 kValues = kPixels * kChannels, kWords = kValues / 4;
  static_assert(kWords <= kMostLaneWords && kLanes * kPixels <= kMostStrip &&
                kLanes % kPixels == 0);

  DEVICE LanePixels(const Job& job, const Tile<kTaps>& tile, const Staging<kTaps>& staging) {
    const u32 first = min(lane_id(), (job.columns - 1) / kPixels) * kPixels;
#pragma unroll
    for (u32 k = 0; k < kPixels; ++k) {
      offsets_[k] = staging.offset_of(tile.columns.firsts[first + k]);
#pragma unroll
      for (u32 tap = 0; tap < kTaps; ++tap) weights_[k][tap] = tile.columns.weights[tap][first + k];
    }
  }

  DEVICE void sum_across(u32 turn, const u8* staged, u32 start, bool rounds_between) {
#pragma unroll
    for (u32 i = 0; kTurns < kTaps && i < (kTaps - 1) * kValues; ++i) {
      held_[i / kValues][i % kValues] = held_[i / kValues + 1][i % kValues];
    }
    float (&newest)[kValues] = held_[place_of(kTaps - 1, turn)];
#pragma unroll
    for (u32 k = 0; k < kPixels; ++k) {
      const u32 at = start + offsets_[k];
      float values[kTaps * kChannels];
      read_bytes(reinterpret_cast<const u32*>(staged + at / 4 * 4), at, values);
#pragma unroll
      for (u32 i = 0; i < kTaps * kChannels; ++i) {
        float& sum = newest[k * kChannels + i % kChannels];
        sum = fmaf(weights_[k][i / kChannels], values[i], i < kChannels ? -0.f : sum);
      }
    }
    if (rounds_between) {
#pragma unroll
      for (float& sum : newest) sum = tiny_rounded_between(sum);
    }
  }

  DEVICE void sum_down(u32 turn, const float (&down)[kTaps], u32* words) const {
    float weights[kTaps];
#pragma unroll
    for (u32 tap = 0; tap < kTaps; ++tap) weights[tap] = down[tap];
    const auto sum = [&](u32 i) {
      float total = sum_start(kU8);
#pragma unroll
      for (u32 tap = 0; tap < kTaps; ++tap) {
        total = fmaf(weights[tap], held_[place_of(tap, turn)][i], total);
      }
      return total;
    };
#pragma unroll
    for (u32 k = 0; k < kWords; ++k) {
      words[k] = to_bytes(sum(4 * k), sum(4 * k + 1), sum(4 * k + 2), sum(4 * k + 3));
    }
  }

 private:
  static DEVICE u32 place_of(u32 tap, u32 turn) {
    return kTurns < kTaps ? tap : (tap + turn) % kTaps;
  }

  u32 offsets_[kPixels];
  float weights_[kPixels][kTaps], held_[kTaps][kValues] = {};
};

template <u32 kChannels, u32 kPixels, u32 kTurns, u32 kTaps>
DEVICE void resample_bytes(const ResampleParams& p, const Job& job, Tile<kTaps>& tile,
                           const Staging<kTaps>& staging) {
  assert(job.columns <= kLanes * kPixels);
  using Pixels = LanePixels<kChannels, kPixels, kTaps, kTurns>;
  Pixels pixels(job, tile, staging);
  const OwnRows rows(job);
  staging.finish();
  if (rows.begin >= rows.end) return;

  const u32 bytes = job.columns * kChannels, own = lane_id() * kPiece;
  u8* to = opaque_global(p.out.address(job.image, job.top + rows.begin, job.left, job.plane) + own);
  const bool is_whole =
      __all_sync(kAllLanes, (misalignment(to) | p.out.strides[1] | bytes) % kPiece == 0);
  u32* finished = tile.finished[own_warp()];
  const auto sum_across = [&](u32 turn, u32 start) {
    pixels.sum_across(turn, tile.staged(), start, p.rounds_between);
  };
  staging.template walk<kTurns>(rows.begin, rows.end, sum_across, [&](u32 turn, const auto& down) {
    u32 words[Pixels::kWords];
    pixels.sum_down(turn, down, words);
    __syncwarp();
    if (is_whole) {
#pragma unroll
      for (u32 k = 0; k < Pixels::kWords; ++k) finished[lane_id() * Pixels::kWords + k] = words[k];
      __syncwarp();
      if (own < bytes)
        *reinterpret_cast<uint4*>(to) = reinterpret_cast<uint4*>(finished)[lane_id()];
    } else {
      store_ragged_row(to, words, finished, bytes);
    }
    to += p.out.strides[1];
  });
}
