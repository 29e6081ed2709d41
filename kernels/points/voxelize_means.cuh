// The mean of each voxel's points. Sums follow a fixed tree, so that a long list spreads over the
// grid: kParts points in order, then kParts such sums, and so on.
#pragma once

#include "points/voxelize_state.cuh"

// The points in one sum of a mean's tree, and the sums in each sum above.
FOR_HOST constexpr u32 kParts = 32;

// One column of the points that a voxel holds.
struct MeanColumn {
  const VoxelizeParams& p;
  u32 voxel, start, kept, column;

  // Any kParts places of the lists hold the start of at most one long list, and one later chunk.
  DEVICE double& partial(u32 rank) const {
    const u64 slot = (start + rank) / kParts * 2 + (rank == 0);
    return p.scratch.partials[slot * p.points.shape[1] + column];
  }

  DEVICE double add_points(u32 first) const {
    const u32 end = start + min(kept, first + kParts);
    double sum = 0;
    if (p.plain_points) {
#pragma unroll 4
      for (u32 i = start + first; i < end; ++i) {
        sum += p.points.get<float, kAligned>(p.scratch.ordered[i], column);
      }
    } else {
#pragma unroll 1
      for (u32 i = start + first; i < end; ++i) {
        sum += p.points.get_real<double, kInlineNone>(p.scratch.ordered[i], column);
      }
    }
    return sum;
  }

  // Adds kParts parts of `step` points each.
  DEVICE void add_parts(u32 first, u32 step) const {
    const u32 end = min(u64{kept}, first + u64{step} * kParts);
    double sum = step == 1 ? add_points(first) : 0;
#pragma unroll 1
    for (u32 rank = first; step > 1 && rank < end; rank += step) sum += partial(rank);
    if (first > 0 || end < kept) {
      partial(first) = sum;
    } else {
      p.means.set_real(sum / kept, voxel, column);
    }
  }
};

// A job is a chunk of a list: each voxel's first, then one for any kParts places of the lists.
// Lanes lie across columns. Starts with a barrier.
DEVICE void write_means(const Grid& grid, const VoxelizeParams& p, u32 voxels) {
  const u32 longest = min(p.max_points, p.size()), columns = p.points.shape[1];
  const u32 jobs = voxels + (longest > kParts ? ceil_div(p.size(), kParts) : 0);
  const u32 lanes = min(columns, kLanes), jobs_a_warp = kLanes / lanes;
  for (u64 step = 1; step == 1 || step < longest; step *= kParts) {
    grid.sync();
    if (lane_id() >= jobs_a_warp * lanes) continue;
    grid.for_each_by_warp(ceil_div(jobs, jobs_a_warp), [&](u32 of_warp) {
      const u32 job = of_warp * jobs_a_warp + lane_id() / lanes;
      if (job >= jobs) return;
      const Chunk chunk = job < voxels ? Chunk{job, 0} : p.scratch.later_chunks[job - voxels];
      if (chunk.voxel == kNone || (chunk.rank & (step * kParts - 1)) != 0) return;
      const Span list = p.scratch.kept_lists[chunk.voxel];
      MeanColumn mean = {p, chunk.voxel, list.begin, list.end - list.begin, lane_id() % lanes};
      if (step > 1 && mean.kept <= step) return;
      for (; mean.column < columns; mean.column += lanes) mean.add_parts(chunk.rank, step);
    });
  }
}

// A barrier must come between this and `list_for_mean`.
DEVICE void clear_chunks(const Grid& grid, const VoxelizeParams& p) {
  grid.for_each(ceil_div(p.size(), kParts), [&](u32 i) { p.scratch.later_chunks[i] = {kNone, 0}; });
}

DEVICE void list_for_mean(const VoxelizeParams& p, u32 point, const Seat& seat, u32 rank) {
  if (rank >= p.max_points) return;
  p.scratch.ordered[seat.start + rank] = point;
  if (rank == 0) {
    p.scratch.kept_lists[seat.voxel] = {seat.start, seat.start + min(seat.size, p.max_points)};
  } else if (rank % kParts == 0) {
    p.scratch.later_chunks[(seat.start + rank) / kParts] = {seat.voxel, rank};
  }
}
