// Finding the points that share a cell, through a hash table of the occupied cells.
#pragma once

#include "common/buckets.cuh"
#include "points/voxelize_state.cuh"

constexpr u64 kFreeSlot = ~0ull;

struct Place {
  Cell cell;
  u32 cloud;
};

// A point beyond the clouds is outside, and is not read.
template <bool kWide>
DEVICE Place place_of(const VoxelizeParams& p, u32 point) {
  const u32 cloud = p.cloud_of(point);
  if (point >= p.size() || (p.is_batch() && cloud == p.clouds())) return {{{}, false, true}, 0};
  return {p.cell_of<kWide>(point), cloud};
}

DEVICE u32 tag_of(const VoxelizeParams& p, const Place& place) {
  u32 tag = place.cloud;
#pragma unroll
  for (u32 axis = 0; axis < 3; ++axis) {
    const u32 along = place.cell.along[axis], cells = p.geometry.cells[axis];
    tag = p.exact_tags ? tag * cells + along : mix(mix(tag, 0), along);
  }
  return tag;
}

// Lanes that hold the same value as this one. Before Volta, only the first lane's are found.
DEVICE u32 lanes_alike(u32 value) {
  if (arch_at_least(70)) return __match_any_sync(kAllLanes, value);
  const bool like_first = value == from_lane(value, 0);
  const u32 lanes = lanes_where(like_first);
  return like_first ? lanes : 1u << lane_id();
}

// Lanes in the same cell act as one, so that a crowded cell does not queue an atomic a point.
DEVICE u32 peers_of(const VoxelizeParams& p, const Place& place, u32 tag) {
  u32 peers = lanes_where(place.cell.inside) & lanes_alike(tag);
  if (!p.exact_tags) {
    peers &= lanes_alike(place.cloud);
#pragma unroll
    for (const u32 along : place.cell.along) peers &= lanes_alike(along);
  }
  return peers;
}

template <bool kWide>
DEVICE bool is_in(const VoxelizeParams& p, u32 point, const Place& place) {
  const Place other = place_of<kWide>(p, point);
  bool same = other.cloud == place.cloud;
#pragma unroll
  for (u32 axis = 0; axis < 3; ++axis) same &= other.cell.along[axis] == place.cell.along[axis];
  return same;
}

// The table has more slots than there are points, and an odd step visits them all.
template <bool kWide>
DEVICE u32 find_head(const VoxelizeParams& p, u32 point, const Place& place, u32 tag) {
  const u32 slots = p.scratch.table.length, hash = mix(mix(0, tag), 0), step = mix(hash, 0) | 1;
  for (u32 slot = hash;; slot += step) {
    const u64 held = atomicCAS(&p.scratch.table[slot & (slots - 1)], kFreeSlot, pack(tag, point));
    if (held == kFreeSlot) return point;
    if (high_of(held) == tag && (p.exact_tags || is_in<kWide>(p, low_of(held), place)))
      return low_of(held);
  }
}

// A whole warp calls this, with consecutive points.
template <bool kWide>
DEVICE Ticket join_group(const VoxelizeParams& p, u32 point, const Place& place) {
  const u32 tag = tag_of(p, place), peers = peers_of(p, place, tag);
  const u32 leader = place.cell.inside ? first_lane(peers) : lane_id();
  u32 head = kNone, turn = 0;
  if (place.cell.inside && leader == lane_id()) head = find_head<kWide>(p, point, place, tag);
  __syncwarp();
  // A group starts with its head in it, so a point alone in its cell needs no more atomics.
  const u32 is_head = head == point, joining = __popc(peers) - is_head;
  if (head != kNone && joining != 0) {
    if (point < head) atomicMin(&p.scratch.groups[head].first, point);
    turn = atomicAdd(&p.scratch.groups[head].size, joining) - is_head;
  }
  head = from_lane(head, leader);
  turn = from_lane(turn, leader) + __popc(peers & lanes_below());
  return {head, head == point ? 0 : turn};
}

// Gives each point a ticket, and writes the count unless this is a batch. Ends with a barrier.
template <bool kWide>
DEVICE void find_groups(const Grid& grid, const VoxelizeParams& p) {
  __shared__ u32 heads_in_block;
  if (thread_id() == 0) heads_in_block = 0;
  if (grid.is_first_thread())
    p.scratch.tallies[kBlocksAndGroups] = p.scratch.tallies[kCountingWork] = 0;
  grid.for_each(static_cast<u32>(p.scratch.table.length / 2), [&](u32 pair) {
    reinterpret_cast<uint4&>(p.scratch.table[2 * pair]) = make_uint4(kNone, kNone, kNone, kNone);
  });
  grid.for_each(p.size(), [&](u32 point) { p.scratch.groups[point] = {point, 1, 0, 0}; });

  u32 point = grid.warp() * kLanes + lane_id(), heads = 0;
  Place ahead = place_of<kWide>(p, point);
  grid.sync();
  bool finite = true;
  for (const u32 step = grid.warps() * kLanes; point - lane_id() < p.size(); point += step) {
    const Place place = ahead;
    ahead = place_of<kWide>(p, point + step);
    const Ticket ticket = join_group<kWide>(p, point, place);
    if (point < p.size()) p.scratch.tickets[point] = ticket;
    heads += __popc(lanes_where(ticket.head == point));
    finite &= place.cell.finite;
  }
  if (!finite) warn(p.warnings, kNotFinite);
  if (lane_id() == 0 && heads != 0) atomicAdd(&heads_in_block, heads);
  __syncthreads();
  // The last block here does it, so that the host can go on before the barrier.
  if (thread_id() == 0 && !p.is_batch()) {
    const u64 own = pack(1, heads_in_block),
              tally = atomicAdd(&p.scratch.tallies[kBlocksAndGroups], own) + own;
    if (high_of(tally) == grid.blocks()) {
      p.count.set_integer<kInlineUsual>(min(low_of(tally), p.max_voxels), 0);
    }
  }
  grid.sync();
}
