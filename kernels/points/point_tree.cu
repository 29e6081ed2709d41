// Builds the tree of points/point_tree.cuh.
//
// A *group* of points is sorted by their cells in a grid over its bounds. At first each cloud is a
// group. If a cell is crowded, as beside a far outlier, every cell becomes a group and is sorted
// again. So the tree is as good for clouds of any density, and even ones take one round.

#define INB_REREAD_THREAD_ID

#include "common/sort.cuh"
#include "points/point_tree.cuh"

constexpr u32 kCrowdedCell = 256;
// A search of so few points reads one node above the leaves in any order.
constexpr u32 kMostUnsorted = kLanes * kLanes;
// For each axis, the ordered bits of the greatest coordinate, and the complement of the least's.
FOR_HOST constexpr u32 kExtentWords = 6;

struct TreeBuilding {
  PointTree tree;
  GridSpace grid;
  SortSpace sort;
  Array<TreePoint> unsorted;
  Array<u32> groups, extents;
  Array<u64> cells, sorted_cells;  // Each with its group in the highest bits.
};

DEVICE void find_extents(const TreeBuilding& p, const Grid& grid, u32 count) {
  grid.for_each_in_step(count, [&](u32 i, bool exists) {
    const u32 group = p.groups[min(i, count - 1)];
    PointBounds own = exists ? PointBounds::of(p.unsorted[i]) : PointBounds::nothing();
    if (lanes_where(group != from_lane(group, 0)) == 0) {
      own = own.with_all_lanes();
      if (lane_id() != 0) return;
    }
#pragma unroll
    for (u32 axis = 0; axis < 3; ++axis) {
      atomicMax(&p.extents[u64{group} * kExtentWords + axis], ordered_bits(own.high[axis]));
      atomicMax(&p.extents[u64{group} * kExtentWords + 3 + axis], ~ordered_bits(own.low[axis]));
    }
  });
}

// Puts two zeros after each of ten bits.
DEVICE u32 spread_bits(u32 value) {
  value = (value | value << 16) & 0x030000FF;
  value = (value | value << 8) & 0x0300F00F;
  value = (value | value << 4) & 0x030C30C3;
  return (value | value << 2) & 0x09249249;
}

// Cells are cubes. In f64, no extent overflows or vanishes.
DEVICE u32 cell_in_group(const TreeBuilding& p, const TreePoint& point, u32 group, u32 axis_bits) {
  if (!is_finite(point)) return 0;
  double offsets[3] = {point.x, point.y, point.z}, longest = 0;
#pragma unroll
  for (u32 axis = 0; axis < 3; ++axis) {
    const u64 word = u64{group} * kExtentWords + axis;
    const double low = from_ordered_bits(~p.extents[word + 3]);
    offsets[axis] -= low;
    longest = fmax(longest, from_ordered_bits(p.extents[word]) - low);
  }
  const double scale = longest == 0 ? 0 : ((1 << axis_bits) - 0.5) / longest;
  const auto along = [&](u32 axis) { return spread_bits(offsets[axis] * scale) << axis; };
  return along(0) | along(1) | along(2);
}

// Ends with a barrier.
DEVICE void sort_groups(const TreeBuilding& p, const Grid& grid, u32 count, u32 groups) {
  __shared__ SortShared shared;
  grid.for_each(u64{groups} * kExtentWords, [&](u64 word) { p.extents[word] = 0; });
  grid.sync();
  find_extents(p, grid, count);
  grid.sync();
  // Keys of one word sort faster.
  const u32 group_bits = bit_length(groups - 1), axis_bits = max((32 - group_bits) / 3, 8u);
  grid.for_each(count, [&](u32 i) {
    const u32 group = p.groups[i];
    p.cells[i] = u64{group} << 3 * axis_bits | cell_in_group(p, p.unsorted[i], group, axis_bits);
  });
  grid.sync();
  sort(
      grid, p.sort, shared, count, group_bits + 3 * axis_bits,
      [&](u32 i, u32 word) { return static_cast<u32>(p.cells[i] >> 32 * word); },
      [&](u32 position, u32 i, u32) {
        p.tree.points[position] = p.unsorted[i], p.sorted_cells[position] = p.cells[i];
      });
  grid.sync();
}

// Only points that differ count, so each round shrinks the crowded cells, and the rounds end.
DEVICE bool has_crowded_cell(const TreeBuilding& p, Grid& grid, u32 count) {
  u32 is_crowded = false;
  grid.for_each(count - kCrowdedCell, [&](u32 i) {
    if (p.sorted_cells[i] != p.sorted_cells[i + kCrowdedCell]) return;
    const TreePoint a = p.tree.points[i], b = p.tree.points[i + kCrowdedCell];
    is_crowded |= is_finite(a) && is_finite(b) && (a.x != b.x || a.y != b.y || a.z != b.z);
  });
  return grid.reduce(is_crowded, Max{});
}

// Returns their number. No barrier follows.
DEVICE u32 make_cells_groups(const TreeBuilding& p, Grid& grid, u32 count) {
  return grid.scan(
      count, [&](u32 i) -> u32 { return i == 0 || p.sorted_cells[i] != p.sorted_cells[i - 1]; },
      [&](u32 i, u32 before, u32 starts) {
        p.groups[i] = before + starts - 1, p.unsorted[i] = p.tree.points[i];
      });
}

DEVICE void bound_nodes(const PointTree& tree, const Grid& grid, u32 count) {
#pragma unroll 1
  for (u32 level = 0; level < kTreeLevels && (level == 0 || count > kLanes); ++level) {
    grid.sync();
    const u32 nodes = ceil_div(count, kLanes);
    grid.for_each_by_warp(nodes, [&](u32 node) {
      const u32 child = node * kLanes + lane_id();
      PointBounds own = PointBounds::nothing();
      if (child < count)
        own = level == 0 ? PointBounds::of(tree.points[child]) : tree.node(level - 1, child);
      own = own.with_all_lanes();
      if (lane_id() == 0) tree.node(level, node) = own;
    });
    count = nodes;
  }
}

INB_KERNEL(build_point_tree, TreeBuilding, kBlockThreads, 1) {
  Grid grid(p.grid);
  const Cuts& cuts = p.tree.cuts;
  cuts.find_starts(grid);
  p.tree.result_cuts.find_starts(grid);
  if (cuts.lengths.present()) grid.sync();
  const u32 count = p.tree.points.length;
  if (count == 0 || !cuts.are_sound()) return;
  const bool sorts = cuts.rows > kMostUnsorted;
  grid.for_each(count, [&](u32 i) {
    const u32 item = i / cuts.rows, row = i % cuts.rows;
    (sorts ? p.unsorted : p.tree.points)[i] = point_at(p.tree.given, item, row);
    if (sorts) p.groups[i] = item * cuts.clouds() + cuts.cloud_of(row);
  });
#pragma unroll 1
  for (u32 groups = count / cuts.rows * cuts.clouds(); sorts;
       groups = make_cells_groups(p, grid, count)) {
    sort_groups(p, grid, count, groups);
    if (!has_crowded_cell(p, grid, count)) break;
  }
  bound_nodes(p.tree, grid, count);
}
