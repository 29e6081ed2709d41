// Where an RoI's samples fall. Sampling is separable, so along each axis a bin is a weight for each
// pixel. Samples are evenly spaced, so a weight has a closed form, whatever their number.
// src/ops/boxes/roi_align/bins.rs does the same arithmetic.
#pragma once

#include "common/alarm.cuh"
#include "common/warp.cuh"

// Up to here f32 holds half-integers.
FOR_HOST constexpr float kMostSamples = 1 << 23;
// Blocks work on patches of at most this many bins a side, which fixes the gradient's order of
// sums.
FOR_HOST constexpr u32 kPatchSide = 8;
// A bin is summed in groups of this many taps a side.
FOR_HOST constexpr u32 kGroup = 4;

// How a box becomes a start and a length on the map.
enum Variant : u32 { kUnaligned, kHalfPixel, kMmdet1 };

struct Sampling {
  double wide_scale;  // For f64.
  float scale;
  i32 ratio;
  Variant variant;
};

template <typename Real>
struct Tap {
  i32 pixel;
  Real weight;
};

template <typename Real>
DEVICE Real clamped(Real value, Real least, Real most) {
  return min(max(value, least), most);
}

// The samples of one bin that count, along one axis, in rising order.
template <typename Real>
struct __align__(16) Bin {
  Real first, last, step, density, count;
  Real share;     // Of one sample in the mean.
  i32 low, high;  // The pixels that they reach. None if high < low.

  DEVICE Real samples_below(Real place) const {
    if (place <= first) return 0;
    return place > last ? count : min(ceil((place - first) * density), count);
  }

  DEVICE Real weight(i32 pixel, i32 size) const {
    if (pixel < low || pixel > high) return 0;
    const Real place = pixel;
    const bool at_start = pixel == 0, at_end = pixel == size - 1;
    const Real begin = samples_below(place - 1), middle = samples_below(place);
    const Real end = at_end ? count : samples_below(place + 1);
    // The weight is linear on each side of the pixel, so the mean sample stands for all.
    const auto mean_weight = [&](Real from, Real to) {
      return max(1 - fabs((first - place) + (from + to - 1) * Real{0.5} * step), Real{0});
    };
    const Real before = at_start ? 1 : mean_weight(begin, middle);
    const Real after = at_end ? 1 : mean_weight(middle, end);
    return ((middle - begin) * before + (end - middle) * after) * share;
  }

  // A tap for each pixel reached, or two for each sample if that makes fewer.
  DEVICE u32 taps() const { return min(high - low + 1, 2 * static_cast<i32>(count)); }

  DEVICE Tap<Real> tap(u32 index, i32 size) const {
    if (index >= taps()) return {0, 0};
    if (taps() == static_cast<u32>(high - low + 1)) {
      const i32 pixel = low + index;
      return {pixel, weight(pixel, size)};
    }
    const Real place = clamped<Real>(first + static_cast<Real>(index / 2) * step, 0, size - 1);
    const Real fraction = place - floor(place);
    const i32 pixel = static_cast<i32>(place) + index % 2;
    return {min(pixel, size - 1), (index % 2 ? fraction : 1 - fraction) * share};
  }

  DEVICE static Bin empty() { return {0, 0, 0, 0, 0, 0, 0, -1}; }
  // Its weight is NaN at every pixel.
  DEVICE static Bin lost(i32 size) { return {0, 0, 0, 0, 1, NAN, 0, size - 1}; }
};

// An RoI along one axis, in pixels of the map.
template <typename Real>
struct Extent {
  Real start, length;

  DEVICE Extent(Real from, Real to, Sampling sampling) {
    const Real shift = sampling.variant == kHalfPixel ? Real{0.5} : 0;
    const Real scale = sizeof(Real) == 4 ? sampling.scale : sampling.wide_scale;
    start = from * scale - shift;
    length = ((sampling.variant == kMmdet1 ? to + 1 : to) * scale - shift) - start;
    const Real least = sampling.variant == kUnaligned ? 1 : 0;
    if (sampling.variant != kHalfPixel && isfinite(length)) length = max(length, least);
  }

  DEVICE Bin<Real> bin(u32 index, u32 bins, i32 ratio, i32 size) const {
    const Real width = length / static_cast<Real>(bins);
    const Real samples =
        min(ratio > 0 ? static_cast<Real>(ratio) : ceil(width), Real{kMostSamples});
    if (samples < 1 || size == 0) return Bin<Real>::empty();
    // Rounded as in torchvision, since a sample just off the map counts for nothing.
    const Real origin = start + static_cast<Real>(index) * width;
    const auto place = [&](Real i) {
      return origin + ((width < 0 ? samples - 1 - i : i) + Real{0.5}) * width / samples;
    };
    const auto count_while = [&](auto holds) {
      Real least = 0, most = samples;
#pragma unroll 1
      while (least < most) {
        const Real middle = floor((least + most) * Real{0.5});
        if (holds(place(middle))) {
          least = middle + 1;
        } else {
          most = middle;
        }
      }
      return least;
    };
    const Real edge = size;
    Real first = place(0), last = place(samples - 1), count = samples;
    if (first < -1 || last > edge) {
      const Real begin = count_while([](Real at) { return at < -1; });
      const Real end = count_while([&](Real at) { return at <= edge; });
      if (begin >= end) return Bin<Real>::empty();
      first = place(begin), last = place(end - 1), count = end - begin;
    }
    const Real share = 1 / samples, step = fabs(width) * share;
    const i32 low = min(static_cast<i32>(max(first, Real{0})), size - 1);
    const i32 high = min(static_cast<i32>(max(last, Real{0})) + 1, size - 1);
    return {first, last, step, 1 / step, count, share, low, high};
  }
};

// In place of an image's number: the RoI names none that exists, so it may have meant any.
constexpr u32 kAnyImage = kNone - 1;

DEVICE bool is_on_image(u32 named, u32 image) { return (named == image) | (named == kAnyImage); }

template <typename Real>
struct Roi {
  Extent<Real> down, across;
  u32 image = kNone;  // kNone for padding.
  // Whether its place is unknown. Then its result is NaN, and so is the gradient of its image.
  bool is_lost = false;
  bool has_bad_image = false;
  u32 warnings = 0;

  DEVICE Roi(const Real (&box)[5], Sampling sampling, u32 images)
      : down(box[2], box[4], sampling), across(box[1], box[3], sampling) {
    if (-2 < box[0] && box[0] <= -1) return;
    const bool exists = -1 < box[0] && box[0] < 0x1p31f && static_cast<u32>(fabs(box[0])) < images;
    const bool finite = isfinite(box[0]) && isfinite(down.length) && isfinite(across.length);
    const Real longest = max(max(fabs(down.length), fabs(across.length)), Real(sampling.ratio));
    image = exists ? static_cast<u32>(fabs(box[0])) : kAnyImage;
    is_lost = !exists || !finite;
    has_bad_image = !exists && isfinite(box[0]);
    warnings = !finite ? u32{kNotFinite} : longest > kMostSamples ? u32{kOutOfRange} : 0;
  }

  DEVICE bool is_pooled() const { return image != kNone && !is_lost; }
};

// How an RoI's bins are cut into patches of nearly one size: down, then across.
struct Patches {
  u32 shape[2], along[2];
};

// The backward pass has gradients in `map` and `pooled`.
struct Pooling {
  View<4> map, pooled;
  View<2> boxes;
  View<1> warnings;
  // In a pyramid, each RoI's level as i32. The others are then padding, whose result is left alone.
  View<1> levels;
  i32 level;
  Alarm bad_images;
  Sampling sampling;
  Patches patches;
  u32 aligned;  // Whether the elements of `map` and `pooled` are aligned to their size.

  DEVICE bool is_elsewhere(u32 roi) const {
    return levels.present() && levels.get<i32>(roi) != level;
  }

  template <typename Real = float>
  DEVICE Roi<Real> roi(u32 index) const {
    Real box[5];
    if (boxes.dtype == kF32 && (reinterpret_cast<uintptr_t>(boxes.address(index, 0)) & 3) == 0) {
#pragma unroll
      for (u32 i = 0; i < 5; ++i) box[i] = boxes.get<float, kAligned>(index, i);
    } else {
#pragma unroll
      for (u32 i = 0; i < 5; ++i) box[i] = boxes.get_real<Real, kInlineNone>(index, i);
    }
    if (is_elsewhere(index)) box[0] = -1;
    return Roi<Real>(box, sampling, map.shape[0]);
  }

  template <typename Real>
  DEVICE void report(const Roi<Real>& roi) const {
    if (roi.warnings) warn(warnings, Warning{roi.warnings});
    if (roi.has_bad_image) bad_images.raise();
  }

  DEVICE i32 map_size(u32 axis) const { return axis ? map.shape[3] : map.shape[2]; }

  // For an RoI that is pooled.
  template <typename Real>
  DEVICE Bin<Real> bin(const Roi<Real>& of, u32 axis, u32 index) const {
    const Extent<Real> extent = axis ? of.across : of.down;
    return extent.bin(index, axis ? pooled.shape[3] : pooled.shape[2], sampling.ratio,
                      map_size(axis));
  }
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
    const u32 left = take_digit(index, p.patches.along[1]) * p.patches.shape[1];
    const u32 top = take_digit(index, p.patches.along[0]) * p.patches.shape[0];
    return {take_digit(index, p.pooled.shape[0]), top, left,
            min(p.patches.shape[0], static_cast<u32>(p.pooled.shape[2]) - top),
            min(p.patches.shape[1], static_cast<u32>(p.pooled.shape[3]) - left)};
  }

  template <typename Real>
  DEVICE Bin<Real> bin(const Pooling& p, const Roi<Real>& of, u32 axis, u32 index) const {
    if (!of.is_pooled() || index >= (axis ? columns : rows)) return Bin<Real>::empty();
    return p.bin(of, axis, (axis ? left : top) + index);
  }

  // The first bin of a lost RoI spreads NaN over its image.
  template <typename Real>
  DEVICE Bin<Real> bin_of_gradient(const Pooling& p, const Roi<Real>& of, u32 axis,
                                   u32 index) const {
    if (of.is_lost && (top | left | index) == 0) return Bin<Real>::lost(p.map_size(axis));
    return bin(p, of, axis, index);
  }
};

DEVICE bool has_channels_last(const View<4>& view) {
  return view.strides[1] == view.item_size && view.strides[3] != 0;
}

// Hides the sum from the compiler, which would otherwise work out each address of a series afresh.
DEVICE void advance(const u8*& address, i64 bytes) {
  address += bytes;
  ptx::hide(address);
}
