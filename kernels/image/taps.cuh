// Which source pixels an output pixel reads along one axis, and with what weights.
// src/ops/image/resample/taps.rs is the CPU's.
#pragma once

#include "common/prelude.cuh"

enum Filter : u8 {
  kNearest,
  kTriangle,
  kCubic,     // With `shape` as its parameter a.
  kLanczos,   // With `shape` lobes.
  kBinomial,  // 1, 4, 6, 4, 1.
  kOverlap,   // The part of each pixel that the output pixel covers. `shape` is the radius.
  kBox,       // The pixels whose centres the output pixel covers.
  kTouched,   // The pixels that the output pixel touches. Its position is its left edge.
};

// Where a library's rounding decides which pixels are read.
enum Position : u8 {
  kExact,
  kSingle,      // Rounded to f32.
  kRunningSum,  // Exact, but a tie goes to the side on which adding up steps in f64 lands.
  kAreaStep,  // Where `cv::resize` samples linearly, when its area interpolation enlarges an axis.
};

// What becomes of a tap outside the image.
enum Edge : u8 {
  kDrop,
  kRepeat,
  kMirror,       // Reflected about the last pixel's centre.
  kMirrorStart,  // kMirror at the start, and kRepeat at the end.
};

// Neither end falls from one output pixel to the next, which the tuned kernels rely on.
struct Window {
  u32 first, count;

  DEVICE u32 end() const { return first + count; }
};

// Taps `begin` to `end` may lie outside the image, and then fold into `window`.
struct Taps {
  i32 begin, end;
  float offset;  // From the output pixel's centre to that of tap `begin`.
  Window window;
};

DEVICE float sinc(float x) {
  const float whole = rintf(x), rest = x - whole, square = rest * rest;
  float series = fmaf(-0.002346081f, square, 0.026147848f);
  series = fmaf(series, square, -0.19075182f);
  series = fmaf(series, square, 0.8117424f);
  series = fmaf(series, square, -1.644934f);
  series = fmaf(series, square, 1.f);
  if (whole == 0.f) return series;
  return (static_cast<i32>(whole) & 1 ? -rest : rest) * series / x;
}

// step / 2 plus `count` steps, rounded after each. Between two powers of two all but the first
// round alike, so they are taken at once.
DEVICE double running_sum(double step, u32 count) {
  const auto exponent = [](double value) { return __double_as_longlong(value) >> 52; };
  double sum = step / 2, last = 0, before_last = 0;
  while (count > 0) {
    before_last = last, last = sum, sum += step, --count;
    if (exponent(before_last) != exponent(sum)) continue;
    const double stride = sum - last, power = __longlong_as_double((exponent(sum) + 1) << 52);
    const double strides = fmin(fmax(floor((power - sum) / stride) - 2, 0.0), double(count));
    sum += strides * stride;
    count -= static_cast<u32>(strides);
  }
  return sum;
}

// Output pixel d is centred at (d * step + origin) / divisor, where source pixel j spans j to
// j + 1. With one division of whole numbers, a tie is exact.
struct Axis {
  double step, origin, divisor;
  double radius;        // How far from the centre the filter reaches, in source pixels.
  float inverse_width;  // Turns a distance in source pixels into the filter's argument.
  float shape;
  u32 from, to;
  u32 most_taps;  // No window is longer.
  Filter filter;
  Position position;
  Edge edge;

  DEVICE double locate(u32 index) const { return fma(double(index), step, origin) / divisor; }

  // Where a library's rounding puts a pixel whose exact position is `centre`.
  DEVICE double displace(u32 index, double centre) const {
    if (position == kSingle) return static_cast<float>(centre);
    if (position == kRunningSum) {
      const bool falls_short =
          centre == floor(centre) && running_sum(step / divisor, index) < centre;
      return falls_short ? centre - 0.5 : centre;
    }
    const float beyond = (index + 1.0) - (floor(centre) + 1) / step;
    return floor(centre) + (beyond < 1e-6f ? 0.f : beyond - floorf(beyond)) + 0.5;
  }

  DEVICE Taps taps(u32 index) const {
    double centre = locate(index);
    if (position != kExact) centre = displace(index, centre);

    i32 begin = __double2int_rd(centre - (radius - 0.5));
    i32 end = __double2int_ru(centre + (radius - 0.5));
    if (filter == kNearest) end = begin + 1;
    if (filter == kTouched)
      begin = __double2int_rd(centre), end = __double2int_ru(locate(index + 1));
    if (filter == kBox) {
      const double inverse = 0.5 / radius;
      begin = __double2int_rd(centre - radius + 0.5), end = __double2int_rd(centre + radius + 0.5);
      if ((begin - centre + 0.5) * inverse <= -0.5) begin += 1;
      if ((end - 1 - centre + 0.5) * inverse > 0.5) end -= 1;
    }
    const i32 length = from, first = min(max(begin, 0), length - 1);
    const i32 stop = max(min(min(end, first + static_cast<i32>(most_taps)), length), first + 1);
    if (edge == kDrop) begin = first, end = stop;
    return {begin, end, static_cast<float>(begin + 0.5 - centre),
            Window{static_cast<u32>(first), static_cast<u32>(stop - first)}};
  }

  // Calls `use` with the filter, as a function of the distance from its centre.
  template <bool kMayBeLanczos = true, typename Use>
  DEVICE auto with_filter(Use use) const {
    if (filter == kTriangle) return use([](float x) { return fmaxf(1.f - x, 0.f); });
    if (filter == kCubic) {
      return use([a = shape](float x) {
        const float near = fmaf(fmaf(a + 2.f, x, -(a + 3.f)), x * x, 1.f);
        const float far = a * (x - 1.f) * ((x - 2.f) * (x - 2.f));
        return x < 1.f ? near : (x < 2.f ? far : 0.f);
      });
    }
    if (filter == kOverlap) return use([&](float x) { return fminf(fmaxf(shape - x, 0.f), 1.f); });
    if (kMayBeLanczos && filter == kLanczos) {
      return use([&](float x) { return x < shape ? sinc(x) * sinc(x / shape) : 0.f; });
    }
    return use(
        [&](float x) { return filter != kBinomial || x >= 1.5f ? 1.f : (x < 0.5f ? 6.f : 4.f); });
  }

  DEVICE float distance(const Taps& taps, u32 k) const {
    return fabsf((taps.offset + k) * inverse_width);
  }

  // Of the `k`th tap, before the weights are divided by their sum.
  DEVICE float weight(const Taps& taps, u32 k) const {
    return with_filter([x = distance(taps, k)](auto filter) { return filter(x); });
  }

  // Which of its window's pixels a tap falls on.
  DEVICE u32 fold(const Taps& taps, i32 tap) const {
    const i32 last = from - 1;
    if (edge >= kMirror) tap = abs(tap);
    if (edge == kMirror) tap = last - abs(last - tap);
    return min(max(tap - static_cast<i32>(taps.window.first), 0),
               static_cast<i32>(taps.window.count - 1));
  }

  // Sets `slot(0)` to `slot(slots - 1)` to the window's weights, times `gain`, and then zeros.
  template <typename Slot>
  DEVICE Window weigh(u32 index, u32 slots, float gain, Slot slot) const {
    const Taps found = taps(index);
    assert(found.window.count <= slots);
    float sum = 0.f;
#pragma unroll 1
    for (u32 k = edge == kDrop ? found.window.count : 0; k < slots; ++k) slot(k) = 0.f;
#pragma unroll 1
    for (i32 k = 0; k < found.end - found.begin; ++k) {
      const float share = weight(found, k);
      sum += share;
      if (edge == kDrop) {
        slot(k) = share;
      } else {
        slot(fold(found, found.begin + k)) += share;
      }
    }
    const float scale = 1.f / sum * gain;
#pragma unroll 1
    for (u32 k = 0; k < found.window.count; ++k) slot(k) *= scale;
    return found.window;
  }

  // `weigh` in registers, for filters of at most kTaps taps, outside ones included.
  template <u32 kTaps>
  DEVICE Window weigh_few(u32 index, float gain, float (&weights)[kTaps]) const {
    const Taps found = taps(index);
    const u32 count = found.end - found.begin;
    float sum = 0.f;
    with_filter<(kTaps > 4)>([&](auto filter) {
#pragma unroll
      for (u32 k = 0; k < kTaps; ++k) weights[k] = filter(distance(found, k));
    });
#pragma unroll
    for (u32 k = 0; k < kTaps; ++k) {
      weights[k] = k < count ? weights[k] : 0.f;
      sum += weights[k];
    }
    if (count != found.window.count) {
      float folded[kTaps] = {};
#pragma unroll
      for (u32 k = 0; k < kTaps; ++k) {
        const u32 pixel = fold(found, found.begin + k);
#pragma unroll
        for (u32 j = 0; j < kTaps; ++j) folded[j] += j == pixel ? weights[k] : 0.f;
      }
#pragma unroll
      for (u32 k = 0; k < kTaps; ++k) weights[k] = folded[k];
    }
    const float scale = 1.f / sum * gain;
#pragma unroll
    for (float& share : weights) share *= scale;
    return found.window;
  }
};
