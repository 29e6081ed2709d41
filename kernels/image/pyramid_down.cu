// A pyramid's step down for packed u8 rows. The sums of resample.cuh are exact there, so whole
// numbers give the same bits, two to a word.
//
// A lane walks down eight source pixels, and sums them down first. It then takes the three sums
// that it lacks from its neighbours, so a warp's first and last lanes write nothing.

#include "image/pieces.cuh"

FOR_HOST constexpr u32 kWarps = 4;
constexpr u32 kOwnPixels = 8;
constexpr i32 kRowsAhead = 6;
FOR_HOST constexpr u32 kStripColumns = (kLanes - 2) * kOwnPixels / 2, kBandRows = 16;

// A warp's job is a band of a strip.
struct PyramidParams {
  View<5> image;  // Image, plane, row, column and channel. Each side has three pixels or more.
  View<4> out;
  Divisor strips, bands, planes;
  u32 jobs;
};

DEVICE u32 mirrored(i32 index, i32 length) {
  return max(length - 1 - abs(length - 1 - abs(index)), 0);
}

// Reads a lane's pixels in each row. Of each four bytes, one word gets the even two and the next
// the odd two.
template <u32 kChannels>
class OwnPixels {
 public:
  static constexpr u32 kWords = kOwnPixels * kChannels / 4;
  using Halves = u32[2 * kWords];

  DEVICE OwnPixels(const View<5>& image, u32 number, u32 plane, i32 left)
      : image_(image), top_(opaque_global(image.address(number, plane, 0, 0, 0))), left_(left) {
    // The aligned words around them must have no byte from outside the row.
    constexpr i32 kMargin = (3 + kChannels - 1) / kChannels;
    has_words_ = left >= kMargin && left + kOwnPixels + kMargin <= image.shape[3];
  }

  // Starts a row on its way. A warp's lanes are near enough to reach every line of the cache.
  DEVICE void expect(i32 row) const { prefetch(row_at(row) + byte_of(left_)); }

  DEVICE void read(i32 upper_row, Halves (&halves)[2]) const {
    u32 words[2][kWords + 1] = {}, skipped[2] = {};
    const u8* const rows[2] = {row_at(upper_row), row_at(upper_row + 1)};
    if (has_words_) {
#pragma unroll
      for (u32 j = 0; j < 2; ++j) {
        const u8* const start = rows[j] + i64{left_} * kChannels;
        skipped[j] = misalignment(start) % 4;
        const u32* const first = reinterpret_cast<const u32*>(start - skipped[j]);
#pragma unroll
        for (u32 k = 0; k < kWords; ++k) words[j][k] = __ldg(first + k);
        if (skipped[j] != 0) words[j][kWords] = __ldg(first + kWords);
      }
    } else {
#pragma unroll
      for (u32 i = 0; i < 4 * kWords; ++i) {
        const u32 byte = byte_of(left_ + static_cast<i32>(i / kChannels)) + i % kChannels;
#pragma unroll
        for (u32 j = 0; j < 2; ++j) words[j][i / 4] |= u32{__ldg(rows[j] + byte)} << i % 4 * 8;
      }
    }
#pragma unroll
    for (u32 i = 0; i < 2 * kWords; ++i) {
      const u32 j = i / kWords, k = i % kWords;
      const u32 word = word_at(words[j][k], words[j][k + 1], skipped[j]);
      halves[j][2 * k] = __byte_perm(word, 0, 0x4240);
      halves[j][2 * k + 1] = __byte_perm(word, 0, 0x4341);
    }
  }

 private:
  DEVICE const u8* row_at(i32 row) const {
    return top_ + mirrored(row, image_.shape[2]) * image_.strides[2];
  }
  DEVICE u32 byte_of(i32 x) const { return mirrored(x, image_.shape[3]) * kChannels; }

  const View<5>& image_;
  const u8* const top_;
  const i32 left_;
  bool has_words_;
};

// By a whole warp, from the sums down. Writes the first `bytes` of a lane's four pixels.
template <u32 kChannels, u32 kHalves>
DEVICE void sum_across(const u32 (&sums)[kHalves], u8* to, i32 bytes) {
  constexpr i32 kOwnBytes = kOwnPixels * kChannels;
  u32 before[kHalves], after[kHalves];
#pragma unroll
  for (i32 k = 0; k < i32{kHalves}; ++k) {
    const i32 first_byte = k / 2 * 4;
    if (first_byte + 4 > kOwnBytes - 2 * i32{kChannels})
      before[k] = __shfl_up_sync(kAllLanes, sums[k], 1);
    if (first_byte < i32{kChannels}) after[k] = __shfl_down_sync(kAllLanes, sums[k], 1);
  }
  const auto sum_at = [&](i32 byte) {
    const u32 own = (byte + kOwnBytes) % kOwnBytes, k = own / 4 * 2 + own % 2;
    const u32 both = byte < 0 ? before[k] : byte < kOwnBytes ? sums[k] : after[k];
    return own % 4 < 2 ? both & 0xFFFF : both >> 16;
  };
  u32 words[kChannels] = {};
#pragma unroll
  for (u32 i = 0; i < 4 * kChannels; ++i) {
    const auto tap = [&](i32 step) {
      return sum_at(static_cast<i32>(i + i / kChannels * kChannels) + step * i32{kChannels});
    };
    const u32 total = tap(-2) + tap(2) + 128 + 4 * (tap(-1) + tap(1)) + 6 * tap(0);
    words[i / 4] = __byte_perm(words[i / 4], total, 0x3210 + ((5 - i % 4) << i % 4 * 4));
  }
  if (bytes >= 4 * i32{kChannels} && is_aligned_for<u32>(to)) {
#pragma unroll
    for (u32 k = 0; k < kChannels; ++k) reinterpret_cast<u32*>(to)[k] = words[k];
  } else if (bytes > 0) {
#pragma unroll
    for (i32 i = 0; i < 4 * i32{kChannels}; ++i) {
      if (i < bytes) to[i] = words[i / 4] >> i % 4 * 8;
    }
  }
}

template <u32 kChannels>
DEVICE void step_down(const PyramidParams& p, u32 job) {
  using Pixels = OwnPixels<kChannels>;
  const i32 x = p.strips.take_from(job) * kStripColumns + (lane_id() - 1) * (kOwnPixels / 2);
  const i32 top = p.bands.take_from(job) * kBandRows;
  const u32 plane = p.planes.take_from(job);
  const i32 bottom = min(top + i32{kBandRows}, static_cast<i32>(p.out.shape[1]));
  const i32 columns = min(static_cast<i32>(p.out.shape[2]) - x, i32{kOwnPixels / 2});
  const i32 bytes = lane_id() == 0 || lane_id() == kLanes - 1 ? 0 : columns * i32{kChannels};
  const Pixels pixels(p.image, job, plane, 2 * x);
  u8* to = p.out.address(job, top, bytes > 0 ? x : 0, plane);

  // An output row's sum of its first three source rows, and the last of those.
  typename Pixels::Halves begun = {}, middle = {};
#pragma unroll 1
  for (i32 k = 0; k < kRowsAhead; ++k) pixels.expect(2 * top - 1 + k);
#pragma unroll 1
  for (i32 y = top - 2; y < bottom; ++y) {
    typename Pixels::Halves rows[2], sums;
    if (const i32 next = 2 * y + 3 + kRowsAhead; next < 2 * bottom)
      pixels.expect(next), pixels.expect(next + 1);
    pixels.read(2 * y + 1, rows);
#pragma unroll
    for (u32 k = 0; k < 2 * Pixels::kWords; ++k) {
      sums[k] = begun[k] + 4 * rows[0][k] + rows[1][k];
      begun[k] = middle[k] + 4 * rows[0][k] + 6 * rows[1][k];
      middle[k] = rows[1][k];
    }
    if (y < top) continue;
    sum_across<kChannels>(sums, to, bytes);
    to += p.out.strides[1];
  }
}

INB_KERNEL(pyramid_down, PyramidParams, kWarps* kLanes, 6) {
  const u32 job = blockIdx.x * kWarps + own_warp();
  if (job >= p.jobs) return;
  if (p.image.shape[4] == 3) return step_down<3>(p, job);
  p.image.shape[4] == 1 ? step_down<1>(p, job) : step_down<4>(p, job);
}
