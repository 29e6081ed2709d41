// Hard voxelization in one launch, with four barriers between five phases:
//
//   1. Clear a hash table that is sized by the points.
//   2. Enter each point's cell, which finds the cell's size and its first point.
//   3. A prefix sum over first points numbers the voxels by first appearance, and places their
//      lists.
//   4. Each point enters its voxel's list, in any order. The voxels are zeroed.
//   5. A point's row in its voxel is the number of lower indices in that list.
//
// Counting is quadratic in a list's length, so crowded clouds take the stable sort instead. Which
// point claims a cell, and the order within a list, vary from run to run and decide nothing.
//
// Outputs that are allocated once the count is known need two launches. The first then ends with
// the lists, and the second zeroes the voxels and goes on from there.

#define INB_REREAD_THREAD_ID

#include "points/voxelize_groups.cuh"
#include "points/voxelize_means.cuh"
#include "points/voxelize_rows.cuh"

// What the sort costs, in list entries read.
constexpr u64 kSortWork = 1 << 22, kSortWorkAPoint = 128;

// The points that each block numbers.
DEVICE u32 share_of_block(const Grid& grid, const VoxelizeParams& p) {
  return (p.size() / (grid.blocks() * kLanes) + 1) * kLanes;
}

// Clouds are few, so here and in `find_cloud_starts` one block takes them all. Ends with a barrier.
DEVICE void find_cloud_ends(const Grid& grid, const VoxelizeParams& p) {
  u64 points = 0;
  bool in_range = true;
  for (u32 tile = 0; grid.block() == 0 && tile < p.clouds(); tile += kBlockThreads) {
    const u32 cloud = tile + thread_id();
    const i64 asked = cloud < p.clouds() ? p.lengths.get_integer(cloud) : 0;
    const u32 length = min(max(asked, i64{0}), i64{p.size()});
    // In halves, whose sums fit 32 bits.
    const Prefix<u32> high = block_scan(length >> 16), low = block_scan(length & 0xFFFF);
    const u64 end = points + (u64{high.before} << 16) + low.before + length;
    if (cloud < p.clouds()) p.scratch.cloud_ends[cloud] = min(end, u64{p.size()});
    in_range &= length == asked && end <= p.size();
    points += (u64{high.total} << 16) + low.total;
  }
  if (grid.block() == 0) {
    const bool bad = __syncthreads_or(!in_range) || (points < p.size() && !p.is_padded);
    if (thread_id() == 0) p.scratch.tallies[kBadLengths] = bad;
    if (thread_id() == 0 && bad) p.bad_lengths.raise();
  }
  grid.sync();
}

// Numbers the groups within each block's share. Ends with a barrier.
DEVICE void number_groups(const Grid& grid, const VoxelizeParams& p) {
  const u32 share = share_of_block(grid, p), begin = grid.block() * share;
  const u32 end = min(begin + share, p.size());
  u32 groups = 0, listed = 0;
  u64 work = 0;
  for (u32 tile = begin; tile < end; tile += kBlockThreads) {
    const u32 point = tile + thread_id(),
              head = point < end ? p.scratch.tickets[point].head : kNone;
    uint2 first_and_size = {kNone, 0};
    if (head != kNone)
      first_and_size = reinterpret_cast<const uint2&>(p.scratch.groups[head].first);
    const u32 size = first_and_size.x == point ? first_and_size.y : 0;
    const Prefix<u32> number = block_count(size != 0), start = block_scan(size);
    if (size != 0) {
      reinterpret_cast<uint2&>(p.scratch.groups[head].number) =
          make_uint2(groups + number.before, listed + start.before);
    }
    if (p.is_batch() && point < end) p.scratch.firsts_before[point] = groups + number.before;
    if (size > kShortList) work += u64{size} * size;
    groups += number.total;
    listed += start.total;
  }
  if (lanes_where(work != 0)) {
    work = warp_reduce(work, Sum{});
    if (lane_id() == 0) atomicAdd(&p.scratch.tallies[kCountingWork], work);
  }
  if (thread_id() == 0) p.scratch.shares[grid.block()] = pack(groups, listed);
  grid.sync();
}

// What comes before each block's share, and in all.
struct Shares {
  struct alignas(8) {
    u32 groups, listed;
  } before[kBlockThreads];

  // Includes a barrier for the block.
  DEVICE void gather(const Grid& grid, const VoxelizeParams& p) {
    const u64 share = thread_id() < grid.blocks() ? p.scratch.shares[thread_id()] : 0;
    before[thread_id()] = {block_scan(high_of(share)).before, block_scan(low_of(share)).before};
    __syncthreads();
  }

  DEVICE u32 groups() const { return before[kBlockThreads - 1].groups; }
};

// Applies the limit to each cloud, and returns the number of voxels. Ends with a barrier.
DEVICE u32 find_cloud_starts(const Grid& grid, const VoxelizeParams& p, const Shares& shares) {
  const auto groups_before = [&](u32 cloud) {
    const u32 point = cloud == 0 ? 0 : p.scratch.cloud_ends[cloud - 1];
    if (point == p.size()) return shares.groups();
    return shares.before[point / share_of_block(grid, p)].groups + p.scratch.firsts_before[point];
  };
  u32 voxels = 0;
  for (u32 tile = 0; grid.block() == 0 && tile <= p.clouds(); tile += kBlockThreads) {
    const u32 cloud = tile + thread_id(), begin = groups_before(min(cloud, p.clouds()));
    const u32 end = groups_before(min(cloud + 1, p.clouds()));
    const Prefix<u32> kept = block_scan(min(end - begin, p.max_voxels));
    if (cloud <= p.clouds()) p.scratch.cloud_starts[cloud] = {begin, voxels + kept.before};
    voxels += kept.total;
  }
  if (grid.is_first_thread()) p.count.set_integer<kInlineUsual>(voxels, 0);
  grid.sync();
  return p.scratch.cloud_starts[p.clouds()].voxels;
}

DEVICE void fill_lists(const Grid& grid, const VoxelizeParams& p, const Shares& shares) {
  const u32 share = share_of_block(grid, p);
  grid.for_each(p.size(), [&](u32 point) {
    const Ticket ticket = p.scratch.tickets[point];
    Seat seat = {kNone, p.size(), 0, 0};
    if (ticket.head != kNone) {
      const Group group = p.scratch.groups[ticket.head];
      const auto before = shares.before[group.first / share];
      const CloudStart cloud =
          p.is_batch() ? p.scratch.cloud_starts[p.cloud_of(point)] : CloudStart{};
      const u32 number = before.groups + group.number - cloud.groups;
      seat = {kNone, before.listed + group.start, group.size, 0};
      if (number < p.max_voxels) {
        seat.voxel = cloud.voxels + number;
        if (group.size > 1) p.scratch.lists[seat.start + ticket.turn] = point;
      }
    }
    p.scratch.seats[point] = seat;
  });
}

// Sorted by the start of their list, the points fall into those lists in order.
DEVICE void rank_by_sorting(const Grid& grid, const VoxelizeParams& p, SortShared& shared) {
  sorting::by_radix(
      grid, p.scratch.sort, shared, p.size(), bit_length(p.size()),
      [&](u32 point, u32) { return p.scratch.seats[point].start; },
      [&](u32 position, u32 point, u32 start) { p.scratch.seats[point].rank = position - start; });
  grid.sync();
}

// The entries below `bound` among every `step`-th of a list, from its `first` on.
DEVICE u32 count_below(const VoxelizeParams& p, Span list, u32 first, u32 step, u32 bound) {
  constexpr u32 kInFlight = 8;
  u32 below = 0;
#pragma unroll 1
  for (u32 i = list.begin + first; i < list.end; i += kInFlight * step) {
    u32 entries[kInFlight];
#pragma unroll
    for (u32 k = 0; k < kInFlight; ++k) {
      entries[k] = i + k * step < list.end ? p.scratch.lists[i + k * step] : kNone;
    }
#pragma unroll
    for (const u32 entry : entries) below += entry < bound;
  }
  return below;
}

// A whole warp calls this, with consecutive points, so it reads each long list once for all.
DEVICE u32 rank_by_counting(const VoxelizeParams& p, u32 point, const Seat& seat) {
  const u32 size = seat.voxel == kNone ? 0 : seat.size;
  u32 rank = 0;
  if (1 < size && size <= kShortList) {
    rank = count_below(p, {seat.start, seat.start + size}, 0, 1, point);
  }
  for (u32 waiting = lanes_where(size > kShortList); waiting != 0;) {
    const u32 leader = first_lane(waiting), start = from_lane(seat.start, leader);
    const Span list = {start, start + from_lane(size, leader)};
    const u32 below =
        warp_reduce(count_below(p, list, lane_id(), kLanes, point - lane_id()), Sum{});
    const u32 peers = lanes_where(seat.start == start);
    if (seat.start == start) rank = below + __popc(peers & lanes_below());
    waiting &= ~peers;
  }
  return rank;
}

template <bool kWide>
DEVICE void describe_voxel(const VoxelizeParams& p, u32 point, const Seat& seat) {
  const Cell cell = p.cell_of<kWide>(point);
  if (p.is_batch()) p.coords.set_integer<kInlineUsual>(p.cloud_of(point), seat.voxel, 0);
#pragma unroll
  for (u32 axis = 0; axis < 3; ++axis) {
    p.coords.set_integer<kInlineUsual>(cell.along[axis], seat.voxel, p.is_batch() + 2 - axis);
  }
  p.voxel_counts.set_integer<kInlineUsual>(min(seat.size, p.max_points), seat.voxel);
}

template <bool kWide>
DEVICE void write_points(const Grid& grid, const VoxelizeParams& p, bool sorted) {
  grid.for_each_in_step(p.size(), [&](u32 point, bool valid) {
    const Seat seat = valid ? p.scratch.seats[point] : Seat{kNone, p.size(), 0, 0};
    const u32 rank = sorted ? seat.rank : rank_by_counting(p, point, seat);
    if (p.voxels.present()) copy_rows(p, point, seat.voxel, rank);
    if (valid) p.point_to_voxel.set_integer<kInlineUsual>(static_cast<i32>(seat.voxel), point);
    if (seat.voxel == kNone) return;
    if (p.means.present()) list_for_mean(p, point, seat, rank);
    if (rank == 0) describe_voxel<kWide>(p, point, seat);
  });
}

// Starts with a barrier.
DEVICE void spoil_reals(const Grid& grid, const VoxelizeParams& p, u32 voxels) {
  grid.sync();
  const u32 columns = p.points.shape[1];
  grid.for_each(u64{voxels} * columns, [&](u64 i) {
    const u32 voxel = i / columns, column = i - u64{voxel} * columns;
    if (p.means.present()) p.means.set_real(NAN, voxel, column);
#pragma unroll 1
    for (u32 row = 0; row < p.voxels.shape[1]; ++row) p.voxels.set_real(NAN, voxel, row, column);
  });
}

template <bool kWide>
DEVICE void voxelize_all(const VoxelizeParams& p) {
  __shared__ union {
    Shares shares;
    SortShared sort;
  } shared;
  const Grid grid(p.scratch.grid);
  u32 voxels = p.known_count;
  if (p.launch != kWritingOnly) {
    if (p.is_batch()) find_cloud_ends(grid, p);
    find_groups<kWide>(grid, p);
    number_groups(grid, p);
    shared.shares.gather(grid, p);
    voxels = p.is_batch() ? find_cloud_starts(grid, p, shared.shares)
                          : min(shared.shares.groups(), p.max_voxels);
    fill_lists(grid, p, shared.shares);
    if (p.launch == kCountingOnly) return;
  }

  const bool crowded = p.scratch.tallies[kCountingWork] > kSortWork + kSortWorkAPoint * p.size();
  clear_voxels(grid, p, voxels);
  if (p.means.present()) clear_chunks(grid, p);
  grid.sync();

  if (crowded) rank_by_sorting(grid, p, shared.sort);
  write_points<kWide>(grid, p, crowded);
  if (p.means.present()) write_means(grid, p, voxels);
  if (p.is_batch() && p.scratch.tallies[kBadLengths]) spoil_reals(grid, p, voxels);
}

INB_KERNEL(voxelize, VoxelizeParams, kBlockThreads, 1) { voxelize_all<false>(p); }
INB_KERNEL(voxelize_f64, VoxelizeParams, kBlockThreads, 1) { voxelize_all<true>(p); }
