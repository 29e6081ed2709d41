// Scatter in one launch: sort the points by their coordinates, cut the order into voxels, and
// reduce each voxel's rows. Features are read once. Keys are only as wide as the coordinates need,
// so a lidar scan takes four passes.

#include "common/sort.cuh"
#include "points/segments.cuh"

constexpr u32 kMostColumns = 4;

enum RowAccess : u32 { kAnyRows, kAlignedRows, kVectorRows };

// Laid out as `Params` in src/ops/points/scatter/gpu.rs.
struct ScatterParams {
  View<2> features, coords, reduced, voxel_coords;
  View<1> point_to_voxel, voxel_counts, count;
  GridSpace grid;
  SortSpace sort;
  Segments lists;
  Array<u32> keys;  // The last word of the key at each position.
  Reduce reduce;
  RowAccess access;
};

struct Voxel {
  i64 columns[kMostColumns];

  DEVICE Voxel(const View<2>& coords, u32 point) {
#pragma unroll
    for (u32 c = 0; c < kMostColumns; ++c) {
      columns[c] = c < coords.shape[1] ? coords.get_integer(point, c) : 0;
    }
  }

  DEVICE bool dropped() const { return (columns[0] | columns[1] | columns[2] | columns[3]) < 0; }

  DEVICE bool operator!=(const Voxel& other) const {
    bool differs = false;
#pragma unroll
    for (u32 c = 0; c < kMostColumns; ++c) differs |= columns[c] != other.columns[c];
    return differs;
  }
};

// A key is the columns side by side, first one highest, under one bit that marks a dropped point.
struct KeyLayout {
  u32 widths;  // One byte a column.

  DEVICE u32 width(u32 column) const { return widths >> (8 * column) & 255; }
  DEVICE u32 bits() const { return width(0) + width(1) + width(2) + width(3) + 1; }
  DEVICE bool is_dropped(u32 last_word) const { return last_word >> ((bits() - 1) % 32); }

  DEVICE u32 word(const Voxel& voxel, u32 index) const {
    if (voxel.dropped()) return index == (bits() - 1) / 32 ? 1u << ((bits() - 1) % 32) : 0;
    u32 word = 0;
    i32 shift = -32 * static_cast<i32>(index);
#pragma unroll
    for (i32 c = kMostColumns - 1; c >= 0; --c) {
      const u64 value = voxel.columns[c];
      if (-64 < shift && shift < 32) word |= low_of(shift >= 0 ? value << shift : value >> -shift);
      shift += width(c);
    }
    return word;
  }
};

DEVICE KeyLayout measure_keys(Grid& grid, const View<2>& coords) {
  u32 widths = 0;
  grid.for_each(static_cast<u32>(coords.shape[0]), [&](u32 point) {
    const Voxel voxel(coords, point);
    u32 own = 0;
#pragma unroll
    for (u32 c = 0; c < kMostColumns; ++c) own |= bit_length(voxel.columns[c]) << (8 * c);
    if (!voxel.dropped()) widths = __vmaxu4(widths, own);
  });
  return {grid.reduce(widths, MaxOfEachByte{})};
}

// Fills in the lists and `point_to_voxel`, and returns the number of voxels. Ends with a barrier.
DEVICE u32 group_points(Grid& grid, const ScatterParams& p, SortShared& shared) {
  const u32 points = p.coords.shape[0];
  const Segments& lists = p.lists;
  const KeyLayout layout = measure_keys(grid, p.coords);
  sort(
      grid, p.sort, shared, points, layout.bits(),
      [&](u32 point, u32 index) { return layout.word(Voxel(p.coords, point), index); },
      [&](u32 position, u32 point, u32 key) {
        lists.rows[position] = point;
        p.keys[position] = key;
      });
  grid.sync();

  // Dropped points come last, and form one more list that is not counted.
  const auto starts_list = [&](u32 i) -> u32 {
    if (i == 0 || p.keys[i] != p.keys[i - 1]) return 1;
    if (layout.bits() <= 32 || layout.is_dropped(p.keys[i])) return 0;
    return Voxel(p.coords, lists.rows[i]) != Voxel(p.coords, lists.rows[i - 1]);
  };
  const bool any_dropped = points > 0 && layout.is_dropped(p.keys[points - 1]);
  const u32 found = grid.scan(points, starts_list, [&](u32 i, u32 before, u32 starts) {
    const u32 voxel = before + starts - 1;
    if (starts) lists.starts[voxel] = i;
    lists.segment_at[i] = voxel;
    p.point_to_voxel.set_integer(layout.is_dropped(p.keys[i]) ? -1 : i64{voxel}, lists.rows[i]);
  });
  if (grid.is_first_thread()) lists.starts[found] = points;
  grid.sync();
  return found - any_dropped;
}

INB_KERNEL(scatter, ScatterParams, kBlockThreads, 1) {
  __shared__ SortShared shared;
  Grid grid(p.grid);
  const u32 voxels = group_points(grid, p, shared);
  if (grid.is_first_thread()) p.count.set_integer(voxels, 0);
  grid.for_each(voxels, [&](u32 index) {
    p.voxel_counts.set_integer(p.lists.size(index), index);
    const Voxel voxel(p.coords, p.lists.rows[p.lists.starts[index]]);
#pragma unroll
    for (u32 c = 0; c < kMostColumns; ++c) {
      if (c < p.coords.shape[1]) p.voxel_coords.set_integer(voxel.columns[c], index, c);
    }
  });

  if (p.access == kVectorRows) {
    SegmentReducer<4, kAligned>(p.lists, p.features, p.reduced, p.reduce).run(grid, voxels);
  } else if (p.access == kAlignedRows) {
    SegmentReducer<1, kAligned>(p.lists, p.features, p.reduced, p.reduce).run(grid, voxels);
  } else {
    SegmentReducer<1, kAnyAlignment>(p.lists, p.features, p.reduced, p.reduce).run(grid, voxels);
  }
}
