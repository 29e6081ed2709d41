// What the kernels of resize, pyramid and letterbox share: their parameter, its division into
// jobs, and the last steps of a pixel. Each sums across and then down, in the order of the source,
// so that all give the same bits as each other and as the CPU.
#pragma once

#include "common/warp.cuh"
#include "image/pixel.cuh"
#include "image/taps.cuh"

constexpr u32 kMostSources = 8;

// Laid out as `Source` in src/ops/image/resample/mod.rs.
struct Source {
  View<5> image;               // Image, plane, row, column and channel.
  Axis axes[2];                // Down and across.
  u32 first_image, top, left;  // Where it goes in the output.

  DEVICE const Axis& down() const { return axes[0]; }
  DEVICE const Axis& across() const { return axes[1]; }
};

// A job is a band of rows by a strip of columns. Laid out as `Tiling` in resample/tiling.rs.
struct Tiling {
  u64 first_job;
  u32 band, strip, bands, strips;
  u32 slot_bytes, ring_rows;
  u32 stores_rows;  // Whether rows of the output are packed, and take the pixels as they are.
};

// For one channel of the source. Laid out as `Channel` in resample/mod.rs.
struct Channel {
  float mean, scale, padding;
  u32 destination;
};

// Laid out as `Params` in resample/gpu.rs.
struct ResampleParams {
  View<4> out;
  View<2> placements;
  Channel channels[4];
  u16 is_letterbox, rounds_between;
  u32 transposed;
  u32 source_count, end_image;
  u64 jobs;
  Source sources[kMostSources];
  Tiling tilings[kMostSources];
};

struct Job {
  u32 which, image, plane, top, left, rows, columns;

  DEVICE Job(const ResampleParams& p, u64 index) : which(0) {
    while (which + 1 < p.source_count && p.tilings[which + 1].first_job <= index) ++which;
    const Source& source = p.sources[which];
    const Tiling& tiling = p.tilings[which];
    index -= tiling.first_job;
    const auto take = [&](u32 count) {
      const u64 rest = index / count;
      const u32 own = index - rest * count;
      index = rest;
      return own;
    };
    left = take(tiling.strips) * tiling.strip;
    top = take(tiling.bands) * tiling.band;
    plane = take(source.image.shape[1]);
    image = index;
    rows = min(tiling.band, source.down().to - top);
    columns = min(tiling.strip, source.across().to - left);
  }
};

// Pillow's rounding of an integer image after the first pass.
DEVICE float rounded_between(Dtype dtype, float sum) { return to_integer(dtype, sum + 0.5f); }

// Writes one channel of a job's pixels.
template <Alignment kAlignment>
class Writer {
 public:
  DEVICE Writer(const ResampleParams& p, const Job& job, u32 channel) : p_(p) {
    const Source& source = p.sources[job.which];
    channel += job.plane;
    if (p.is_letterbox) {
      mean_ = p.channels[channel].mean, scale_ = p.channels[channel].scale;
      channel = p.channels[channel].destination;
    }
    corner_ = p.out.address(source.first_image + job.image, source.top + job.top,
                            source.left + job.left, channel);
  }

  // Takes the bits of a pixel of the source's type.
  DEVICE void write(u32 row, u32 column, Dtype dtype, u32 bits) const {
    if (p_.is_letterbox) {
      const Dtype wanted = p_.out.dtype;
      bits = encode(wanted, fmaf(decode(dtype, bits) - mean_, scale_, sum_start(wanted)));
    }
    u8* address = corner_ + row * p_.out.strides[1] + column * p_.out.strides[2];
    store_bits<kAlignment>(p_.out.item_size, address, bits);
  }

  // A warp writes a row of u8 pixels that lie `step` bytes apart.
  DEVICE void write_bytes(u32 row, u32 columns, const u8* bytes, u32 step) const {
    const auto each = [&](auto store) {
      const i64 stride = p_.out.strides[2];
      u8* address = corner_ + row * p_.out.strides[1] + lane_id() * stride;
#pragma unroll 1
      for (u32 column = lane_id(); column < columns; column += kLanes, address += kLanes * stride) {
        store(address, fmaf(bytes[column * step] - mean_, scale_, sum_start(p_.out.dtype)));
      }
    };
    if (p_.out.dtype == kF16) {
      each([](u8* to, float sum) { store_element<u16, kAlignment>(to, narrow<f16>(sum).bits); });
    } else if (p_.out.dtype == kF32) {
      each([](u8* to, float sum) { store_element<float, kAlignment>(to, sum); });
    } else {
      each([&](u8* to, float sum) {
        store_bits<kAlignment>(p_.out.item_size, to, encode(p_.out.dtype, sum));
      });
    }
  }

 private:
  const ResampleParams& p_;
  u8* corner_;
  float mean_ = 0.f, scale_ = 1.f;
};

// Fills what a letterbox's images leave uncovered, and reports where they went. A warp takes a row.
template <Alignment kAlignment>
DEVICE void pad(const ResampleParams& p) {
  if (!p.is_letterbox) return;
  const u32 warps = blockDim.x / kLanes, height = p.out.shape[1], width = p.out.shape[2];
  const u64 end = u64{p.end_image} * height;
  u64 index = u64{p.sources[0].first_image} * height + u64{blockIdx.x} * warps + warp_id();
  for (; index < end; index += u64{gridDim.x} * warps) {
    const u32 image = index / height, row = index - u64{image} * height;
    u32 which = 0;
    while (which + 1 < p.source_count && p.sources[which + 1].first_image <= image) ++which;
    const Source& source = p.sources[which];
    if (row == 0 && lane_id() < 4 && p.placements.present()) {
      const Axis& axis = source.axes[1 - lane_id() % 2];
      const float scale = static_cast<float>(axis.to) / static_cast<float>(axis.from);
      const float offset = lane_id() == 2 ? source.left : source.top;
      p.placements.set(lane_id() < 2 ? scale : offset, image, lane_id() ^ p.transposed);
    }
    const u32 covered = row - source.top < source.down().to ? source.across().to : 0;
    if (covered == width) continue;
    const u32 left = source.left;
#pragma unroll 1
    for (u32 c = 0; c < p.out.shape[3]; ++c) {
      const u32 bits = encode(p.out.dtype, p.channels[c].padding);
      u8* first = p.out.address(image, row, 0, p.channels[c].destination);
      const auto fill = [&](auto value) {
#pragma unroll 1
        for (u32 k = lane_id(); k < width - covered; k += kLanes) {
          const u32 column = k < left ? k : k + covered;
          store_element<decltype(value), kAlignment>(first + column * p.out.strides[2], value);
        }
      };
      if (p.out.item_size == 1) fill(static_cast<u8>(bits));
      if (p.out.item_size == 2) fill(static_cast<u16>(bits));
      if (p.out.item_size == 4) fill(bits);
    }
  }
}
