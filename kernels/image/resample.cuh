// What the kernels of resize, pyramid and letterbox share: their parameter, its division into
// jobs, and the last steps of a pixel. Each sums across and then down, in the order of the source,
// so that all give the same bits as each other and as the CPU.
#pragma once

#include "image/pixel.cuh"
#include "image/shortcuts.cuh"
#include "image/taps.cuh"

// Sources travel in the parameter, so that a call needs neither scratch nor an upload.
FOR_HOST constexpr u32 kMostSources = 8;

// Images of one size, and where they go. There is one plane or one channel.
struct Source {
  View<5> image;               // Image, plane, row, column and channel.
  Axis axes[2];                // Down and across.
  u32 first_image, top, left;  // Where it goes in the output.

  DEVICE const Axis& down() const { return axes[0]; }
  DEVICE const Axis& across() const { return axes[1]; }
};

// A job is a band of rows by a strip of columns.
struct Tiling {
  u64 first_job;
  u32 band, strip;
  Divisor strips, bands, planes;
  float ratios[2];  // Source pixels for each output pixel, down and across.
  u32 pool_bytes;   // The dynamic shared memory that a job may use.
  u32 slot_bytes;   // From one staged row to the next.
  u32 ring_rows;    // Of the wide kernel.
  u32 group_shift;  // Of the narrow kernels: 2^this slots hold one row's window, or kShared.
  u32 stores_rows;  // Whether rows of the output are packed, and take the pixels as they are.
};

// The windows of all rows share one run of slots. As a shift, it puts every slot in the first
// group.
FOR_HOST constexpr u32 kShared = 31;

// What a letterbox makes of one channel of the source.
struct Channel {
  float mean, scale;
  float padding;  // A finished sum for the output's type.
  u32 destination;
};

struct Target {
  View<4> out;  // Image, row, column and channel.
  View<2> placements;
  Channel channels[4];
  u16 is_letterbox, rounds_between;
  u32 transposed;
};

struct ResampleParams : Target {
  u32 source_count, end_image;
  u64 jobs;
  Source sources[kMostSources];
  Tiling tilings[kMostSources];
};

struct Job {
  u32 which, image, plane, top, left, rows, columns;

  // `Index` is u32 in the kernels that take one job a block.
  template <typename Index>
  DEVICE Job(const ResampleParams& p, Index index) : which(0) {
    while (which + 1 < p.source_count &&
           static_cast<Index>(p.tilings[which + 1].first_job) <= index)
      ++which;
    const Source& source = p.sources[which];
    const Tiling& tiling = p.tilings[which];
    index -= tiling.first_job;
    left = tiling.strips.take_from(index) * tiling.strip;
    top = tiling.bands.take_from(index) * tiling.band;
    plane = tiling.planes.take_from(index);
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

 private:
  const ResampleParams& p_;
  u8* corner_;
  float mean_ = 0.f, scale_ = 1.f;
};

// A warp sets `count` elements of `size` bytes.
template <Alignment kAlignment>
DEVICE void fill_run(u8* first, u32 count, i64 stride, u32 size, u32 bits) {
  if (stride == size && reinterpret_cast<uintptr_t>(first) % sizeof(uint4) == 0) {
    const u32 word = __byte_perm(bits, 0, size == 1 ? 0 : (size == 2 ? 0x1010 : 0x3210));
    const u32 shift = 4 - size / 2, vectors = count >> shift;
#pragma unroll 1
    for (u32 k = lane_id(); k < vectors; k += kLanes) {
      reinterpret_cast<uint4*>(first)[k] = make_uint4(word, word, word, word);
    }
    first += vectors * sizeof(uint4), count -= vectors << shift;
  }
#pragma unroll 1
  for (u32 k = lane_id(); k < count; k += kLanes)
    store_bits<kAlignment>(size, first + k * stride, bits);
}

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
#pragma unroll 1
    for (u32 side = 0; side < 2 * p.out.shape[3]; ++side) {
      const Channel& channel = p.channels[side / 2];
      const u32 left = covered ? source.left : 0, begin = side % 2 ? left + covered : 0;
      u8* first = p.out.address(image, row, 0, channel.destination) + begin * p.out.strides[2];
      fill_run<kAlignment>(first, side % 2 ? width - begin : left, p.out.strides[2],
                           p.out.item_size, encode(p.out.dtype, channel.padding));
    }
  }
}
