// Finding the patches of bins that reach a tile of the map, and their weights there.
#pragma once

#include "boxes/roi_align_bins.cuh"
#include "common/crowds.cuh"
#include "common/divisor.cuh"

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
  Crowds crowds;
};

// `take_digit`, which is quick for the usual sizes.
DEVICE u32 take_digit(u64& index, const Divisor& count) {
  if (index > INT32_MAX) return take_digit(index, count.value);
  u32 rest = index;
  const u32 digit = count.take_from(rest);
  index = rest;
  return digit;
}

struct BackwardParams : Pooling {
  BackwardScratch scratch;
  u64 first_block;  // There may be more than fit in one launch.
  u32 side;         // Of a tile.
  Divisor images;
  Divisor tiles[2], patches_along[2];  // Down, and across.
  // The blocks that share the channels of one of the most crowded tiles, and of any other.
  Divisor crowd_slices, slices;

  DEVICE u64 tile_at(u32 image, u32 y, u32 x) const {
    return (u64{image} * tiles[0].value + y / side) * tiles[1].value + x / side;
  }

  // There is a range for each RoI, so images share one only if they outnumber the RoIs. One more
  // is for the RoIs of kAnyImage.
  DEVICE RoiRange& range_of(u32 image) const {
    u64 index = image * (scratch.ranges.length - 1);
    take_digit(index, images);
    return scratch.ranges[index];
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

  DEVICE Tile(const BackwardParams& p, u64 index, u32 slice) : slice(slice) {
    left = take_digit(index, p.tiles[1]) * kSide;
    top = take_digit(index, p.tiles[0]) * kSide;
    image = index;
  }

  DEVICE bool meets(Footprint other) const {
    return (other.top < top + i32{kSide}) & (other.bottom >= top) &
           (other.left < left + i32{kSide}) & (other.right >= left);
  }
};

// Calls use(tile, whether it is among the most crowded), unless this block has nothing to do.
template <u32 kSide, u32 kThreads, typename Use>
DEVICE void with_own_tile(const BackwardParams& p, Use use) {
  const u32 first_turns = p.scratch.crowds.tiers[0].end;
  const u64 index = p.first_block + blockIdx.x;
  const u64 crowd_blocks = u64{first_turns} * p.crowd_slices.value;
  const bool is_first = index < crowd_blocks;
  u64 turn = is_first ? index : index - crowd_blocks;
  const u32 slice = take_digit(turn, is_first ? p.crowd_slices : p.slices);
  const u64 tile = p.scratch.crowds.tile_in_turn<kThreads>(is_first ? turn : first_turns + turn);
  if (tile != Crowds::kNoTile) use(Tile<kSide>(p, tile, slice), is_first);
}

// The sign of a zero sum depends on where tiles end, so it is dropped.
DEVICE float unsigned_zero(float sum) { return sum + 0.f; }

// A visit is what one patch of bins gives to one tile of the map.
template <u32 kSide>
struct __align__(16) Visit {
  float across[kPatchSide][kSide], down[kPatchSide][kSide];
  // The smallest rectangle of bins outside which none has any weight.
  u32 top, left, rows, columns;
  const u8* gradient;  // Of the patch's first bin, in channel 0.

  DEVICE bool has(u32 row, u32 column) const {
    return (row - top < rows) & (column - left < columns);
  }

  // By one warp.
  DEVICE void fill(const BackwardParams& p, const Tile<kSide>& tile, u32 number) {
    constexpr u32 kBinLanes = kLanes / kPatchSide;
    const u32 own = lane_id() / kBinLanes;
    const Bin<float> y = p.scratch.bins[u64{number} * kPatchThreads + own];
    const Bin<float> x = p.scratch.bins[u64{number} * kPatchThreads + kPatchSide + own];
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
    top = left = rows = columns = 0;
    if (in_rows == 0 || in_columns == 0) return;
    top = first_lane(in_rows) / kBinLanes, left = first_lane(in_columns) / kBinLanes;
    rows = ceil_div(bit_length(in_rows), kBinLanes) - top;
    columns = ceil_div(bit_length(in_columns), kBinLanes) - left;
    const u32 first_column = p.patches_along[1].take_from(number) * p.patches.shape[1];
    const u32 first_row = p.patches_along[0].take_from(number) * p.patches.shape[0];
    gradient = p.pooled.address(number, 0, first_row, first_column);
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
    constexpr u32 kAtOnce = 4;
    static_assert(kLanes % (kAtOnce * kWarps) == 0);
    if (threadIdx.x < kLanes && first + threadIdx.x * kLanes >= end) hits[threadIdx.x] = 0;
#pragma unroll 1
    for (u32 word = warp_id(); word < kLanes && first + word * kLanes < end;
         word += kAtOnce * kWarps) {
      u32 images[kAtOnce];
      Footprint footprints[kAtOnce];
#pragma unroll
      for (u32 i = 0; i < kAtOnce; ++i) {
        const u32 number = min(first + (word + i * kWarps) * kLanes + lane_id(), end - 1);
        images[i] = p.scratch.images[number], footprints[i] = p.scratch.footprints[number];
      }
#pragma unroll
      for (u32 i = 0; i < kAtOnce; ++i) {
        const bool exists = first + (word + i * kWarps) * kLanes + lane_id() < end;
        const u32 lanes =
            lanes_where(exists & is_on_image(images[i], tile.image) & tile.meets(footprints[i]));
        if (lane_id() == 0 && exists) hits[word + i * kWarps] = lanes;
      }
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
