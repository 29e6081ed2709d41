// Which source pixels an output pixel reads along one axis, and with what weights.
// src/ops/image/resample/taps.rs is the CPU's, and describes the fields.
#pragma once

#include "common/prelude.cuh"

enum Filter : u8 { kNearest, kTriangle, kCubic, kLanczos, kBinomial, kOverlap, kBox, kTouched };
enum Position : u8 { kExact, kSingle, kRunningSum, kAreaStep };
enum Edge : u8 { kDrop, kRepeat, kMirror, kMirrorStart };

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

struct Axis {
  double step, origin, divisor, radius;
  float inverse_width, shape;
  u32 from, to, most_taps;
  Filter filter;
  Position position;
  Edge edge;

  DEVICE double locate(u32 index) const { return fma(double(index), step, origin) / divisor; }

  DEVICE Taps taps(u32 index) const {
    double centre = locate(index);
    if (position == kSingle) centre = static_cast<float>(centre);
    if (position == kRunningSum && centre == floor(centre)) {
      if (running_sum(step / divisor, index) < centre) centre -= 0.5;
    }
    if (position == kAreaStep) {
      const float beyond = (index + 1.0) - (floor(centre) + 1) / step;
      centre = floor(centre) + (beyond < 1e-6f ? 0.f : beyond - floorf(beyond)) + 0.5;
    }

    double begin = floor(centre - (radius - 0.5)), end = ceil(centre + (radius - 0.5));
    if (filter == kNearest) begin = floor(centre), end = begin + 1;
    if (filter == kTouched) begin = floor(centre), end = ceil(locate(index + 1));
    if (filter == kBox) {
      const double inverse = 0.5 / radius;
      begin = floor(centre - radius + 0.5), end = floor(centre + radius + 0.5);
      if ((begin - centre + 0.5) * inverse <= -0.5) begin += 1;
      if ((end - 1 - centre + 0.5) * inverse > 0.5) end -= 1;
    }
    const double first = fmin(fmax(begin, 0.0), from - 1.0);
    const double stop = fmax(fmin(end, fmin(first + most_taps, double(from))), first + 1);
    if (edge == kDrop) begin = first, end = stop;
    return {static_cast<i32>(begin), static_cast<i32>(end),
            static_cast<float>(begin + 0.5 - centre),
            Window{static_cast<u32>(first), static_cast<u32>(stop - first)}};
  }

  // Of the `k`th tap, before the weights are divided by their sum.
  DEVICE float weight(const Taps& taps, u32 k) const {
    const float x = fabsf((taps.offset + k) * inverse_width);
    if (filter == kTriangle) return fmaxf(1.f - x, 0.f);
    if (filter == kOverlap) return fminf(fmaxf(shape - x, 0.f), 1.f);
    if (filter == kBinomial) return x < 0.5f ? 6.f : (x < 1.5f ? 4.f : 1.f);
    if (filter == kCubic) {
      if (x < 1.f) return fmaf(fmaf(shape + 2.f, x, -(shape + 3.f)), x * x, 1.f);
      return x < 2.f ? shape * (x - 1.f) * ((x - 2.f) * (x - 2.f)) : 0.f;
    }
    if (filter == kLanczos) return x < shape ? sinc(x) * sinc(x / shape) : 0.f;
    return 1.f;
  }

  // Sets `slot(0)` to `slot(slots - 1)` to the window's weights, times `gain`, and zeros. The
  // window takes the first slots, or the last ones.
  template <typename Slot>
  DEVICE Window weigh(u32 index, u32 slots, bool at_end, float gain, Slot slot) const {
    const Taps found = taps(index);
    const Window window = found.window;
    assert(window.count <= slots);
    const u32 lead = at_end ? slots - window.count : 0;
#pragma unroll 1
    for (u32 k = 0; k < slots; ++k) slot(k) = 0.f;
    float sum = 0.f;
#pragma unroll 1
    for (i32 tap = found.begin; tap < found.end; ++tap) {
      const i32 last = from - 1;
      i32 pixel = edge >= kMirror ? abs(tap) : tap;
      if (edge == kMirror && pixel > last) pixel = last - (pixel - last);
      pixel = min(max(pixel, static_cast<i32>(window.first)), static_cast<i32>(window.end() - 1));
      const float share = weight(found, tap - found.begin);
      slot(lead + pixel - window.first) += share;
      sum += share;
    }
#pragma unroll 1
    for (u32 k = lead; k < lead + window.count; ++k) slot(k) = slot(k) / sum * gain;
    return window;
  }
};
