// The value of an image at any point, for any strides. It defines the bits that the tiled path and
// src/ops/image/warp/cpu.rs must give too.
#pragma once

#include "image/pixel.cuh"

enum Border : u32 { kConstant, kReplicate, kReflect, kWrap, kReflect101 };

// Laid out as `Sampling` in src/ops/image/warp/sampling.rs.
struct Sampling {
  View<1> fills;
  float fill[4];
  u32 taps;  // On each axis: 1 for nearest, 2 for linear and 4 for cubic.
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
  float of[kTaps];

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
constexpr float kFarthest = 0x1p30f;

// The pixels of one axis that a coordinate reads.
template <u32 kTaps>
struct Taps {
  i64 offsets[kTaps];
  bool inside[kTaps], any_inside = false;
  float fraction;

  DEVICE Taps(const Sampling& sampling, float coordinate, u32 length, i64 stride) {
    // NaN becomes the lower limit.
    const float bounded = fminf(fmaxf(coordinate, -kFarthest), kFarthest);
    float whole = floorf(bounded);
    if (kTaps == 1) whole = sampling.nearest_truncates ? truncf(bounded) : rintf(bounded);
    fraction = bounded - whole;
    const i32 first = static_cast<i32>(whole) - static_cast<i32>(taps_before(kTaps));
#pragma unroll
    for (i32 k = 0; k < i32{kTaps}; ++k) {
      const u32 index = source_index(sampling.border, first + k, length);
      inside[k] = index != kNone;
      any_inside |= inside[k];
      offsets[k] = inside[k] ? index * stride : 0;
    }
  }
};

// Ways to reach pixels. All but the last need aligned elements.

template <typename Bits>
struct AlignedPixels {
  Dtype dtype;

  DEVICE u32 load(const u8* address) const { return load_element<Bits, kAligned>(address); }
  DEVICE float value(const u8* address) const { return decode(dtype, load(address)); }
  DEVICE void store(u8* address, u32 bits) const { store_element<Bits, kAligned>(address, bits); }
};

static __device__ __noinline__ float any_value(Dtype dtype, u32 item_size, const u8* address) {
  return decode(dtype, load_bits(item_size, address));
}

struct AnyPixels {
  Dtype dtype;
  u32 item_size;

  DEVICE u32 load(const u8* address) const { return load_bits(item_size, address); }
  DEVICE float value(const u8* address) const { return any_value(dtype, item_size, address); }
  DEVICE void store(u8* address, u32 bits) const { store_bits(item_size, address, bits); }
};

// One output pixel, and those of its channels that a thread writes.
struct Target {
  u32 image, y, x, first_channel, end_channel, channel_step;
};

template <u32 kTaps, typename Pixels>
DEVICE void sample_with(const View<4>& image, const View<4>& out, const Sampling& sampling,
                        Pixels pixels, const Target& target, float2 point) {
  const Taps<kTaps> down(sampling, point.y, image.shape[1], image.strides[1]);
  const Taps<kTaps> across(sampling, point.x, image.shape[2], image.strides[2]);
  const Weights<kTaps> wy(down.fraction, sampling.cubic_a), wx(across.fraction, sampling.cubic_a);
  bool needs_fill = false;
#pragma unroll
  for (u32 k = 0; k < kTaps; ++k) needs_fill |= !down.inside[k] || !across.inside[k];

  const u8* const first_source = image.address(target.image, 0, 0, 0);
  u8* const first_result = out.address(target.image, target.y, target.x, 0);
#pragma unroll 1
  for (u32 c = target.first_channel; c < target.end_channel; c += target.channel_step) {
    const u8* source = first_source + c * image.strides[3];
    u32 bits = needs_fill ? sampling.fill_bits(pixels.dtype, c) : 0;
    // A pixel that is wholly outside is the fill itself, since weights may not add up to exactly 1.
    if (down.any_inside && across.any_inside) {
      if constexpr (kTaps == 1) {
        bits = pixels.load(source + down.offsets[0] + across.offsets[0]);
      } else {
        const float fill = decode(pixels.dtype, bits);
        float sum = sum_start(pixels.dtype);
#pragma unroll
        for (u32 k = 0; k < kTaps * kTaps; ++k) {
          const u32 j = k / kTaps, i = k % kTaps;
          const float value = pixels.value(source + down.offsets[j] + across.offsets[i]);
          const bool inside = down.inside[j] && across.inside[i];
          sum = add_weighted(sum, wy.of[j] * wx.of[i], inside ? value : fill);
        }
        bits = encode(pixels.dtype, sum);
      }
    }
    pixels.store(first_result + c * out.strides[3], bits);
  }
}

template <typename Pixels>
DEVICE void sample(const View<4>& image, const View<4>& out, const Sampling& sampling,
                   Pixels pixels, const Target& target, float2 point) {
  if (sampling.taps == 1) sample_with<1>(image, out, sampling, pixels, target, point);
  if (sampling.taps == 2) sample_with<2>(image, out, sampling, pixels, target, point);
  if (sampling.taps == 4) sample_with<4>(image, out, sampling, pixels, target, point);
}
