// The value of an image at any point, for any strides. It defines the bits that the tiled path and
// src/ops/image/warp/cpu.rs must give too.
#pragma once

#include "image/pixel_access.cuh"

// Each value is the number of taps on an axis.
enum Filter : u32 { kNearest = 1, kLinear = 2, kCubic = 4 };
enum Border : u32 { kConstant, kReplicate, kReflect, kWrap, kReflect101 };

struct Sampling {
  View<1> fills;
  float fill[4];
  Filter taps;
  Border border;
  u32 nearest_truncates;
  float cubic_a;

  // The bits of a pixel outside a constant border.
  DEVICE u32 fill_bits(Dtype dtype, u32 channel) const {
    const float value = fills.present() ? fills.get<float>(channel) : fill[channel % 4];
    return encode(dtype, is_integer(dtype) ? rintf(value) : value);
  }
};

static __device__ __noinline__ u32 fold_inside(Border border, i32 index, u32 length) {
  if (border == kReplicate) return index < 0 ? 0 : length - 1;
  const u32 period =
      border == kWrap ? length : (border == kReflect ? 2 * length : max(2 * length - 2, 1u));
  const u32 rest = static_cast<u32>(index < 0 ? ~index : index) % period;
  const u32 phase = index < 0 ? period - 1 - rest : rest;
  return phase < length ? phase : period - phase - (border == kReflect);
}

// The pixel that stands at `index` of an axis, or kNone for the fill.
DEVICE u32 source_index(Border border, i32 index, u32 length) {
  if (static_cast<u32>(index) < length) return index;
  return border == kConstant ? kNone : fold_inside(border, index, length);
}

// How many taps lie before the floor of a coordinate.
DEVICE u32 taps_before(u32 taps) { return taps == 4; }

template <u32 kTaps>
struct Weights {
  float of[kTaps] = {1.f};

  // `t` is how far the coordinate is past its floor.
  DEVICE Weights(float t, float a) {
    const float u = 1.f - t;
    if constexpr (kTaps == 2) {
      of[0] = u, of[1] = t;
    } else if constexpr (kTaps == 4) {
      const auto inner = [&](float d) { return fmaf(d * d, fmaf(a + 2.f, d, -3.f - a), 1.f); };
      const float outer = a * (t * u);
      of[0] = outer * u, of[1] = inner(t), of[2] = inner(u), of[3] = outer * t;
    }
  }
};

// Outside the longest axis, and far from overflowing an index.
FOR_HOST constexpr float kFarthest = 0x1p30f;

// The consecutive places on one axis that a coordinate reads.
template <u32 kTaps>
struct Taps {
  i32 first;
  float fraction;

  DEVICE Taps(const Sampling& sampling, float coordinate) {
    // NaN becomes the lower limit.
    const float bounded = fminf(fmaxf(coordinate, -kFarthest), kFarthest);
    float whole = floorf(bounded);
    if (kTaps == 1) whole = sampling.nearest_truncates ? truncf(bounded) : rintf(bounded);
    fraction = bounded - whole;
    first = static_cast<i32>(whole) - static_cast<i32>(taps_before(kTaps));
  }

  DEVICE bool are_within(u32 length) const { return first >= 0 && first + kTaps <= length; }
};

// The pixels that a border puts at those places.
template <u32 kTaps>
struct BorderedTaps {
  i64 offsets[kTaps];
  bool inside[kTaps], any_inside = false;

  DEVICE BorderedTaps(Taps<kTaps> taps, Border border, u32 length, i64 stride) {
#pragma unroll
    for (i32 k = 0; k < i32{kTaps}; ++k) {
      const u32 index = source_index(border, taps.first + k, length);
      inside[k] = index != kNone;
      any_inside |= inside[k];
      offsets[k] = inside[k] ? index * stride : 0;
    }
  }
};

// One output pixel, and those of its channels that a thread writes.
struct Target {
  u32 image, y, x, first_channel, end_channel, channel_step;
};

// The bits of a channel, from a point's fractions and `value(j, i)` for the tap in row j and column
// i.
template <u32 kTaps, typename Pixels, typename Value>
DEVICE u32 blended(Pixels pixels, const Sampling& sampling, float down, float across, Value value) {
  const Weights<kTaps> wy(down, sampling.cubic_a), wx(across, sampling.cubic_a);
  float sum = sum_start(pixels.dtype);
#pragma unroll
  for (u32 k = 0; k < kTaps * kTaps; ++k) {
    const u32 j = k / kTaps, i = k % kTaps;
    sum = add_weighted(sum, wy.of[j] * wx.of[i], value(j, i));
  }
  return pixels.narrow(sum);
}

// Writes one target from its taps.
template <u32 kTaps, typename Pixels>
struct Sampler {
  const View<4>& image;
  const View<4>& out;
  const Sampling& sampling;
  Pixels pixels;
  Target target;
  Taps<kTaps> down, across;

  template <typename Value>
  DEVICE u32 blend(Value value) const {
    return blended<kTaps>(pixels, sampling, down.fraction, across.fraction, value);
  }

  // Loads several channels before it uses any, since each load takes long.
  DEVICE void write_inside() const {
    constexpr u32 kAtOnce = kTaps == 4 ? 1 : 3;
    const u8* source = image.address(target.image, down.first, across.first, target.first_channel);
    u8* result = out.address(target.image, target.y, target.x, target.first_channel);
    const i64 source_step = target.channel_step * image.strides[3];
    const i64 result_step = target.channel_step * out.strides[3];
#pragma unroll 1
    for (u32 c = target.first_channel; c < target.end_channel; c += kAtOnce * target.channel_step) {
      const auto exists = [&](u32 n) {
        return n == 0 || c + n * target.channel_step < target.end_channel;
      };
      u32 taps[kAtOnce][kTaps][kTaps] = {};
#pragma unroll
      for (u32 n = 0; n < kAtOnce; ++n, source += source_step) {
        if (!exists(n)) break;
#pragma unroll
        for (u32 k = 0; k < kTaps * kTaps; ++k) {
          const u32 j = k / kTaps, i = k % kTaps;
          taps[n][j][i] = pixels.load(source + j * image.strides[1] + i * image.strides[2]);
        }
      }
#pragma unroll
      for (u32 n = 0; n < kAtOnce; ++n, result += result_step) {
        if (!exists(n)) break;
        const auto value = [&](u32 j, u32 i) { return pixels.widen(taps[n][j][i]); };
        pixels.store(result, kTaps == 1 ? taps[n][0][0] : blend(value));
      }
    }
  }

  DEVICE void write_anywhere() const {
    const BorderedTaps<kTaps> rows(down, sampling.border, image.shape[1], image.strides[1]);
    const BorderedTaps<kTaps> columns(across, sampling.border, image.shape[2], image.strides[2]);
    const u8* const first_source = image.address(target.image, 0, 0, 0);
    u8* const first_result = out.address(target.image, target.y, target.x, 0);
#pragma unroll 1
    for (u32 c = target.first_channel; c < target.end_channel; c += target.channel_step) {
      const u8* source = first_source + c * image.strides[3];
      const u32 fill = sampling.border == kConstant ? sampling.fill_bits(pixels.dtype, c) : 0;
      const auto value = [&](u32 j, u32 i) {
        const float found = pixels.value(source + rows.offsets[j] + columns.offsets[i]);
        return rows.inside[j] && columns.inside[i] ? found : pixels.widen(fill);
      };
      // A pixel that is wholly outside is the fill itself, since weights may not add up to 1.
      u32 bits = fill;
      if (rows.any_inside && columns.any_inside) {
        bits =
            kTaps == 1 ? pixels.load(source + rows.offsets[0] + columns.offsets[0]) : blend(value);
      }
      pixels.store(first_result + c * out.strides[3], bits);
    }
  }
};

template <u32 kTaps, typename Pixels>
DEVICE void sample_with(const View<4>& image, const View<4>& out, const Sampling& sampling,
                        Pixels pixels, const Target& target, float2 point) {
  const Taps<kTaps> down(sampling, point.y), across(sampling, point.x);
  const Sampler<kTaps, Pixels> sampler{image, out, sampling, pixels, target, down, across};
  // Only quick pixels are worth a second copy of the sampler, without borders.
  if (Pixels::kIsQuick && down.are_within(image.shape[1]) && across.are_within(image.shape[2])) {
    return sampler.write_inside();
  }
  sampler.write_anywhere();
}

template <typename Pixels>
DEVICE void sample(const View<4>& image, const View<4>& out, const Sampling& sampling,
                   Pixels pixels, const Target& target, float2 point) {
  if (sampling.taps == 1) sample_with<1>(image, out, sampling, pixels, target, point);
  if (sampling.taps == 2) sample_with<2>(image, out, sampling, pixels, target, point);
  if (sampling.taps == 4) sample_with<4>(image, out, sampling, pixels, target, point);
}
