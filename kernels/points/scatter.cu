// Grouping points by voxel, in one launch: sort them by their coordinates, ties by index, and cut
// the order into lists. Both routes give the same lists, which segment_reduce.cu then reduces.

#define INB_REREAD_THREAD_ID

#include "points/group_by_radix.cuh"
#include "points/group_by_samples.cuh"

union GroupShared {
  BlockSort by_samples;
  SortShared by_radix;
};

INB_KERNEL(group_points, GroupParams, kBlockThreads, 1) {
  __shared__ GroupShared shared;
  Grid grid(p.scratch.grid);
  const bool suits_samples =
      p.aligned && p.coords.shape[0] <= grid.blocks() * SampleGrouper::kMostShare;
  if (!suits_samples || !SampleGrouper(p, shared.by_samples).run(grid)) {
    group_by_radix(grid, p, shared.by_radix);
  }
  p.scratch.lists.clear_arrivals(grid, p.width);
  if (!p.voxel_counts.present() && !p.members.present() && !p.offsets.present()) return;

  grid.sync();
  const u32 voxels = p.scratch.totals[0];
  for_each_rolled(grid, p.scratch.totals[1],
                  [&](u32 i) { p.members.set_integer<kInlineNone>(p.scratch.lists.rows[i], i); });
  for_each_rolled(grid, voxels + 1, [&](u32 voxel) {
    p.offsets.set_integer<kInlineNone>(p.scratch.lists.starts[voxel], voxel);
    if (voxel < voxels) p.voxel_counts.set_integer<kInlineNone>(p.scratch.lists.size(voxel), voxel);
  });
}
