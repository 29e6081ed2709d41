// What both routes of `group_points` read and write.
#pragma once

#include "common/sort.cuh"
#include "points/segments.cuh"

constexpr u32 kMostColumns = 4;

struct Voxel {
  i64 columns[kMostColumns];

  DEVICE bool dropped() const { return (columns[0] | columns[1] | columns[2] | columns[3]) < 0; }
};

// Laid out as `Params` in src/ops/points/scatter/gpu.rs. Any output but `count` may be left out.
struct GroupParams {
  View<2> coords, voxel_coords;
  View<1> point_to_voxel, voxel_counts, members, offsets, count;
  GridSpace grid;
  Segments lists;
  Array<u32> totals;  // Of voxels, and of points in them.
  SortSpace sort;
  Array<u64> words;   // One for each point.
  Array<uint2> runs;  // For each pair of blocks.
  u32 aligned;        // Whether `coords` is.
  u32 width;          // Of the reduction that follows.
  View<2> features;
  u32 prefetched;         // The bytes of `features`, from its start, to bring into the cache.
  u32 stop, sparse, pad;  // TMP

  DEVICE Voxel voxel_of(u32 point) const {
    Voxel voxel = {};
    const u8* column = coords.address(point, 0);
#pragma unroll
    for (u32 c = 0; c < kMostColumns; ++c, column += coords.strides[1]) {
      if (c >= static_cast<u32>(coords.shape[1])) break;
      voxel.columns[c] = !aligned                ? load_integer(column, coords.item_size)
                         : coords.item_size == 4 ? load_element<i32, kAligned>(column)
                                                 : load_element<i64, kAligned>(column);
    }
    return voxel;
  }

  // Grouping leaves the memory bus idle, and the reduction is bound by it.
  DEVICE void prefetch_features(const Grid& grid) const {
#if __CUDA_ARCH__ >= 900
    constexpr u32 kPiece = 1024;
    if (lane_id() != 0) return;
#pragma unroll 1
    for (u32 piece = grid.warp(); piece < prefetched / kPiece; piece += grid.warps()) {
      const u64 address = __cvta_generic_to_global(features.data + piece * kPiece);
      asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" : : "l"(address), "n"(kPiece));
    }
#endif
  }

  // The point at a position of the sorted order.
  DEVICE void list_point(u32 position, u32 point, u32 voxel) const {
    lists.rows[position] = point;
    if (position % kChunk == 0) lists.segment_at[position] = voxel;
  }

  DEVICE void write_totals(u32 voxels, u32 points) const {
#pragma unroll 1
    for (u32 i = 0; i < count.shape[0]; ++i) count.set(i64{i == 0 ? voxels : points}, i);
    totals[0] = voxels;
    totals[1] = lists.starts[voxels] = points;
  }
};
