// A tile of RoIAlign's gradient, with a thread for some channels of each pixel.
//
// The block takes a few visits at a time. Its threads fetch their bins, then work out their lines,
// and then add those to their pixels. Only the last step follows the order of the patches.
#pragma once

#include "boxes/roi_align_visits.cuh"

// Channels are moved in groups of this many.
FOR_HOST constexpr u32 kChannelGroup = 4;

// Lives in shared memory. All of a block's threads use it together. They form `kTeams` teams, each
// of which takes `kGroups` groups of channels.
template <u32 kSide, u32 kThreads, u32 kTeams, u32 kGroups, u32 kAtOnce, Alignment kAlignment>
class PixelGather {
 public:
  static constexpr u32 kChannels = kTeams * kGroups * kChannelGroup;

  DEVICE void run(const BackwardParams& p, const Tile<kSide>& tile,
                  Visitor<kSide, kThreads>& visitor) {
    const u32 first = (tile.slice * kTeams + team()) * kOwnChannels;
    const i32 channels = p.map.shape[1] - first;
    Group sums[kGroups] = {};
    visitor.for_each_batch(p, tile, [&](u32 count) {
      // The bins of the next visits are on their way while these are added.
      Fetched fetched = {};
      fetch(p, visitor.visits, count, first, channels, fetched);
#pragma unroll 1
      for (u32 done = 0; done < count; done += kAtOnce) {
        const Visit<kSide>* const visits = visitor.visits + done;
        const i32 left = count - done;
        keep(p, fetched);
        __syncthreads();
        fetch(p, visits + kAtOnce, left - i32{kAtOnce}, first, channels, fetched);
        spread_across(visits, left);
        __syncthreads();
        if (member() < kSide * kSide) spread_down(visits, left, sums);
      }
    });
    const i32 y = tile.top + member() / kSide, x = tile.left + member() % kSide;
    if (member() >= kSide * kSide || y >= p.map_size(0) || x >= p.map_size(1)) return;
    if (channels <= 0) return;
    u8* const address = p.map.address(tile.image, first, y, x);
    with_format(p.map.dtype, is_aligned(p), [&](auto format) {
#pragma unroll
      for (i32 k = 0; k < i32{kOwnChannels}; ++k) {
        const float sum = unsigned_zero(sums[k / kChannelGroup].values[k % kChannelGroup]);
        if (k < channels) format.store(address + k * p.map.strides[1], format.narrow(sum));
      }
    });
  }

 private:
  static constexpr u32 kMembers = kThreads / kTeams, kOwnChannels = kGroups * kChannelGroup;
  static constexpr u32 kBins = kPatchSide * kPatchSide, kLineValues = kPatchSide * kSide;
  static constexpr u32 kOwnBins = kAtOnce * kBins / kMembers;
  static_assert(kSide * kSide <= kMembers && kOwnBins * kMembers == kAtOnce * kBins);

  using Group = Vector<float, kChannelGroup>;
  using Fetched = u32[kOwnBins][kOwnChannels];

  DEVICE static bool is_aligned(const Pooling& p) { return kAlignment == kAligned || p.aligned; }
  DEVICE static u32 team() { return threadIdx.x / kMembers % kTeams; }
  DEVICE static u32 member() { return threadIdx.x % kMembers; }

  DEVICE static void add_weighted(Group& sums, float weight, const Group group) {
#pragma unroll
    for (u32 k = 0; k < kChannelGroup; ++k) {
      if (weight != 0.f) sums.values[k] = fmaf(weight, group.values[k], sums.values[k]);
    }
  }

  // Bins outside a visit's rectangle have no weight, and are not read.
  DEVICE static void fetch(const BackwardParams& p, const Visit<kSide>* visits, i32 count,
                           u32 first, i32 channels, Fetched& fetched) {
    const View<4>& pooled = p.pooled;
    const u32 row = member() % kBins / kPatchSide, column = member() % kPatchSide;
    const i64 offset =
        first * pooled.strides[1] + row * pooled.strides[2] + column * pooled.strides[3];
    with_format(pooled.dtype, is_aligned(p), [&](auto format) {
#pragma unroll
      for (u32 i = 0; i < kOwnBins; ++i) {
        const i32 number = (i * kMembers + member()) / kBins;
        if (number >= count || !visits[number].has(row, column)) continue;
        const u8* address = visits[number].gradient + offset;
#pragma unroll
        for (i32 k = 0; k < i32{kOwnChannels}; ++k, advance(address, pooled.strides[1])) {
          if (k < channels) fetched[i][k] = format.load_read_only(address);
        }
      }
    });
  }

  DEVICE void keep(const BackwardParams& p, const Fetched& fetched) {
    with_format(p.pooled.dtype, is_aligned(p), [&](auto format) {
#pragma unroll
      for (u32 i = 0; i < kOwnBins * kGroups; ++i) {
        const u32 bin = i / kGroups * kMembers + member();
        Group group;
#pragma unroll
        for (u32 k = 0; k < kChannelGroup; ++k) {
          group.values[k] = format.widen(fetched[i / kGroups][i % kGroups * kChannelGroup + k]);
        }
        gradients_[team()][i % kGroups][bin] = group;
      }
    });
  }

  // A line is one row of a visit's bins, spread across the tile. A thread takes one of its pixels.
  DEVICE void spread_across(const Visit<kSide>* visits, u32 count) {
#pragma unroll
    for (u32 i = 0; i < kAtOnce * kLineValues / kMembers; ++i) {
      const u32 value = i * kMembers + member(), number = value / kLineValues, line = value / kSide;
      if (number >= count || line % kPatchSide - visits[number].top >= visits[number].rows)
        continue;
      Group sums[kGroups] = {};
#pragma unroll
      for (u32 j = 0; j < kPatchSide * kGroups; ++j) {
        const u32 column = j / kGroups, group = j % kGroups;
        add_weighted(sums[group], visits[number].across[column][value % kSide],
                     gradients_[team()][group][line * kPatchSide + column]);
      }
#pragma unroll
      for (u32 group = 0; group < kGroups; ++group) lines_[team()][group][value] = sums[group];
    }
  }

  // Lines outside a visit's rectangle are unset, and have no weight.
  DEVICE void spread_down(const Visit<kSide>* visits, u32 count, Group (&sums)[kGroups]) const {
#pragma unroll
    for (u32 number = 0; number < kAtOnce; ++number) {
      if (number >= count || visits[number].rows == 0) continue;
#pragma unroll
      for (u32 j = 0; j < kPatchSide * kGroups; ++j) {
        const u32 row = j / kGroups, group = j % kGroups;
        add_weighted(sums[group], visits[number].down[row][member() / kSide],
                     lines_[team()][group][number * kLineValues + row * kSide + member() % kSide]);
      }
    }
  }

  Group gradients_[kTeams][kGroups][kAtOnce * kBins];
  Group lines_[kTeams][kGroups][kAtOnce * kLineValues];
};
