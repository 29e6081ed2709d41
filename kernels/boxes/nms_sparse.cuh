// The sparse route: "drop a box once a better neighbour is kept; keep it once all better neighbours
// are dropped" reaches the greedy set in any order, so all boxes apply it at once.
#pragma once

#include "boxes/nms_state.cuh"

// In a blocker count: the box has more blockers than are listed, or its search was cut short.
constexpr u32 kIncomplete = 0x80;
// Bounds the cost of a heap of duplicates, which the chunk route clears more quickly.
constexpr u32 kMostSearchSteps = 128;

// Lists, for each undecided box, the better ones that are not dropped and would suppress it.
DEVICE void list_blockers(const Grid& grid, const NmsParams& p, const BoxIndex& index,
                          bool all_undecided) {
  const NmsScratch& s = p.scratch;
  // In the index's order, the warps of a block read the same cells.
  for (u32 own = blockIdx.x * kBlockWarps + warp_id(); own < index.entries(); own += grid.warps()) {
    const u32 rank = s.index.ranks[own];
    const float4 box = s.index.boxes[own];
    if (!all_undecided && s.fates[rank] != kUndecided) continue;
    const i64 group = p.group(rank);
    u32 found = 0, steps = 0;
    const bool complete = index.search(box, group, 0, 1, [&](u32 entry) {
      const u32 other = entry == kNone ? kNone : s.index.ranks[entry];
      const float4 other_box = entry == kNone ? box : s.index.boxes[entry];
      const bool blocks = other < rank && suppresses(other_box, box, p.threshold) &&
                          p.group(other) == group && (all_undecided || s.fates[other] != kDropped);
      const u32 blocking = lanes_where(blocks);
      const u32 slot = found + __popc(blocking & lanes_below());
      if (blocks && slot < kBlockers) s.blockers[rank].ranks[slot] = other;
      found += __popc(blocking);
      return found > kBlockers || ++steps == kMostSearchSteps;
    });
    if (lane_id() == 0)
      s.blocker_counts[rank] = min(found, kBlockers) | (complete ? 0 : kIncomplete);
  }
}

// Applies the rule to one undecided box.
DEVICE Fate fate_from_blockers(const NmsScratch& s, u32 rank) {
  const u32 listed = s.blocker_counts[rank], count = listed & ~kIncomplete;
  bool waits = listed & kIncomplete, dropped = false;
  for (u32 first = 0; first < count; first += 8) {
    u8 fates[8];
#pragma unroll
    for (u32 k = 0; k < 8; ++k) {
      const bool valid = first + k < count;
      fates[k] = valid ? load_fresh(s.fates[s.blockers[rank].ranks[first + k]]) : u8{kDropped};
    }
#pragma unroll
    for (u32 k = 0; k < 8; ++k) {
      waits |= fates[k] == kUndecided;
      dropped |= fates[k] >= kKept;
    }
  }
  return dropped ? kDropped : waits ? kUndecided : kKept;
}

// Applies the rule for as long as that pays, and returns how many boxes stay undecided.
DEVICE u32 settle(Grid& grid, const NmsParams& p, u32 undecided) {
  constexpr u32 kSweepsBetweenBarriers = 4;
  const NmsScratch& s = p.scratch;
  for (;;) {
    u32 waiting = 1;
    for (u32 sweep = 0; sweep < kSweepsBetweenBarriers && waiting != 0; ++sweep) {
      waiting = 0;
      grid.for_each(p.size(), [&](u32 rank) {
        if (s.fates[rank] != kUndecided) return;
        const Fate fate = fate_from_blockers(s, rank);
        if (fate != kUndecided) store_fresh(s.fates[rank], u8{fate});
        waiting += fate == kUndecided;
      });
    }
    const u32 left = grid.reduce(waiting, Sum{});
    const u32 decided = undecided - left;
    undecided = left;
    const bool beats_a_chunk = decided >= max(512u, p.size() / 1024);
    if (left == 0 || (decided < left && !beats_a_chunk)) return left;
  }
}

// Each newly kept box among `count` drops all that it suppresses. Ends with a barrier.
template <typename RankOf>
DEVICE void spend_kept(const Grid& grid, const NmsParams& p, const BoxIndex& index, u32 count,
                       u32 parts, RankOf rank_of) {
  const NmsScratch& s = p.scratch;
  const u32 jobs = count * parts;
  // Lanes look at one box each, and the warp then serves those that were kept.
  for (u64 first = grid.warp(); first < jobs; first += kLanes * grid.warps()) {
    const u64 job = first + lane_id() * grid.warps();
    const u32 own = job < jobs ? rank_of(static_cast<u32>(job) / parts) : kNone;
    const bool fresh = own != kNone && load_fresh(s.fates[own]) == kKept;
    for (u32 lanes = lanes_where(fresh); lanes != 0; lanes &= lanes - 1) {
      const u32 rank = from_lane(own, first_lane(lanes));
      const u32 part = from_lane(static_cast<u32>(job), first_lane(lanes)) % parts;
      const float4 box = s.boxes[rank];
      const i64 group = p.group(rank);
      index.search(box, group, part, parts, [&](u32 entry) {
        if (entry == kNone) return false;
        const u32 other = s.index.ranks[entry];
        const float4 other_box = s.index.boxes[entry];
        if (other > rank && suppresses(box, other_box, p.threshold) && p.group(other) == group) {
          store_fresh(s.fates[other], u8{kDropped});
        }
        return false;
      });
    }
    // With several parts, another warp may still have to see that the box is newly kept.
    if (fresh && parts == 1) store_fresh(s.fates[own], u8{kSpent});
  }
  grid.sync();
}
