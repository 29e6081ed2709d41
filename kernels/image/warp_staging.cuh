// Copies a box of a u8 image to shared memory as one word a pixel, with the border applied.
#pragma once

#include "image/warp_mapping.cuh"
#include "image/warp_sampler.cuh"

constexpr u32 kThreads = 256;
// A thread moves this many pixels at once, since they fill whole words at any channel count.
constexpr u32 kGroup = 4;
constexpr u32 kRowsInFlight = 4;

// The widest box, at which the threads still cover four rows at once.
constexpr u32 kWidestBox = kThreads / 4 * kGroup;

// It may reach outside the image. `left`, `width` and `pitch` are multiples of kGroup.
struct Box {
  i32 left, top;
  u32 width, height, pitch;
};

// Rows of packed pixels, or three planes whose rows are aligned alike.
struct Source {
  const u8* data;
  i64 pitch, channel_step;
  i32 width, height;
  u32 channels, pixel_bytes;
  bool rows_are_aligned;  // To words.

  DEVICE bool misses(const Box& box) const {
    return box.left >= width || box.left + static_cast<i32>(box.width) <= 0 || box.top >= height ||
           box.top + static_cast<i32>(box.height) <= 0;
  }

  // Whether the aligned words that hold these pixels of a row have no byte from outside it.
  DEVICE bool has_words_for(i32 x, i32 count) const {
    const i32 margin = rows_are_aligned ? 0 : (pixel_bytes == 1 ? 3 : 1);
    return x >= margin && x + count + margin <= width;
  }

  DEVICE u32 pixel(u32 x, u32 y) const {
    const u8* bytes = data + y * pitch + x * pixel_bytes;
    if (channels == 1) return bytes[0];
    return bytes[0] | bytes[channel_step] << 8 | bytes[2 * channel_step] << 16 |
           (channels == 4 ? u32{bytes[3]} << 24 : 0);
  }
};

// With three channels, the high byte of each word is left unspecified.
template <u32 kChannels>
DEVICE uint4 spread(const u32 (&words)[kChannels + 1], u32 skipped_bytes) {
  const auto word = [&](u32 k) {
    return __funnelshift_r(words[k], words[k + 1], 8 * skipped_bytes);
  };
  const u32 first = word(0);
  if constexpr (kChannels == 1) {
    const auto byte = [&](u32 k) { return __byte_perm(first, 0, 0x4440 + k); };
    return make_uint4(byte(0), byte(1), byte(2), byte(3));
  } else if constexpr (kChannels == 3) {
    return make_uint4(first, __byte_perm(first, word(1), 0x543),
                      __byte_perm(word(1), word(2), 0x432), word(2) >> 8);
  } else {
    return make_uint4(first, word(1), word(2), word(3));
  }
}

// Likewise from two words of each plane.
DEVICE uint4 interleaved(const u32 (&words)[3][2], u32 skipped_bytes) {
  const auto word = [&](u32 c) {
    return __funnelshift_r(words[c][0], words[c][1], 8 * skipped_bytes);
  };
  const u32 low = __byte_perm(word(0), word(1), 0x5140),
            high = __byte_perm(word(0), word(1), 0x7362);
  return make_uint4(__byte_perm(low, word(2), 0x410), __byte_perm(low, word(2), 0x532),
                    __byte_perm(high, word(2), 0x610), __byte_perm(high, word(2), 0x732));
}

// Copies `count` groups that lie one below the other. `from_step` is a multiple of 4.
template <u32 kPixelBytes, u32 kPlanes = 1, Alignment kAlignment = kAnyAlignment>
DEVICE void copy_groups(const Source& source, const u8* from, i64 from_step, uint4* to, u32 to_step,
                        i32 count) {
  const u32 skipped = kAlignment == kAligned ? 0 : reinterpret_cast<uintptr_t>(from) % 4;
  from -= skipped;
  u32 words[kRowsInFlight][kPlanes][kPixelBytes + 1] = {};
#pragma unroll 1
  for (; count > 0; count -= kRowsInFlight) {
#pragma unroll
    for (i32 row = 0; row < i32{kRowsInFlight}; ++row, from = opaque(from + from_step)) {
#pragma unroll
      for (u32 i = 0; i < kPlanes * (kPixelBytes + 1); ++i) {
        const u32 plane = i / (kPixelBytes + 1), k = i % (kPixelBytes + 1);
        const u8* const word = from + plane * source.channel_step + 4 * k;
        const bool is_needed = row < count && (k < kPixelBytes || skipped != 0);
        if (is_needed) words[row][plane][k] = __ldg(reinterpret_cast<const u32*>(word));
      }
    }
#pragma unroll
    for (i32 row = 0; row < i32{kRowsInFlight}; ++row, to += to_step) {
      uint4 pixels;
      if constexpr (kPlanes == 1) {
        pixels = spread<kPixelBytes>(words[row][0], skipped);
      } else {
        pixels = interleaved(words[row], skipped);
      }
      if (row < count) *to = pixels;
    }
  }
}

// Each thread keeps to one column of groups. `fill` is a pixel outside a constant border.
DEVICE void stage(const Source& source, Box box, Border border, u32 fill, uint4* staged) {
  const u32 groups = box.width / kGroup, pitch = box.pitch / kGroup;
  const u32 first_row = small_quotient(thread_id(), groups);
  const u32 group = thread_id() - first_row * groups;
  // Rows that are a multiple of 4 apart are aligned alike.
  const u32 step = small_quotient(kThreads, groups) & (source.pitch % 4 == 0 ? ~0u : ~3u);
  if (first_row >= step) return;
  const i32 x = box.left + static_cast<i32>(group * kGroup);
  const i32 bottom = box.top + static_cast<i32>(box.height);

  const bool has_words = source.has_words_for(x, kGroup);
  const i32 y = max(box.top, 0) + static_cast<i32>(first_row), end = min(bottom, source.height);
  if (has_words && y < end) {
    const u8* from = source.data + y * source.pitch + x * source.pixel_bytes;
    uint4* to = staged + (y - box.top) * pitch + group;
    const i32 count = small_quotient(end - y - 1, step) + 1;
    const i64 down = step * source.pitch;
    if (source.channels == 1) {
      copy_groups<1>(source, from, down, to, step * pitch, count);
    } else if (source.pixel_bytes == 1 && source.rows_are_aligned) {
      copy_groups<1, 3, kAligned>(source, from, down, to, step * pitch, count);
    } else if (source.pixel_bytes == 1) {
      copy_groups<1, 3>(source, from, down, to, step * pitch, count);
    } else if (source.channels == 3 && source.rows_are_aligned) {
      copy_groups<3, 1, kAligned>(source, from, down, to, step * pitch, count);
    } else if (source.channels == 3) {
      copy_groups<3>(source, from, down, to, step * pitch, count);
    } else {
      copy_groups<4>(source, from, down, to, step * pitch, count);
    }
  }
  if (has_words && box.top >= 0 && bottom <= source.height) return;

  u32 columns[kGroup];
#pragma unroll
  for (i32 k = 0; k < i32{kGroup}; ++k) columns[k] = source_index(border, x + k, source.width);
#pragma unroll 1
  for (u32 row = first_row; row < box.height; row += step) {
    const i32 wanted = box.top + static_cast<i32>(row);
    if (has_words && wanted >= 0 && wanted < source.height) continue;
    const u32 found = source_index(border, wanted, source.height);
    uint4 words = make_uint4(fill, fill, fill, fill);
    // A group starts at a multiple of its size, so its first pixel is inside if any is.
    if (found != kNone && columns[0] != kNone) {
      const auto word = [&](u32 k) {
        return columns[k] == kNone ? fill : source.pixel(columns[k], found);
      };
      words = make_uint4(word(0), word(1), word(2), word(3));
    }
    staged[row * pitch + group] = words;
  }
}
