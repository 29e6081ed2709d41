// Where an RoI's samples fall. Sampling is separable, so along each axis a bin is a weight for each
// pixel. Samples are evenly spaced, so a weight has a closed form, whatever their number.
// src/ops/boxes/roi_align/bins.rs does the same arithmetic.
#pragma once

#include "boxes/roi_align_reals.cuh"
#include "common/warp.cuh"

// Up to here f32 holds half-integers.
constexpr float kMostSamples = 1 << 23;
// Blocks work on patches of at most this many bins a side.
constexpr u32 kPatchSide = 8;

enum Variant : u32 { kUnaligned, kHalfPixel, kMmdet1 };

// Laid out as `Sampling` in src/ops/boxes/roi_align/mod.rs.
struct Sampling {
  float scale;
  i32 ratio;
  Variant variant;
};

struct Tap {
  i32 pixel;
  float weight;
};

DEVICE float clamped(float value, float least, float most) {
  return fminf(fmaxf(value, least), most);
}

// The samples of one bin that count, along one axis, in rising order.
struct __align__(16) Bin {
  float first, last, step, density, count;
  float share;    // Of one sample in the mean.
  i32 low, high;  // The pixels that they reach. None if high < low.

  DEVICE float samples_below(float place) const {
    if (place <= first) return 0.f;
    return place > last ? count : fminf(ceilf((place - first) * density), count);
  }

  DEVICE float weight(i32 pixel, i32 size) const {
    if (pixel < low || pixel > high) return 0.f;
    const float place = pixel;
    const bool at_start = pixel == 0, at_end = pixel == size - 1;
    const float begin = samples_below(place - 1.f), middle = samples_below(place);
    const float end = at_end ? count : samples_below(place + 1.f);
    // The weight is linear on each side of the pixel, so the mean sample stands for all.
    const auto mean_weight = [&](float from, float to) {
      return fmaxf(1.f - fabsf((first - place) + (from + to - 1.f) * 0.5f * step), 0.f);
    };
    const float before = at_start ? 1.f : mean_weight(begin, middle);
    const float after = at_end ? 1.f : mean_weight(middle, end);
    return ((middle - begin) * before + (end - middle) * after) * share;
  }

  // A tap for each pixel reached, or two for each sample if that makes fewer.
  DEVICE u32 taps() const { return min(high - low + 1, 2 * static_cast<i32>(count)); }

  DEVICE Tap tap(u32 index, i32 size) const {
    if (index >= taps()) return {0, 0.f};
    if (taps() == static_cast<u32>(high - low + 1)) {
      const i32 pixel = low + index;
      return {pixel, weight(pixel, size)};
    }
    const float place = clamped(first + static_cast<float>(index / 2) * step, 0.f, size - 1);
    const float fraction = place - floorf(place);
    const i32 pixel = static_cast<i32>(place) + index % 2;
    return {min(pixel, size - 1), (index % 2 ? fraction : 1.f - fraction) * share};
  }
};

DEVICE Bin empty_bin() { return {0.f, 0.f, 0.f, 0.f, 0.f, 0.f, 0, -1}; }

// An RoI along one axis, in pixels of the map.
struct Extent {
  float start, length;

  DEVICE Extent(float from, float to, Sampling sampling) {
    const float shift = sampling.variant == kHalfPixel ? 0.5f : 0.f;
    start = from * sampling.scale - shift;
    length = ((sampling.variant == kMmdet1 ? to + 1.f : to) * sampling.scale - shift) - start;
    const float least = sampling.variant == kUnaligned ? 1.f : 0.f;
    if (sampling.variant != kHalfPixel && isfinite(length)) length = fmaxf(length, least);
  }

  DEVICE Bin bin(u32 index, u32 bins, i32 ratio, i32 size) const {
    const float width = length / static_cast<float>(bins);
    const float samples = fminf(ratio > 0 ? static_cast<float>(ratio) : ceilf(width), kMostSamples);
    if (samples < 1.f || size == 0) return empty_bin();
    // Rounded as in torchvision, since a sample just off the map counts for nothing.
    const float origin = start + static_cast<float>(index) * width;
    const auto place = [&](float i) {
      return origin + ((width < 0.f ? samples - 1.f - i : i) + 0.5f) * width / samples;
    };
    const auto count_while = [&](auto holds) {
      float least = 0.f, most = samples;
#pragma unroll 1
      while (least < most) {
        const float middle = floorf((least + most) * 0.5f);
        if (holds(place(middle))) {
          least = middle + 1.f;
        } else {
          most = middle;
        }
      }
      return least;
    };
    const float edge = size;
    float first = place(0.f), last = place(samples - 1.f), count = samples;
    if (first < -1.f || last > edge) {
      const float begin = count_while([](float at) { return at < -1.f; });
      const float end = count_while([&](float at) { return at <= edge; });
      if (begin >= end) return empty_bin();
      first = place(begin), last = place(end - 1.f), count = end - begin;
    }
    const float share = 1.f / samples, step = fabsf(width) * share;
    const i32 low = min(static_cast<i32>(fmaxf(first, 0.f)), size - 1);
    const i32 high = min(static_cast<i32>(fmaxf(last, 0.f)) + 1, size - 1);
    return {first, last, step, 1.f / step, count, share, low, high};
  }
};

struct Roi {
  Extent down, across;
  u32 image;  // kNone for an RoI that is left out.
  u32 warnings;

  DEVICE Roi(const float (&box)[5], Sampling sampling, u32 images)
      : down(box[2], box[4], sampling), across(box[1], box[3], sampling), image(kNone) {
    if (!isfinite(box[0]) || !isfinite(down.length) || !isfinite(across.length)) {
      warnings = kNotFinite;
    } else if (box[0] <= -1.f || box[0] >= 0x1p31f || static_cast<u32>(fabsf(box[0])) >= images) {
      warnings = kOutOfRange;
    } else {
      image = fabsf(box[0]);
      const float longest = fmaxf(fabsf(down.length), fabsf(across.length));
      warnings = fmaxf(longest, sampling.ratio) > kMostSamples ? kOutOfRange : 0;
    }
  }
};

// Laid out as `Pooling` in src/ops/boxes/roi_align/mod.rs. The backward pass has gradients in
// `map` and `pooled`.
struct Pooling {
  View<4> map, pooled;
  View<2> boxes;
  View<1> warnings;
  Sampling sampling;
  u32 patch_shape[2], patches_along[2];  // Down, then across.
  u32 aligned;                           // Whether the elements of `map` and `pooled` are.

  DEVICE Roi roi(u32 index) const {
    float box[5];
    if (boxes.dtype == kF32 && (reinterpret_cast<uintptr_t>(boxes.address(index, 0)) & 3) == 0) {
#pragma unroll
      for (u32 i = 0; i < 5; ++i) box[i] = boxes.get<float, kAligned>(index, i);
    } else {
#pragma unroll
      for (u32 i = 0; i < 5; ++i)
        box[i] = load_any_real<float>(boxes.address(index, i), boxes.dtype);
    }
    return Roi(box, sampling, map.shape[0]);
  }

  DEVICE i32 map_size(u32 axis) const { return axis ? map.shape[3] : map.shape[2]; }
};

__device__ __noinline__ u64 long_quotient(u64 value, u32 divisor) { return value / divisor; }

// Takes the lowest digit, in base `count`, off `index`.
DEVICE u32 take_digit(u64& index, u32 count) {
  if (count == 1) return 0;
  const u64 rest = long_quotient(index, count);
  const u32 digit = index - rest * count;
  index = rest;
  return digit;
}

// Through a shuffle, from which the compiler learns that branches on it keep a warp together.
DEVICE u32 uniform_warp_id() { return from_lane(warp_id(), 0); }

// Exact while the dividend times the divisor is below 2^16.
struct SmallDivisor {
  u32 divisor, reciprocal;

  DEVICE static SmallDivisor of(u32 divisor) { return {divisor, (1u << 16) / divisor + 1}; }
  DEVICE u32 quotient(u32 value) const { return value * reciprocal >> 16; }
  DEVICE u32 remainder(u32 value) const { return value - quotient(value) * divisor; }
};

struct Patch {
  u32 roi, top, left, rows, columns;

  // Leaves in `index` what is above the patch's number.
  DEVICE static Patch take(const Pooling& p, u64& index) {
    const u32 left = take_digit(index, p.patches_along[1]) * p.patch_shape[1];
    const u32 top = take_digit(index, p.patches_along[0]) * p.patch_shape[0];
    return {take_digit(index, p.pooled.shape[0]), top, left,
            min(p.patch_shape[0], static_cast<u32>(p.pooled.shape[2]) - top),
            min(p.patch_shape[1], static_cast<u32>(p.pooled.shape[3]) - left)};
  }

  DEVICE Bin bin(const Pooling& p, const Roi& of, u32 axis, u32 index) const {
    if (of.image == kNone || index >= (axis ? columns : rows)) return empty_bin();
    const Extent extent = axis ? of.across : of.down;
    const u32 bins = axis ? p.pooled.shape[3] : p.pooled.shape[2];
    return extent.bin((axis ? left : top) + index, bins, p.sampling.ratio, p.map_size(axis));
  }
};
