// Builds the tree of points/point_tree.cuh.

#define INB_REREAD_THREAD_ID

#include "points/curve.cuh"
#include "points/point_tree.cuh"

// A search of so few points reads one node above the leaves in any order.
constexpr u32 kMostUnsorted = kLanes * kLanes;

struct TreeBuilding {
  PointTree tree;
  GridSpace grid;
  SortSpace sort;
  Array<u64> curve;
};

INB_KERNEL(build_point_tree, TreeBuilding, kBlockThreads, 1) {
  __shared__ SortShared shared;
  Grid grid(p.grid);
  const Cuts& cuts = p.tree.cuts;
  cuts.find_starts(grid);
  p.tree.result_cuts.find_starts(grid);
  if (cuts.lengths.present()) grid.sync();
  const u32 count = p.tree.points.length;
  if (count == 0 || !cuts.are_sound()) return;
  const Curve curve(p.curve);
  const auto place = [&](u32 i) { return point_at(p.tree.given, i / cuts.rows, i % cuts.rows); };
  const bool sorts = cuts.rows > kMostUnsorted;
  if (sorts) {
    grid.for_each(count, [&](u32 i) {
      curve.item(i) = i,
      curve.group(i) = i / cuts.rows * cuts.clouds() + cuts.cloud_of(i % cuts.rows);
    });
    curve.order_groups(grid, p.sort, shared, count, count / cuts.rows * cuts.clouds(), place);
  }
  p.tree.bounds.build(grid, count, [&](u32 position) {
    return PointBounds::of(p.tree.points[position] =
                               place(sorts ? curve.sorted_item(position) : position));
  });
}
