// What the phases of hard voxelization share.
#pragma once

#include "common/alarm.cuh"
#include "common/sort.cuh"
#include "points/voxel_grid.cuh"

// A list up to this long is read by one thread, and a longer one by a warp.
constexpr u32 kShortList = 32;

// The points of one cell. It is kept at the index of its head, the point that claimed the cell.
struct alignas(16) Group {
  u32 first, size;
  // Its number and the start of its list, among the groups whose first point is in the same share.
  u32 number, start;
};

struct alignas(8) Ticket {
  u32 head;  // kNone for a rejected point.
  u32 turn;  // Its place in the group's list, which varies from run to run.
};

struct alignas(16) Seat {
  u32 voxel;  // kNone for a point that is rejected or refused.
  u32 start, size;
  u32 rank;  // The earlier points in its cell, if the sort has run.
};

// For a cloud, the groups in earlier clouds, and how many of those became voxels.
struct alignas(8) CloudStart {
  u32 groups, voxels;
};

// Points that are added together, from this rank in a voxel on.
struct alignas(8) Chunk {
  u32 voxel, rank;
};

FOR_HOST enum Tally : u32 { kBlocksAndGroups, kCountingWork, kBadLengths, kTallies };

// Outputs that are allocated once the count is known need two launches.
enum Launch : u32 { kWhole, kCountingOnly, kWritingOnly };

// The widest piece in which a row can be copied.
enum RowPiece : u32 { kElement, kWord, kVector };

struct VoxelizeScratch {
  GridSpace grid;
  SortSpace sort;
  Array<u64> tallies;
  Array<u64> shares;  // For each block, the groups and their points.
  Array<u64> table;   // A cell's tag above its head. The length is a power of two.
  Array<Group> groups;
  Array<Ticket> tickets;
  Array<Seat> seats;
  Array<u32> lists;
  Array<u32> ordered;  // The lists in order, as far as they are kept.
  Array<Span> kept_lists;
  Array<Chunk> later_chunks;
  Array<double> partials;
  Array<u32> cloud_ends;
  Array<u32> firsts_before;  // For each point of a batch, the first points before it in its share.
  Array<CloudStart> cloud_starts;
};

struct VoxelizeParams {
  View<3> voxels;
  View<2> points, coords, means;
  View<1> lengths, point_to_voxel, voxel_counts, count, warnings;
  Alarm bad_lengths;
  VoxelizeScratch scratch;
  VoxelGrid geometry;
  u32 max_points, max_voxels;
  Launch launch;
  u32 known_count;  // For kWritingOnly.
  RowPiece piece;
  bool exact_tags;  // Whether 32 bits number every cell of every cloud.
  bool plain_points;
  bool packed_voxels;
  bool is_padded;  // Whether points may follow the last cloud.

  DEVICE u32 size() const { return points.shape[0]; }
  DEVICE u32 clouds() const { return lengths.shape[0]; }
  DEVICE bool is_batch() const { return lengths.present(); }

  // The number of clouds for a point after the last.
  DEVICE u32 cloud_of(u32 point) const {
    u32 low = 0;
    for (u32 high = clouds(); low < high;) {
      const u32 middle = (low + high) / 2;
      if (scratch.cloud_ends[middle] <= point) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  // `kWide` says that the points are f64. It is a constant of the kernel, so f32 pays nothing.
  template <bool kWide>
  DEVICE Cell cell_of(u32 point) const {
    if (kWide) return geometry.wide.cell_of(points, point);
    float position[3];
    if (plain_points) {
#pragma unroll
      for (u32 axis = 0; axis < 3; ++axis)
        position[axis] = points.get<float, kAligned>(point, axis);
    } else {
#pragma unroll
      for (u32 axis = 0; axis < 3; ++axis) {
        position[axis] = points.get_real<float, kInlineNone>(point, axis);
      }
    }
    return geometry.narrow.cell_of(position);
  }
};
