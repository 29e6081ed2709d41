// Turns the list of each sample into the samples of each list. sampling/sample_lists.cuh has both.

#include "common/sort.cuh"
#include "sampling/sample_lists.cuh"

struct SortSamplesParams {
  SampleLists lists;
  GridSpace grid;
  SortSpace sort;
};

INB_KERNEL(sort_samples, SortSamplesParams, kBlockThreads, 1) {
  __shared__ SortShared shared;
  const Grid grid(p.grid);
  const SampleLists& lists = p.lists;
  const u32 samples = lists.sorted.length;
  grid.for_each(lists.spans.length, [&](u64 list) { lists.spans[list] = {}; });
  // The lists of one plane differ in their low bits, and the sort keeps the planes apart, since it
  // is stable. That saves a pass.
  sort(
      grid, p.sort, shared, samples, bit_length(lists.plane_lists - 1),
      [&](u32 sample, u32) { return lists.list_of[sample]; },
      [&](u32 position, u32 sample, u32 list) {
        lists.sorted[position] = make_uint2(sample, list);
      });
  grid.sync();
  grid.for_each(samples, [&](u32 position) {
    const u32 list = lists.sorted[position].y;
    const u32 before = position == 0 ? kNone : lists.sorted[position - 1].y;
    if (position == samples - 1) lists.spans[list].y = samples;
    if (list == before) return;
    lists.spans[list].x = position;
    if (before != kNone) lists.spans[before].y = position;
  });
}
