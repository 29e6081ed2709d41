// RoIAlign. A block takes one patch of one RoI's bins, for a slice of the channels. It lists each
// bin's taps along each axis, pools into shared memory, and writes that out in the output's order.
// The slice is the slowest block index, so RoIs that overlap find their pixels in the L2 cache.
//
// A bin is summed in groups of 4 x 4 taps, in row-major order: down each of a group's columns, and
// then across as a balanced tree. Both kernels and the CPU keep to that, and give the same bits.
// A pixel whose weight is zero is not read.

#include <type_traits>

#include "boxes/roi_align_bins.cuh"
#include "common/warp.cuh"

struct ForwardParams : Pooling {
  u64 blocks;
  u32 slice_bits;  // A block has 2^slice_bits channels: at least 4, and at most kMostChannels.
};

FOR_HOST constexpr u32 kMostChannels = 64;
// The channels that a thread of `roi_align_by_channels` reads at once.
FOR_HOST constexpr u32 kWidth = 4;
constexpr u32 kListedGroups = 8;
constexpr u32 kPatchBins = kPatchSide * kPatchSide;
// Odd, so that channels fall in different banks.
constexpr u32 kPitch = kPatchBins + 9;
static_assert(kPatchSide * kGroup == kLanes);

struct __align__(16) TapGroup {
  i64 offsets[kGroup];  // In bytes.
  float weights[kGroup];
};

struct PlacedTap {
  i64 offset;
  float weight;
};

__device__ __noinline__ PlacedTap unlisted_tap(const Bin<float>& bin, u32 index, const i32& size,
                                               const i64& stride) {
  const Tap<float> tap = bin.tap(index, size);
  return {tap.pixel * stride, tap.weight};
}

// The taps of a patch's bins along one axis, padded with zero weights to whole groups. Those that
// do not fit are worked out on each use.
struct TapTable {
  // The spare group spreads the bins over the banks.
  TapGroup listed[kPatchSide][kListedGroups + 1];
  Bin<float> bins[kPatchSide];
  u32 groups[kPatchSide], most_groups;  // At least one, so that an empty bin is summed to zero.
  i32 size;
  i64 stride;

  // By one warp, in which each bin has kGroup lanes.
  DEVICE void fill(const Bin<float>& bin, i32 map_size, i64 map_stride) {
    const u32 own = lane_id() / kGroup, member = lane_id() % kGroup;
    const u32 count = max(ceil_div(bin.taps(), kGroup), 1), most = warp_reduce(count, Max());
#pragma unroll 1
    for (u32 group = 0; group < min(most, kListedGroups); ++group) {
      const Tap<float> tap = bin.tap(group * kGroup + member, map_size);
      listed[own][group].offsets[member] = tap.pixel * map_stride;
      listed[own][group].weights[member] = tap.weight;
    }
    if (member == 0) bins[own] = bin, groups[own] = count;
    if (lane_id() == 0) most_groups = most, size = map_size, stride = map_stride;
  }

  DEVICE PlacedTap get(u32 bin, u32 group, u32 member) const {
    const u32 index = group * kGroup + member;
    if (group >= kListedGroups) return unlisted_tap(bins[bin], index, size, stride);
    return {listed[bin][group].offsets[member], listed[bin][group].weights[member]};
  }

  DEVICE TapGroup get(u32 bin, u32 group) const {
    if (group < kListedGroups) return listed[bin][group];
    TapGroup taps;
#pragma unroll
    for (u32 i = 0; i < kGroup; ++i) {
      const PlacedTap tap = get(bin, group, i);
      taps.offsets[i] = tap.offset, taps.weights[i] = tap.weight;
    }
    return taps;
  }
};

// One block's work.
struct Job {
  TapTable down, across;
  Patch patch;
  const u8* source;  // The slice's first plane, if there is any tap.
  i64 destination;   // In bytes from the output's data.
  u32 channels;
  bool is_lost;
  SmallDivisor by_columns, by_bins;
  float pooled[kMostChannels][kPitch];

  // Two warps list the taps, and one more thread finds where the results go.
  DEVICE void prepare(const ForwardParams& p, u64 index) {
    if (threadIdx.x > 2 * kLanes) return;
    const Patch own = Patch::take(p, index);
    const u32 first_channel = index << p.slice_bits, axis = warp_id();
    if (axis == 2) {
      patch = own;
      destination = p.pooled.address(own.roi, first_channel, own.top, own.left) - p.pooled.data;
      channels = min(1u << p.slice_bits, static_cast<u32>(p.pooled.shape[1]) - first_channel);
      by_columns = SmallDivisor::of(own.columns);
      by_bins = SmallDivisor::of(own.rows * own.columns);
      return;
    }
    const Roi<float> roi = p.roi(own.roi);
    const Bin<float> bin = own.bin(p, roi, axis, lane_id() / kGroup);
    const i64 stride = axis ? p.map.strides[3] : p.map.strides[2];
    (axis ? across : down).fill(bin, p.map_size(axis), stride);
    if (threadIdx.x != 0) return;
    const bool has_pixels = roi.is_pooled() && p.map_size(0) > 0 && p.map_size(1) > 0;
    source = has_pixels ? p.map.address(roi.image, first_channel, 0, 0) : p.map.data;
    is_lost = roi.is_lost;
    if (first_channel == 0) p.report(roi);
  }

  DEVICE void fill_with_nan() {
#pragma unroll 1
    for (u32 i = threadIdx.x; i < kMostChannels * kPitch; i += blockDim.x) {
      pooled[i / kPitch][i % kPitch] = NAN;
    }
  }

  // Neighbouring threads write neighbouring elements.
  template <u32 kThreads>
  DEVICE void write(const ForwardParams& p) const {
    const View<4>& out = p.pooled;
    const auto place = [&](u32 channel, u32 bin, const float*& from) {
      const u32 row = by_columns.quotient(bin), column = by_columns.remainder(bin);
      from = &pooled[0][0] + channel * kPitch + row * kPatchSide + column;
      return out.data + destination + channel * out.strides[1] + row * out.strides[2] +
             column * out.strides[3];
    };
    const u32 count = channels;
    const float* from;
    if (has_channels_last(out)) {
      const u32 channel = threadIdx.x & ((1u << p.slice_bits) - 1), step = kThreads >> p.slice_bits;
      if (channel >= count) return;
#pragma unroll 1
      for (u32 bin = threadIdx.x >> p.slice_bits; bin < by_bins.divisor; bin += step) {
        u8* const to = place(channel, bin, from);
        out_of_line<store_real<float>>(to, out.dtype, *from);
      }
      return;
    }
    const u32 first = by_bins.quotient(threadIdx.x), step = by_bins.quotient(kThreads);
    if (first >= step) return;
    u8* to = place(first, by_bins.remainder(threadIdx.x), from);
    with_format(out.dtype, p.aligned, [&](auto format) {
      constexpr u32 kUnrolled = std::is_same_v<decltype(format), Format<float>> ? 4 : 1;
#pragma unroll kUnrolled
      for (u32 channel = first; channel < count; channel += step) {
        format.store(to, format.narrow(*from));
        to += step * out.strides[1], from += step * kPitch;
      }
    });
  }
};

// For any strides, and best when pixels of a row are neighbours. A warp takes a row of bins, with a
// lane for each tap across, so that one load reads along one row of one plane, unless the patch is
// narrow.
struct ByRows {
  static constexpr u32 kThreads = 256;
  static constexpr u32 kAtOnce = 8;

  // Sums each of four values over a bin's four lanes. Lane i of them gets the sum of value i.
  DEVICE static float sum_across(const float* values) {
    const auto trade = [](float even, float odd, u32 bit) {
      const bool is_odd = lane_id() & bit;
      return (is_odd ? odd : even) + __shfl_xor_sync(kAllLanes, is_odd ? even : odd, bit);
    };
    const float low = trade(values[0], values[1], 1), high = trade(values[2], values[3], 1);
    return trade(low, high, 2);
  }

  // One lane's column of a group of taps, on its way through the channels.
  struct Column {
    const u8* pixels[kGroup];
    float across, down[kGroup];
    bool counts[kGroup];
    float* pooled;
    bool starts;  // Whether this is the bin's first group.
    u32 bits[kAtOnce][kGroup];

    // Moves on by kCount channels, of which only the first `channels` exist.
    template <u32 kCount, typename AnyFormat>
    DEVICE void add(AnyFormat format, const View<4>& map, u32 channels = kCount) {
#pragma unroll
      for (u32 k = 0; k < kCount; ++k) {
#pragma unroll
        for (u32 i = 0; i < kGroup; ++i) {
          if (counts[i] && k < channels) bits[k][i] = format.load_read_only(pixels[i]);
          advance(pixels[i], map.strides[1]);
        }
      }
      float terms[kCount];
#pragma unroll
      for (u32 k = 0; k < kCount; ++k) {
        float sum = 0.f;
#pragma unroll
        for (u32 i = 0; i < kGroup; ++i) sum = fmaf(down[i], format.widen(bits[k][i]), sum);
        terms[k] = across * sum;
      }
#pragma unroll
      for (u32 k = 0; k < kCount; k += 4, pooled += 4 * kPitch) {
        *pooled = (starts ? 0.f : *pooled) + sum_across(terms + k);
      }
    }
  };

  DEVICE static void pool(const ForwardParams& p, Job& job) {
    const View<4>& map = p.map;
    // With few columns, a warp takes a band of rows.
    const u32 column_bits = bit_length(job.patch.columns - 1),
              band_rows = kPatchSide >> column_bits;
    const u32 bands = ((job.patch.rows - 1) << column_bits) / kPatchSide + 1;
    // With few bands, teams of warps share out the channels.
    const u32 band_bits = bit_length(bands - 1), warp = uniform_warp_id(), team = warp >> band_bits;
    const u32 band = warp - (team << band_bits), bin = lane_id() / kGroup,
              member = lane_id() % kGroup;
    const u32 row = band * band_rows + (bin >> column_bits),
              column = bin & ((1u << column_bits) - 1);
    const u32 share = max((1u << (p.slice_bits + band_bits)) / kPatchSide, 4);
    const u32 first = team * share, end = min(first + share, job.channels);
    if (band >= bands || first >= end) return;
    const u32 groups_down = band_rows == 1 ? job.down.groups[band] : job.down.most_groups;
    for (u32 top = 0; top < groups_down; ++top) {
      for (u32 left = 0; left < job.across.most_groups; ++left) {
        Column taps = {};
        const PlacedTap across = job.across.get(column, left, member);
        taps.across = across.weight;
        const TapGroup down = job.down.get(row, top);
#pragma unroll
        for (u32 i = 0; i < kGroup; ++i) {
          taps.pixels[i] = job.source + first * map.strides[1] + across.offset + down.offsets[i];
          taps.down[i] = down.weights[i];
          taps.counts[i] = taps.across != 0.f && down.weights[i] != 0.f;
        }
        taps.pooled = &job.pooled[first + member][row * kPatchSide + column];
        taps.starts = top + left == 0;
        with_format(map.dtype, p.aligned, [&](auto format) {
          i32 remaining = end - first;
          // More loads in flight, for the type that moves the most bytes.
          if constexpr (std::is_same_v<decltype(format), Format<float>>) {
#pragma unroll 1
            for (; remaining >= i32{kAtOnce}; remaining -= kAtOnce) taps.add<kAtOnce>(format, map);
          }
#pragma unroll 1
          for (; remaining > 0; remaining -= 4) taps.add<4>(format, map, remaining);
        });
      }
    }
  }
};

// For channels that are neighbours, in aligned fours. A thread takes four channels of one bin.
struct ByChannels {
  static constexpr u32 kThreads = 128;

  DEVICE static void pool(const ForwardParams& p, Job& job) {
    with_format(p.map.dtype, [&](auto format) { pool(format, p.slice_bits, job); });
  }

  template <typename AnyFormat>
  DEVICE static void pool(AnyFormat format, u32 slice_bits, Job& job) {
    using Bits = typename AnyFormat::Bits;
    using Words = std::conditional_t<sizeof(Bits) == 4, uint4, uint2>;
    const u32 channel = threadIdx.x * kWidth & ((1u << slice_bits) - 1);
    if (channel >= job.channels) return;
    const u8* const source = job.source + channel * sizeof(Bits);
    const u32 bins = job.by_bins.divisor, step = kThreads * kWidth >> slice_bits;
    for (u32 bin = threadIdx.x * kWidth >> slice_bits; bin < bins; bin += step) {
      const u32 row = job.by_columns.quotient(bin), column = job.by_columns.remainder(bin);
      const u32 groups_down = job.down.groups[row], groups_across = job.across.groups[column];
      float sums[kWidth] = {};
      for (u32 top = 0; top < groups_down; ++top) {
        for (u32 left = 0; left < groups_across; ++left) {
          const TapGroup down = job.down.get(row, top), across = job.across.get(column, left);
          float terms[kGroup][kWidth];
#pragma unroll
          for (u32 j = 0; j < kGroup; ++j) {
            const u8* line = source + across.offsets[j];
            Words words[kGroup] = {};
#pragma unroll
            for (u32 i = 0; i < kGroup; ++i) {
              if (across.weights[j] == 0.f || down.weights[i] == 0.f) continue;
              words[i] = __ldg(reinterpret_cast<const Words*>(line + down.offsets[i]));
            }
#pragma unroll
            for (u32 k = 0; k < kWidth; ++k) {
              float sum = 0.f;
#pragma unroll
              for (u32 i = 0; i < kGroup; ++i) {
                const auto pixel = bit_cast<Vector<Bits, kWidth>>(words[i]);
                sum = fmaf(down.weights[i], format.widen(pixel.values[k]), sum);
              }
              terms[j][k] = across.weights[j] * sum;
            }
          }
#pragma unroll
          for (u32 k = 0; k < kWidth; ++k) {
            sums[k] += (terms[0][k] + terms[1][k]) + (terms[2][k] + terms[3][k]);
          }
        }
      }
#pragma unroll
      for (u32 k = 0; k < kWidth; ++k) job.pooled[channel + k][row * kPatchSide + column] = sums[k];
    }
  }
};

template <typename Way>
DEVICE void roi_align(const ForwardParams& p) {
  __shared__ Job job;
  for (u64 index = blockIdx.x; index < p.blocks; index += gridDim.x) {
    u64 digits = index;
    if (p.levels.present() && p.is_elsewhere(Patch::take(p, digits).roi)) continue;
    if (index != blockIdx.x) __syncthreads();
    job.prepare(p, index);
    __syncthreads();
    if (job.is_lost) {
      job.fill_with_nan();
    } else {
      Way::pool(p, job);
    }
    __syncthreads();
    job.write<Way::kThreads>(p);
  }
}

INB_KERNEL(roi_align_by_rows, ForwardParams, ByRows::kThreads, 3) { roi_align<ByRows>(p); }
INB_KERNEL(roi_align_by_channels, ForwardParams, ByChannels::kThreads, 6) {
  roi_align<ByChannels>(p);
}
