// The sparse route: "drop a box once a better neighbour is kept; keep it once all better neighbours
// are dropped" reaches the greedy set in any order, so all boxes apply it at once.
#pragma once

#include "boxes/nms_index.cuh"

// In a blocker count: the box has more blockers than are listed, or its search was cut short.
constexpr u32 kIncomplete = 0x80;
// Bounds the cost of a heap of duplicates, which a wave clears more quickly.
constexpr u32 kMostSearchSteps = 128;

// Lists, for each undecided box, the better ones that are not dropped and would suppress it.
DEVICE void list_blockers(const Grid& grid, const Image& image, const NearBoxes& index,
                          bool all_undecided) {
  const NmsScratch& s = image.p.scratch;
  // In the index's order, the warps of a block read the same cells.
  for (u32 own = grid.block() * kBlockWarps + warp_id(); own < index.entries();
       own += grid.warps()) {
    const u32 rank = index.rank(own);
    if (!all_undecided && image.fate(rank) != kUndecided) continue;
    const Core core = index.core(own);
    u32 found = 0, steps = 0;
    const bool complete = index.search(rank, core, 0, 1, [&](u32 other) {
      const bool blocks = other < rank && (all_undecided || image.fate(other) != kDropped) &&
                          image.suppresses(other, rank);
      const u32 blocking = lanes_where(blocks);
      const u32 slot = found + __popc(blocking & lanes_below());
      if (blocks && slot < kBlockers) s.blockers[image.slot(rank)].ranks[slot] = other;
      found += __popc(blocking);
      return found > kBlockers || ++steps == kMostSearchSteps;
    });
    if (lane_id() == 0) {
      s.blocker_counts[image.slot(rank)] = min(found, kBlockers) | (complete ? 0 : kIncomplete);
    }
  }
}

// Applies the rule to one undecided box.
DEVICE Fate fate_from_blockers(const Image& image, u32 rank) {
  const NmsScratch& s = image.p.scratch;
  const Blockers& blockers = s.blockers[image.slot(rank)];
  const u32 listed = s.blocker_counts[image.slot(rank)], count = listed & ~kIncomplete;
  bool waits = listed & kIncomplete, dropped = false;
#pragma unroll 1
  for (u32 first = 0; first < count; first += 8) {
    u8 fates[8];
#pragma unroll
    for (u32 k = 0; k < 8; ++k) {
      const bool valid = first + k < count;
      fates[k] = valid ? load_fresh(image.fate(blockers.ranks[first + k])) : u8{kDropped};
    }
#pragma unroll
    for (u32 k = 0; k < 8; ++k) {
      waits |= fates[k] == kUndecided;
      dropped |= fates[k] >= kKept;
    }
  }
  return dropped ? kDropped : waits ? kUndecided : kKept;
}

// Applies the rule from rank `first` on for as long as that pays, and returns how many boxes stay
// undecided.
DEVICE u32 settle(Grid& grid, const Image& image, u32 first, u32 undecided) {
  constexpr u32 kSweepsBetweenBarriers = 4;
  for (;;) {
    u32 waiting = 1;
#pragma unroll 1
    for (u32 sweep = 0; sweep < kSweepsBetweenBarriers && waiting != 0; ++sweep) {
      waiting = 0;
      grid.for_each(image.size - first, [&](u32 i) {
        if (image.fate(first + i) != kUndecided) return;
        const Fate fate = fate_from_blockers(image, first + i);
        if (fate != kUndecided) store_fresh(image.fate(first + i), u8{fate});
        waiting += fate == kUndecided;
      });
    }
    const u32 left = grid.reduce(waiting, Sum{});
    const u32 decided = undecided - left;
    undecided = left;
    const bool beats_a_wave = decided >= max(512u, image.size / 1024);
    if (left == 0 || (decided < left && !beats_a_wave)) return left;
  }
}

// Each of `count` boxes that is newly kept drops all that it suppresses: newly_kept(i) is its rank,
// or else kNone. `parts` warps share each box. Ends with a barrier.
template <typename NewlyKept>
DEVICE void spend_kept(const Grid& grid, const Image& image, const NearBoxes& index, u32 count,
                       u32 parts, NewlyKept newly_kept) {
  const u32 jobs = count * parts;
  // Lanes look at one box each, and the warp then serves those that were kept.
  for (u32 first = grid.warp(); first < jobs; first += kLanes * grid.warps()) {
    const u32 job = first + lane_id() * grid.warps();
    const u32 own = job < jobs ? newly_kept(job / parts) : kNone;
    for (u32 lanes = lanes_where(own != kNone); lanes != 0; lanes &= lanes - 1) {
      const u32 rank = from_lane(own, first_lane(lanes));
      const u32 part = from_lane(job, first_lane(lanes)) % parts;
      index.search(rank, image.core(rank), part, parts, [&](u32 other) {
        if (other != kNone && other > rank && image.suppresses(rank, other)) {
          store_fresh(image.fate(other), u8{kDropped});
        }
        return false;
      });
    }
    if (own != kNone) store_fresh(image.fate(own), u8{kSpent});
  }
  grid.sync();
}

// Indexes the `undecided` boxes from rank `first` on, and decides most or all of them. Returns how
// many may remain; no kept box suppresses any of those. Ends with a barrier.
DEVICE u32 run_sparse_route(Grid& grid, const Image& image, NearBoxes& index, SortShared& shared,
                            u32 first, u32 undecided) {
  const auto core_of = [&](u32 rank) {
    if (image.fate(rank) != kUndecided) return Core::none();
    const Core core = image.core(rank);
    if (!core.exists()) image.fate(rank) = kSpent;
    return core;
  };
  index.build(grid, shared, first, undecided, core_of);
  undecided = index.entries();
  for (bool all_undecided = true;; all_undecided = false) {
    list_blockers(grid, image, index, all_undecided);
    grid.sync();
    if (settle(grid, image, first, undecided) == 0) return 0;
    spend_kept(grid, image, index, image.size - first, 1, [&](u32 i) {
      return load_fresh(image.fate(first + i)) == kKept ? first + i : kNone;
    });
    u32 waiting = 0;
    grid.for_each(image.size - first,
                  [&](u32 i) { waiting += image.fate(first + i) == kUndecided; });
    const u32 left = grid.reduce(waiting, Sum{});
    if (left <= 2 * kBlockThreads || left > undecided - undecided / 4) return left;
    undecided = left;
  }
}
