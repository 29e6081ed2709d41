// Resamples a tile of any type and a few channels into an output of any strides, a letterbox's
// included. Consecutive lanes take elements that are consecutive in the output.
#pragma once

#include "image/narrow_tile.cuh"

FOR_HOST constexpr u32 kLaneElements = 6;

// A lane's elements: their windows, their sums across in the last few source rows, and where they
// go.
template <u32 kTaps>
class LaneElements {
 public:
  DEVICE LaneElements(const ResampleParams& p, const Job& job, const Tile<kTaps>& tile,
                      const Staging<kTaps>& staging)
      : p_(p), dtype_(p.sources[job.which].image.dtype), pixel_bytes_(staging.pixel_bytes()) {
    const View<5>& image = p.sources[job.which].image;
    const u32 channels = image.shape[4], count = job.columns * channels;
    assert(count <= kLanes * kLaneElements);
    // The host checked that offsets within a strip fit.
    const i32 column_stride = p.out.strides[2], channel_stride = p.out.strides[3];
    const bool is_planar = abs(channel_stride) > abs(column_stride);
    const u32 inner = is_planar ? job.columns : channels;
#pragma unroll
    for (u32 k = 0; k < kLaneElements; ++k) {
      const u32 element = min(k * kLanes + lane_id(), count - 1),
                outer = small_quotient(element, inner);
      const u32 column = is_planar ? element - outer * inner : outer;
      u32 channel = is_planar ? outer : element - outer * inner;
      offsets_[k] = staging.offset_of(tile.columns.firsts[column]) + channel * image.item_size;
#pragma unroll
      for (u32 tap = 0; tap < kTaps; ++tap) weights_[k][tap] = tile.columns.weights[tap][column];
      channel += job.plane;
      if (p.is_letterbox) {
        means_[k] = p.channels[channel].mean, scales_[k] = p.channels[channel].scale;
        channel = p.channels[channel].destination;
      }
      places_[k] = opaque(static_cast<i32>(column) * column_stride +
                          static_cast<i32>(channel) * channel_stride);
    }
    beyond_ = static_cast<i32>(count - lane_id());
  }

  DEVICE void sum_across(const u8* row) {
#pragma unroll
    for (u32 i = 0; i < (kTaps - 1) * kLaneElements; ++i) {
      held_[i / kLaneElements][i % kLaneElements] = held_[i / kLaneElements + 1][i % kLaneElements];
    }
    if (dtype_ == kU8) {
      sum_newest<u8, false>(row, [](u32 bits) { return __uint_as_float(bits); });
      if (p_.rounds_between) change_newest(tiny_rounded_between);
    } else if (dtype_ == kF32) {
      sum_newest<u32, true>(row, [](u32 bits) { return decode(kF32, bits); });
    } else if (dtype_ == kF16) {
      sum_newest<u16, true>(row, [](u32 bits) { return decode(kF16, bits); });
    } else if (dtype_ == kBf16) {
      sum_newest<u16, true>(row, [](u32 bits) { return decode(kBf16, bits); });
    } else {
      const i32 sign = dtype_ == kI16 ? 0x8000 : 0;
      sum_newest<u16, false>(row, [=](i32 bits) -> float { return (bits ^ sign) - sign; });
      if (p_.rounds_between) change_newest([&](float sum) { return rounded_between(dtype_, sum); });
    }
  }

  DEVICE void write_row(const float (&down)[kTaps], u8* row) const {
    float sums[kLaneElements];
#pragma unroll
    for (u32 k = 0; k < kLaneElements; ++k) {
      sums[k] = sum_start(dtype_);
#pragma unroll
      for (u32 tap = 0; tap < kTaps; ++tap)
        sums[k] = add_weighted(sums[k], down[tap], held_[tap][k]);
    }
    const Dtype wanted = p_.out.dtype;
    if (p_.is_letterbox) {
      with_dtype(dtype_, [&](Dtype known, u32) {
#pragma unroll
        for (u32 k = 0; k < kLaneElements; ++k) {
          const float pixel = decode(known, encode(known, sums[k]));
          sums[k] = fmaf(pixel - means_[k], scales_[k], sum_start(wanted));
        }
      });
    }
    with_dtype(wanted, [&](Dtype known, u32 size) {
#pragma unroll
      for (u32 k = 0; k < kLaneElements; ++k) {
        if (i32(k * kLanes) < beyond_)
          store_bits<kAligned>(size, row + places_[k], encode(known, sums[k]));
      }
    });
  }

 private:
  // Calls `use` with the type and its size, as constants where that saves instructions.
  template <typename Use>
  static DEVICE void with_dtype(Dtype dtype, Use use) {
    if (dtype == kU8) return use(kU8, 1);
    if (dtype == kF32) return use(kF32, 4);
    if (dtype == kF16) return use(kF16, 2);
    if (dtype == kBf16) return use(kBf16, 2);
    use(dtype == kI16 ? kI16 : kU16, 2);
  }

  template <typename Bits, bool kMayBeNan, typename Decode>
  DEVICE void sum_newest(const u8* row, Decode decode) {
#pragma unroll
    for (u32 k = 0; k < kLaneElements; ++k) {
      float sum = -0.f;
#pragma unroll
      for (u32 tap = 0; tap < kTaps; ++tap) {
        const float value =
            decode(*reinterpret_cast<const Bits*>(row + tap * pixel_bytes_ + offsets_[k]));
        sum = kMayBeNan ? add_weighted(sum, weights_[k][tap], value)
                        : fmaf(weights_[k][tap], value, sum);
      }
      held_[kTaps - 1][k] = sum;
    }
  }

  template <typename Change>
  DEVICE void change_newest(Change change) {
#pragma unroll
    for (float& sum : held_[kTaps - 1]) sum = change(sum);
  }

  const ResampleParams& p_;
  Dtype dtype_;
  u32 pixel_bytes_, offsets_[kLaneElements];
  i32 places_[kLaneElements], beyond_;
  float weights_[kLaneElements][kTaps], held_[kTaps][kLaneElements] = {};
  float means_[kLaneElements] = {}, scales_[kLaneElements] = {};
};

template <u32 kTaps>
DEVICE void resample_elements(const ResampleParams& p, const Job& job, Tile<kTaps>& tile,
                              const Staging<kTaps>& staging) {
  LaneElements<kTaps> elements(p, job, tile, staging);
  const OwnRows rows(job);
  staging.finish();
  if (rows.begin >= rows.end) return;

  const Source& source = p.sources[job.which];
  u8* to = p.out.address(source.first_image + job.image, source.top + job.top + rows.begin,
                         source.left + job.left, 0);
  const auto sum_across = [&](u32, u32 start) { elements.sum_across(tile.staged() + start); };
  staging.template walk<1>(rows.begin, rows.end, sum_across, [&](u32, const auto& down) {
    elements.write_row(down, to);
    to += p.out.strides[1];
  });
}
