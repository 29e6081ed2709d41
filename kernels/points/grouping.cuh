// What both routes of `group_points` read and write.
#pragma once

#include "common/sort.cuh"
#include "points/segments.cuh"

FOR_HOST constexpr u32 kMostColumns = 4;

struct Voxel {
  i64 columns[kMostColumns];

  DEVICE bool dropped() const { return (columns[0] | columns[1] | columns[2] | columns[3]) < 0; }
};

// Each list is the points of a voxel.
struct GroupScratch : ListSpace {
  SortSpace sort;
  Array<u64> words;   // One for each point.
  Array<uint2> runs;  // For each pair of blocks.
};

// Any output but `count` may be left out.
struct GroupParams {
  View<2> coords, voxel_coords;
  View<1> point_to_voxel, voxel_counts, members, offsets, count;
  GroupScratch scratch;
  u32 aligned;  // Whether the elements of `coords` are aligned to their size.
  u32 width;    // The channels that a thread takes in the reduction that follows.

  DEVICE Voxel voxel_of(u32 point) const {
    Voxel voxel = {};
    const u8* column = coords.address(point, 0);
#pragma unroll
    for (u32 c = 0; c < kMostColumns; ++c, column += coords.strides[1]) {
      if (c >= static_cast<u32>(coords.shape[1])) break;
      voxel.columns[c] = !aligned ? out_of_line<load_integer<>>(column, coords.item_size)
                                  : load_integer<kAligned>(column, coords.item_size);
    }
    return voxel;
  }

  // The point at a position of the sorted order.
  DEVICE void list_point(u32 position, u32 point, u32 voxel) const {
    scratch.lists.rows[position] = point;
    if (position % kChunk == 0) scratch.lists.segment_at[position] = voxel;
  }

  DEVICE void write_totals(u32 voxels, u32 points) const {
#pragma unroll 1
    for (u32 i = 0; i < count.shape[0]; ++i) count.set(i64{i == 0 ? voxels : points}, i);
    scratch.totals[0] = voxels;
    scratch.totals[1] = scratch.lists.starts[voxels] = points;
  }
};
