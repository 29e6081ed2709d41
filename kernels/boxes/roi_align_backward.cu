// The gradient of RoIAlign, as a gather: every element has one writer, and sums in a fixed order.
//
// `roi_align_locate` records the bins of each patch and the pixels that they reach. Then a block
// takes a tile of the map, and visits the patches that reach it in index order. Each row of a
// patch's bins is spread across the tile, and that line is then spread down it. A zero weight
// passes nothing on. Both kinds of kernel and the CPU keep to that, and give the same bits.

#include "boxes/roi_align_visits.cuh"
#include "common/grid.cuh"

INB_KERNEL(roi_align_locate, BackwardParams, kBlockThreads, 1) {
  const Grid grid(p.scratch.grid);
  grid.for_each(p.scratch.ranges.length, [&](u64 i) { p.scratch.ranges[i] = {kNone, 0}; });
  grid.sync();

  grid.for_each_in_step(p.scratch.bins.length, [&](u64 i, bool exists) {
    // Spare lanes repeat the last patch, to take part in the shuffles.
    const u64 number = min(i, p.scratch.bins.length - 1) / kPatchThreads;
    u64 digits = number;
    const Patch patch = Patch::take(p, digits);
    const Roi<float> roi = p.roi(patch.roi);
    const Bin<float> bin = patch.bin_of_gradient(p, roi, i / kPatchSide % 2, i % kPatchSide);
    i32 low = bin.high < 0 ? INT32_MAX : bin.low, high = bin.high;
    for (u32 step = 1; step < kPatchSide; step *= 2) {
      low = min(low, __shfl_xor_sync(kAllLanes, low, step));
      high = max(high, __shfl_xor_sync(kAllLanes, high, step));
    }
    const i32 left = __shfl_xor_sync(kAllLanes, low, kPatchSide);
    const i32 right = __shfl_xor_sync(kAllLanes, high, kPatchSide);
    if (!exists) return;
    p.scratch.bins[i] = bin;
    if (i % kPatchThreads != 0) return;
    p.scratch.footprints[number] = {low, high, left, right};
    p.scratch.images[number] = roi.image;
    if (patch.top != 0 || patch.left != 0) return;
    p.report(roi);
    if (roi.image == kNone) return;
    RoiRange& range = roi.image == kAnyImage ? p.range_of_any() : p.range_of(roi.image);
    atomicMin(&range.begin, patch.roi);
    atomicMax(&range.end, patch.roi + 1);
  });
}

// The sign of a zero sum depends on where tiles end, so it is dropped.
DEVICE float unsigned_zero(float sum) { return sum + 0.f; }

// For many channels. A thread takes one, and has the whole tile in its registers.
namespace by_channels {

FOR_HOST constexpr u32 kThreads = 128;
FOR_HOST constexpr u32 kUsualSide = 8, kSmallSide = 4;

// A warp writes rows of this and reads columns, so that its accesses to tensors are consecutive.
using Turned = float[kLanes][kLanes + 1];

// Each lane copies one bin's gradient in every channel. Returns whether no sum of a row of them can
// be infinite or NaN.
template <typename AnyFormat>
DEVICE bool fetch(AnyFormat format, const View<4>& pooled, const u8* address, u32 channels,
                  Turned& turned) {
  float magnitude = 0.f;
  const auto keep = [&](u32 channel, u32 bits) {
    const float gradient = format.widen(bits);
    turned[channel][lane_id()] = gradient;
    magnitude += fabsf(gradient);
  };
  if (channels == kLanes) {
    u32 bits[kLanes];
#pragma unroll
    for (u32 i = 0; i < kLanes; ++i, advance(address, pooled.strides[1])) {
      bits[i] = format.load_read_only(address);
    }
#pragma unroll
    for (u32 i = 0; i < kLanes; ++i) keep(i, bits[i]);
  } else {
#pragma unroll 4
    for (u32 i = 0; i < channels; ++i, advance(address, pooled.strides[1])) {
      keep(i, format.load_read_only(address));
    }
  }
  return lanes_where(magnitude < FLT_MAX / (2 * kPatchSide)) == kAllLanes;
}

template <u32 kSide>
struct __align__(16) Weights {
  float of[kSide];
};

// Adds `count` fetched bins. Lane i has where the weights of bin i are, in bytes from `tables`:
// those across in the low half, and those down only if the bin ends its row. A zero weight has to
// be stepped around only if it might meet a value that is not finite.
template <bool kFinite, u32 kSide>
DEVICE void spread(const u8* tables, u32 places, const float* gradients, u32 count,
                   float (&line)[kSide], float (&sums)[kSide][kSide]) {
  struct Step {
    Weights<kSide> across;
    float gradient;
    u32 down;
  };
  const auto weights_at = [&](u32 place) {
    return *reinterpret_cast<const Weights<kSide>*>(tables + place);
  };
  const auto read = [&](u32 i) -> Step {
    const u32 place = from_lane(places, i);
    return {weights_at(place & 0xFFFF), gradients[i], place >> 16};
  };
  const auto add = [&](const Step& step) {
#pragma unroll
    for (u32 x = 0; x < kSide; ++x) {
      const float weight = step.across.of[x];
      if (kFinite || weight != 0.f) line[x] = fmaf(weight, step.gradient, line[x]);
    }
    if (step.down == 0) return;
    const Weights<kSide> down = weights_at(step.down);
#pragma unroll
    for (u32 y = 0; y < kSide; ++y) {
      if (!kFinite && down.of[y] == 0.f) continue;
#pragma unroll
      for (u32 x = 0; x < kSide; ++x) sums[y][x] = fmaf(down.of[y], line[x], sums[y][x]);
    }
#pragma unroll
    for (u32 x = 0; x < kSide; ++x) line[x] = 0.f;
  };
  if constexpr (kFinite) {
    // Each step is read during the one before. Two of them take turns, so that none is copied.
    Step even = read(0);
#pragma unroll 1
    for (u32 i = 1;; i += 2) {
      const Step odd = read(i);
      add(even);
      if (i == count) return;
      even = read(i + 1);
      add(odd);
      if (i + 1 == count) return;
    }
  } else {
#pragma unroll 1
    for (u32 i = 0; i < count; ++i) add(read(i));
  }
}

// One warp adds the bins of `count` visits, as one list that it takes 32 at a time.
template <u32 kSide>
DEVICE void gather(const View<4>& pooled, const Visit<kSide>* visits, u32 count, u32 first_channel,
                   u32 channels, Turned& turned, float (&sums)[kSide][kSide]) {
  const u8* const base = reinterpret_cast<const u8*>(visits);
  const auto offset_of = [&](const float* row) -> u32 {
    return reinterpret_cast<const u8*>(row) - base;
  };
  const u32 bins = lane_id() < count ? visits[lane_id()].rows * visits[lane_id()].columns : 0;
  const u32 through = warp_inclusive_sum(bins), total = from_lane(through, kLanes - 1);
  float line[kSide] = {};
  bool finite = true;
  for (u32 done = 0; done < total; done += kLanes) {
    const u32 own = min(done + lane_id(), total - 1);
    u32 number = 0;
#pragma unroll
    for (u32 step = kVisitsAtOnce / 2; step > 0; step /= 2) {
      if (from_lane(through, number + step - 1) <= own) number += step;
    }
    const Visit<kSide>& visit = visits[number];
    const u32 bin = own - from_lane(through - bins, number);
    const u32 row = bin / visit.columns, column = bin % visit.columns;
    const u32 places =
        offset_of(visit.across[visit.left + column]) |
        (column + 1 == visit.columns ? offset_of(visit.down[visit.top + row]) << 16 : 0);
    const u8* const gradient = visit.gradient + first_channel * pooled.strides[1] +
                               row * pooled.strides[2] + column * pooled.strides[3];
    __syncwarp();
    with_format(pooled.dtype,
                [&](auto format) { finite &= fetch(format, pooled, gradient, channels, turned); });
    __syncwarp();
    const u32 fetched = min(total - done, kLanes);
    if (finite) {
      spread<true>(base, places, turned[lane_id()], fetched, line, sums);
    } else {
      spread<false>(base, places, turned[lane_id()], fetched, line, sums);
    }
  }
}

constexpr u32 kBandRows = 4;

// Writes kBandRows rows of a tile from `turned`, with neighbouring lanes on neighbouring elements.
template <u32 kSide, typename AnyFormat>
DEVICE void write_band(AnyFormat format, const View<4>& map, u32 image, u32 first_channel, i32 top,
                       i32 left, u32 channels, const Turned& turned) {
  const u32 rows = min(max(static_cast<i32>(map.shape[2]) - top, 0), kBandRows);
  const u32 columns = min(static_cast<i32>(map.shape[3]) - left, kSide);
  if (!has_channels_last(map)) {
    const u32 y = lane_id() / kSide, x = lane_id() % kSide;
    if (y >= rows || x >= columns) return;
    u8* address = map.address(image, first_channel, top + y, left + x);
#pragma unroll 4
    for (u32 channel = 0; channel < channels; ++channel, address += map.strides[1]) {
      format.store(address, format.narrow(turned[channel][lane_id()]));
    }
  } else if (lane_id() < channels) {
#pragma unroll 1
    for (u32 y = 0; y < rows; ++y) {
      u8* address = map.address(image, first_channel + lane_id(), top + y, left);
#pragma unroll 1
      for (u32 x = 0; x < columns; ++x, address += map.strides[3]) {
        format.store(address, format.narrow(turned[lane_id()][y * kSide + x]));
      }
    }
  }
}

template <u32 kSide>
DEVICE void write_tile(const View<4>& map, const Tile<kSide>& tile, u32 first_channel, u32 channels,
                       const float (&sums)[kSide][kSide], Turned& turned) {
  static_assert(kSide == kBandRows || kSide == 2 * kBandRows);
#pragma unroll 1
  for (u32 band = 0; band < kSide; band += kBandRows) {
    __syncwarp();
#pragma unroll
    for (u32 i = 0; i < kBandRows * kSide; ++i) {
      const u32 y = i / kSide, x = i % kSide;
      turned[lane_id()][i] = unsigned_zero(band == 0 ? sums[y][x] : sums[kSide - kBandRows + y][x]);
    }
    __syncwarp();
    with_format(map.dtype, [&](auto format) {
      write_band<kSide>(format, map, tile.image, first_channel, tile.top + band, tile.left,
                        channels, turned);
    });
  }
}

template <u32 kSide>
DEVICE void run(const BackwardParams& p) {
  __shared__ Visitor<kSide, kThreads> visitor;
  __shared__ Turned turned[kThreads / kLanes];
  const u32 warp = uniform_warp_id();
  for (u64 index = blockIdx.x; index < p.blocks; index += gridDim.x) {
    const Tile<kSide> tile(p.map, index);
    const u32 first = tile.slice * kThreads + warp * kLanes;
    const u32 channels = min(max(static_cast<i32>(p.map.shape[1] - first), 0), kLanes);
    float sums[kSide][kSide] = {};
    visitor.for_each_batch(p, tile, [&](u32 count) {
      if (channels == 0) return;
      gather(p.pooled, visitor.visits, count, first, channels, turned[warp], sums);
    });
    if (channels != 0) write_tile(p.map, tile, first, channels, sums, turned[warp]);
  }
}

}  // namespace by_channels

// For few channels, and for any alignment. A thread takes some channels of one pixel.
namespace by_pixels {

FOR_HOST constexpr u32 kUsualSide = 16, kSmallSide = 8;
// In a small tile, most threads own no pixel.
constexpr u32 kThreads = kUsualSide * kUsualSide;
FOR_HOST constexpr u32 kSlice = 4;

struct __align__(16) Values {
  float of[kSlice];
};
// The upstream gradients of a visit's bins. Those outside its rectangle have no weight, and are
// unset.
using Gradients = Values[kPatchSide][kPatchSide];

template <typename AnyFormat, u32 kSide>
DEVICE void fetch(AnyFormat format, const View<4>& pooled, const Visit<kSide>* visits, u32 count,
                  u32 first_channel, u32 channels, Gradients* gradients) {
  constexpr u32 kBins = kPatchSide * kPatchSide;
  const u32 row = threadIdx.x % kBins / kPatchSide, column = threadIdx.x % kPatchSide;
  const i64 offset =
      first_channel * pooled.strides[1] + row * pooled.strides[2] + column * pooled.strides[3];
#pragma unroll 1
  for (u32 i = threadIdx.x / kBins; i < count; i += kThreads / kBins) {
    if (row >= visits[i].rows || column >= visits[i].columns) continue;
    const u8* address = visits[i].gradient + offset;
    u32 bits[kSlice];
#pragma unroll
    for (u32 k = 0; k < kSlice; ++k, advance(address, pooled.strides[1])) {
      bits[k] = k < channels ? format.load_read_only(address) : 0;
    }
    Values& own = gradients[i][visits[i].top + row][visits[i].left + column];
#pragma unroll
    for (u32 k = 0; k < kSlice; ++k) own.of[k] = format.widen(bits[k]);
  }
}

DEVICE void add_weighted(Values& sums, float weight, Values values) {
#pragma unroll
  for (u32 k = 0; k < kSlice; ++k) {
    if (weight != 0.f) sums.of[k] = fmaf(weight, values.of[k], sums.of[k]);
  }
}

// One row of a visit's bins, spread across the tile, at one of its columns.
template <u32 kSide>
DEVICE Values line_at(const Visit<kSide>& visit, const Gradients& gradients, u32 row, u32 x) {
  Values line = {};
#pragma unroll
  for (u32 column = 0; column < kPatchSide; ++column)
    add_weighted(line, visit.across[column][x], gradients[row][column]);
  return line;
}

// By the whole block. A round takes as many visits as give each thread one value of a line.
template <u32 kSide>
DEVICE void gather(const Visit<kSide>* visits, const Gradients* gradients, u32 count,
                   Values (&lines)[2][kThreads], Values& sums) {
  constexpr u32 kVisitThreads = kPatchSide * kSide, kOfRound = kThreads / kVisitThreads;
  const u32 x = threadIdx.x % kSide, y = threadIdx.x / kSide;
#pragma unroll 1
  for (u32 first = 0; first < count; first += kOfRound) {
    // Rounds take turns with two sets of lines, so that one barrier is enough.
    Values* const of_round = lines[first / kOfRound % 2];
    const u32 own = first + y / kPatchSide, own_row = y % kPatchSide;
    if (own < count && own_row - visits[own].top < visits[own].rows)
      of_round[threadIdx.x] = line_at(visits[own], gradients[own], own_row, x);
    __syncthreads();
#pragma unroll 1
    for (u32 i = first; i < min(first + kOfRound, count) && y < kSide; ++i) {
      if (visits[i].rows == 0) continue;
      const Values* const column = of_round + (i - first) * kVisitThreads + x;
#pragma unroll
      for (u32 row = 0; row < kPatchSide; ++row)
        add_weighted(sums, visits[i].down[row][y], column[row * kSide]);
    }
  }
}

template <u32 kSide>
DEVICE void run(const BackwardParams& p) {
  __shared__ Visitor<kSide, kThreads> visitor;
  __shared__ Gradients gradients[kVisitsAtOnce];
  __shared__ Values lines[2][kThreads];
  for (u64 index = blockIdx.x; index < p.blocks; index += gridDim.x) {
    const Tile<kSide> tile(p.map, index);
    const u32 first = tile.slice * kSlice, channels = min(p.map.shape[1] - first, i64{kSlice});
    Values sums = {};
    visitor.for_each_batch(p, tile, [&](u32 count) {
      with_format(p.pooled.dtype, p.aligned, [&](auto format) {
        fetch(format, p.pooled, visitor.visits, count, first, channels, gradients);
      });
      __syncthreads();
      gather(visitor.visits, gradients, count, lines, sums);
    });
    const i32 y = tile.top + threadIdx.x / kSide, x = tile.left + threadIdx.x % kSide;
    if (threadIdx.x >= kSide * kSide || y >= p.map_size(0) || x >= p.map_size(1)) continue;
    u8* const address = p.map.address(tile.image, first, y, x);
#pragma unroll
    for (u32 k = 0; k < kSlice; ++k) {
      if (k >= channels) break;
      out_of_line<store_real<float>>(address + k * p.map.strides[1], p.map.dtype,
                                     unsigned_zero(sums.of[k]));
    }
  }
}

}  // namespace by_pixels

INB_KERNEL(roi_align_backward_by_channels, BackwardParams, by_channels::kThreads, 4) {
  by_channels::run<by_channels::kUsualSide>(p);
}
INB_KERNEL(roi_align_backward_by_channels_small, BackwardParams, by_channels::kThreads, 4) {
  by_channels::run<by_channels::kSmallSide>(p);
}
INB_KERNEL(roi_align_backward_by_pixels, BackwardParams, by_pixels::kThreads, 4) {
  by_pixels::run<by_pixels::kUsualSide>(p);
}
INB_KERNEL(roi_align_backward_by_pixels_small, BackwardParams, by_pixels::kThreads, 4) {
  by_pixels::run<by_pixels::kSmallSide>(p);
}
