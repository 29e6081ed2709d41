// Turns the list of each sample into the samples of each list. sampling/sample_lists.cuh has both.

#include "common/sort_segments.cuh"
#include "sampling/sample_lists.cuh"

// Smaller planes would leave most of a tile empty.
FOR_HOST constexpr u32 kLeastTiledPlane = 4096;
static_assert(2 * kLeastTiledPlane == kTileItems);

struct SortSamplesParams {
  SampleLists lists;
  GridSpace grid;
  SortSpace sort;
  Array<u32> tile_counts;
};

DEVICE void find_spans(const Grid& grid, const SampleLists& lists) {
  constexpr u32 kAtOnce = 4;
  const u32 samples = lists.sorted.length, step = ceil_div(samples, kAtOnce);
  grid.for_each(step, [&](u32 first) {
    u32 own[kAtOnce], before[kAtOnce];
#pragma unroll
    for (u32 k = 0; k < kAtOnce; ++k) {
      const u32 position = min(first + k * step, samples - 1);
      own[k] = lists.sorted[position].y;
      before[k] = position == 0 ? kNone : lists.sorted[position - 1].y;
    }
#pragma unroll
    for (u32 k = 0; k < kAtOnce; ++k) {
      const u32 position = first + k * step;
      if (position == samples - 1) lists.spans[own[k]].y = samples;
      if (position >= samples || own[k] == before[k]) continue;
      lists.spans[own[k]].x = position;
      if (before[k] != kNone) lists.spans[before[k]].y = position;
    }
  });
}

INB_KERNEL(sort_samples, SortSamplesParams, kBlockThreads, 1) {
  __shared__ SortShared shared;
  Grid grid(p.grid);
  const SampleLists& lists = p.lists;
  const u32 samples = lists.sorted.length;
  grid.for_each(lists.spans.length, [&](u64 list) { lists.spans[list] = {}; });
  if (samples == 0) return;
  // The lists of one plane differ in their low bits, and both sorts keep the planes apart, since
  // they are stable. That saves a pass.
  const u32 bits = bit_length(lists.plane_lists - 1);
  const u32 planes = lists.spans.length / lists.plane_lists, of_plane = samples / planes;
  const auto key = [&](u32 sample, u32 = 0) { return lists.list_of[sample]; };
  const auto emit = [&](u32 position, u32 sample, u32 list) {
    lists.sorted[position] = make_uint2(sample, list);
  };
  if (of_plane >= kLeastTiledPlane && samples >= grid.blocks() * kLeastTiledPlane) {
    SegmentSort(p.tile_counts, shared, planes, of_plane).run(grid, p.sort, bits, key, emit);
  } else {
    sort(grid, p.sort, shared, samples, bits, key, emit);
  }
  grid.sync();
  find_spans(grid, lists);
}
