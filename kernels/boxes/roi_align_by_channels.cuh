// A tile of RoIAlign's gradient, with a thread for each channel, which has the whole tile in its
// registers. Its time follows the bins that reach the tile, so it suits all but the most crowded.
#pragma once

#include "boxes/roi_align_visits.cuh"

namespace by_channels {

FOR_HOST constexpr u32 kThreads = 128, kSide = 8;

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

struct __align__(16) Weights {
  float of[kSide];
};

// Adds `count` fetched bins. Lane i has where the weights of bin i are, in bytes from `tables`:
// those across in the low half, and those down only if the bin ends its row. A zero weight has to
// be stepped around only if it might meet a value that is not finite.
template <bool kFinite>
DEVICE void spread(const u8* tables, u32 places, const float* gradients, u32 count,
                   float (&line)[kSide], float (&sums)[kSide][kSide]) {
  struct Step {
    Weights across;
    float gradient;
    u32 down;
  };
  const auto weights_at = [&](u32 place) {
    return *reinterpret_cast<const Weights*>(tables + place);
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
    const Weights down = weights_at(step.down);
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
    const u32 row = visit.top + bin / visit.columns, column = visit.left + bin % visit.columns;
    const bool ends_row = column + 1 == visit.left + visit.columns;
    const u32 places =
        offset_of(visit.across[column]) | (ends_row ? offset_of(visit.down[row]) << 16 : 0);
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
template <typename AnyFormat>
DEVICE void write_band(AnyFormat format, const View<4>& map, u32 image, u32 first_channel, i32 top,
                       i32 left, u32 channels, const Turned& turned) {
  const u32 rows = min(max(static_cast<i32>(map.shape[2]) - top, 0), kBandRows);
  const u32 columns = min(static_cast<i32>(map.shape[3]) - left, kSide);
  if (!has_channels_last(map)) {
    const u32 y = lane_id() / kSide, x = lane_id() % kSide;
    if (y >= rows || x >= columns) return;
    u8* address = map.address(image, first_channel, top + y, left + x);
    const auto write = [&](u32 channel) {
      format.store(address, format.narrow(turned[channel][lane_id()]));
      address += map.strides[1];
      ptx::hide(address);
      __builtin_assume(__isGlobal(address));
    };
    if (channels == kLanes) {
#pragma unroll 16
      for (u32 channel = 0; channel < kLanes; ++channel) write(channel);
    } else {
#pragma unroll 1
      for (u32 channel = 0; channel < channels; ++channel) write(channel);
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

DEVICE void write_tile(const View<4>& map, const Tile<kSide>& tile, u32 first_channel, u32 channels,
                       const float (&sums)[kSide][kSide], Turned& turned) {
  static_assert(kSide == 2 * kBandRows);
#pragma unroll 1
  for (u32 band = 0; band < kSide; band += kBandRows) {
    __syncwarp();
    const auto turn = [&](u32 first_row) {
#pragma unroll
      for (u32 i = 0; i < kBandRows * kSide; ++i) {
        turned[lane_id()][i] = unsigned_zero(sums[first_row + i / kSide][i % kSide]);
      }
    };
    // Without the barrier between them, the compiler would merge these two, and select each sum.
    if (band == 0) turn(0);
    __syncwarp();
    if (band != 0) turn(kBandRows);
    __syncwarp();
    with_format(map.dtype, [&](auto format) {
      write_band(format, map, tile.image, first_channel, tile.top + band, tile.left, channels,
                 turned);
    });
  }
}

DEVICE void run(const BackwardParams& p, const Tile<kSide>& tile, Visitor<kSide, kThreads>& visitor,
                Turned (&turned)[kThreads / kLanes]) {
  const u32 warp = uniform_warp_id(), first = tile.slice * kThreads + warp * kLanes;
  const u32 channels = min(max(static_cast<i32>(p.map.shape[1] - first), 0), kLanes);
  float sums[kSide][kSide] = {};
  visitor.for_each_batch(p, tile, [&](u32 count) {
    if (channels != 0) gather(p.pooled, visitor.visits, count, first, channels, turned[warp], sums);
  });
  if (channels != 0) write_tile(p.map, tile, first, channels, sums, turned[warp]);
}

}  // namespace by_channels
