// Finding the patches of bins that reach a tile of the map, and their weights there.
#pragma once

#include "boxes/roi_align_bins.cuh"
#include "common/grid.cuh"

struct __align__(16) Footprint {
  i32 top, bottom, left, right;  // Inclusive.
};

// The RoIs from the first to the last that belong to some images.
struct RoiRange {
  u32 begin, end;
};

struct BackwardScratch {
  GridSpace grid;
  Array<Bin<float>> bins;  // For each patch, kPatchSide down and as many across.
  Array<Footprint> footprints;
  Array<u32> images;
  Array<RoiRange> ranges;
};

struct BackwardParams : Pooling {
  BackwardScratch scratch;
  u64 blocks;

  // There is a range for each RoI, so images share one only if they outnumber the RoIs. One more
  // is for the RoIs of kAnyImage.
  DEVICE RoiRange& range_of(u32 image) const {
    return scratch.ranges[long_quotient(image * (scratch.ranges.length - 1), map.shape[0])];
  }
  DEVICE RoiRange& range_of_any() const { return scratch.ranges[scratch.ranges.length - 1]; }

  DEVICE RoiRange rois_to_scan(u32 image) const {
    if (scratch.ranges.length == 0) return {0, 0};
    const RoiRange own = range_of(image), any = range_of_any();
    return {min(own.begin, any.begin), max(own.end, any.end)};
  }
};

FOR_HOST constexpr u32 kPatchThreads = 2 * kPatchSide;

constexpr u32 kVisitsAtOnce = 16;
constexpr u32 kScannedAtOnce = kLanes * kLanes;

template <u32 kSide>
struct Tile {
  u32 image, slice;
  i32 top, left;

  DEVICE Tile(const View<4>& map, u64 index) {
    left = take_digit(index, ceil_div<u32>(map.shape[3], kSide)) * kSide;
    top = take_digit(index, ceil_div<u32>(map.shape[2], kSide)) * kSide;
    image = take_digit(index, map.shape[0]);
    slice = index;
  }

  DEVICE bool meets(Footprint other) const {
    return (other.top < top + i32{kSide}) & (other.bottom >= top) &
           (other.left < left + i32{kSide}) & (other.right >= left);
  }
};

// A visit is what one patch of bins gives to one tile of the map.
template <u32 kSide>
struct __align__(16) Visit {
  float across[kPatchSide][kSide], down[kPatchSide][kSide];
  // The smallest rectangle of bins outside which none has any weight.
  u32 top, left, rows, columns;
  const u8* gradient;  // Of its first bin, in channel 0.

  // By one warp.
  DEVICE void fill(const BackwardParams& p, const Tile<kSide>& tile, u64 number) {
    constexpr u32 kBinLanes = kLanes / kPatchSide;
    const u32 own = lane_id() / kBinLanes;
    const Bin<float> y = p.scratch.bins[number * kPatchThreads + own];
    const Bin<float> x = p.scratch.bins[number * kPatchThreads + kPatchSide + own];
    const auto weigh = [&](float* weights, const Bin<float>& bin, i32 first, i32 size) {
      bool any = false;
#pragma unroll 2
      for (u32 base = 0; base < kSide; base += kBinLanes) {
        const u32 i = base + lane_id() % kBinLanes;
        any |= (weights[i] = bin.weight(first + i, size)) != 0.f;
      }
      return lanes_where(any);
    };
    const u32 in_rows = weigh(down[own], y, tile.top, p.map_size(0));
    const u32 in_columns = weigh(across[own], x, tile.left, p.map_size(1));
    if (lane_id() != 0) return;
    rows = columns = 0;
    if (in_rows == 0 || in_columns == 0) return;
    top = first_lane(in_rows) / kBinLanes, left = first_lane(in_columns) / kBinLanes;
    rows = ceil_div(bit_length(in_rows), kBinLanes) - top;
    columns = ceil_div(bit_length(in_columns), kBinLanes) - left;
    const Patch patch = Patch::take(p, number);
    gradient = p.pooled.address(patch.roi, 0, patch.top + top, patch.left + left);
  }
};

// Lives in shared memory. All of a block's threads use it together.
template <u32 kSide, u32 kThreads>
struct Visitor {
  static constexpr u32 kWarps = kThreads / kLanes;
  Visit<kSide> visits[kVisitsAtOnce];
  u32 hits[kLanes];

  // Marks which of kScannedAtOnce patches reach the tile.
  DEVICE void scan(const BackwardParams& p, const Tile<kSide>& tile, u32 first, u32 end) {
    bool found[kLanes / kWarps];
#pragma unroll
    for (u32 i = 0; i < kLanes / kWarps; ++i) {
      const u32 number = first + i * kThreads + threadIdx.x;
      found[i] = number < end && is_on_image(p.scratch.images[number], tile.image) &
                                     tile.meets(p.scratch.footprints[number]);
    }
#pragma unroll
    for (u32 i = 0; i < kLanes / kWarps; ++i) {
      const u32 lanes = lanes_where(found[i]);
      if (lane_id() == 0) hits[i * kWarps + warp_id()] = lanes;
    }
  }

  // Calls use(count) each time that `visits` holds the next patches that reach the tile.
  template <typename Use>
  DEVICE void for_each_batch(const BackwardParams& p, const Tile<kSide>& tile, Use use) {
    const RoiRange range = p.rois_to_scan(tile.image);
    const u32 per_roi = p.patches.along[0] * p.patches.along[1], end = range.end * per_roi;
    for (u32 first = min(range.begin, range.end) * per_roi; first < end; first += kScannedAtOnce) {
      __syncthreads();
      scan(p, tile, first, end);
      __syncthreads();
      const u32 through = warp_inclusive_sum<u32>(__popc(hits[lane_id()]));
      const u32 total = from_lane(through, kLanes - 1);
      for (u32 done = 0; done < total; done += kVisitsAtOnce) {
        const u32 count = min(total - done, kVisitsAtOnce);
        if (done != 0) __syncthreads();
        for (u32 i = uniform_warp_id(); i < count; i += kWarps) {
          const u32 word = first_lane(lanes_where(through > done + i));
          const i32 from_here = from_lane(through, word) - (done + i);
          const u32 bit = __popc(lanes_where(__popc(hits[word] >> lane_id()) >= from_here)) - 1;
          visits[i].fill(p, tile, first + word * kLanes + bit);
        }
        __syncthreads();
        use(count);
      }
    }
  }
};
