// The gradient of RoIAlign, as a gather: every element has one writer, and sums in a fixed order.
//
// `roi_align_locate` records the bins of each patch and the pixels that they reach. Then a block
// takes a tile of the map, and visits the patches that reach it in index order. Each row of a
// patch's bins is spread across the tile, and that line is then spread down it. A zero weight
// passes nothing on. Both ways of gathering a tile and the CPU keep to that, and give the same
// bits.

#include "boxes/roi_align_by_channels.cuh"
#include "boxes/roi_align_by_pixels.cuh"

INB_KERNEL(roi_align_locate, BackwardParams, kBlockThreads, 1) {
  const Grid grid(p.scratch.grid);
  grid.for_each(p.scratch.ranges.length, [&](u64 i) { p.scratch.ranges[i] = {kNone, 0}; });
  p.scratch.crowds.clear(grid);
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
    if (i % kPatchThreads < kVotesOfPatch && roi.is_pooled() && high >= 0 && right >= 0) {
      const u32 y = place_of_vote(i, 1, low, high), x = place_of_vote(i, 0, left, right);
      p.scratch.crowds.vote_for(p.tile_at(roi.image, y, x));
    }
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

// The channels that a block takes of one of the most crowded tiles, where there are many.
FOR_HOST constexpr u32 kCrowdChannels = 16;

INB_KERNEL(roi_align_backward_by_channels, BackwardParams, by_channels::kThreads, 4) {
  using by_channels::kSide, by_channels::kThreads;
  using CrowdGather = PixelGather<kSide, kThreads, 2, 2, 2, kAligned>;
  static_assert(CrowdGather::kChannels == kCrowdChannels);
  union Room {
    by_channels::Turned turned[kThreads / kLanes];
    CrowdGather crowd;
  };
  __shared__ Visitor<kSide, kThreads> visitor;
  __shared__ Room room;
  with_own_tile<kSide, kThreads>(p, [&](const Tile<kSide>& tile, bool is_most_crowded) {
    if (is_most_crowded) return room.crowd.run(p, tile, visitor);
    by_channels::run(p, tile, visitor, room.turned);
  });
}

// For few channels, and for any alignment. In a small tile, most threads own no pixel.
FOR_HOST constexpr u32 kUsualSide = 16, kSmallSide = 8;
constexpr u32 kPixelThreads = kUsualSide * kUsualSide;

template <u32 kSide>
DEVICE void gather_by_pixels(const BackwardParams& p) {
  __shared__ Visitor<kSide, kPixelThreads> visitor;
  __shared__ PixelGather<kSide, kPixelThreads, 1, 1, 4, kAnyAlignment> gather;
  with_own_tile<kSide, kPixelThreads>(
      p, [&](const Tile<kSide>& tile, bool) { gather.run(p, tile, visitor); });
}

INB_KERNEL(roi_align_backward_by_pixels, BackwardParams, kPixelThreads, 4) {
  gather_by_pixels<kUsualSide>(p);
}
INB_KERNEL(roi_align_backward_by_pixels_small, BackwardParams, kPixelThreads, 4) {
  gather_by_pixels<kSmallSide>(p);
}
