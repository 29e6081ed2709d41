// Exact greedy NMS in one launch.
//
// Boxes are sorted by score. A few thousand go through the all-pairs route at once. More go through
// the sparse route, whose cost follows the number of near pairs. What that leaves, which is long
// chains and heaps of duplicates, is decided in chunks, best first. Timing changes which route
// decides a box, but each gives the greedy answer, so the result is always the same.

#include "boxes/nms_chunk.cuh"
#include "boxes/nms_sparse.cuh"

DEVICE void rank_boxes(const Grid& grid, const NmsParams& p, NmsShared& shared,
                       const BoxIndex& index, bool sparse) {
  const NmsScratch& s = p.scratch;
  const auto key = [&](u32 i, u32) { return score_key(p.scores.get<float>(i)); };
  sort(grid, s.sort, shared.sort, p.size(), 32, key, [&](u32 rank, u32 i, u32 own_key) {
    const auto side = [&](u32 k) { return p.boxes.get<float>(i, k); };
    const float4 box = make_float4(side(0), side(1), side(2), side(3));
    const bool finite = isfinite(box.x) && isfinite(box.y) && isfinite(box.z) && isfinite(box.w);
    if (!finite || own_key == score_key(NAN)) warn(p.warnings, kNotFinite);
    s.original[rank] = i;
    s.boxes[rank] = box;
    if (p.groups.present()) s.groups[rank] = p.groups.get_integer(i);
    if (sparse) s.fates[rank] = index.files(box) ? kUndecided : kSpent;
  });
  grid.sync();
}

// Returns how many boxes may remain undecided. No kept box suppresses any of them.
DEVICE u32 run_sparse_route(Grid& grid, const NmsParams& p, const BoxIndex& index) {
  u32 undecided = index.entries();
  for (bool first = true;; first = false) {
    list_blockers(grid, p, index, first);
    grid.sync();
    if (settle(grid, p, undecided) == 0) return 0;
    spend_kept(grid, p, index, p.size(), 1, [](u32 rank) { return rank; });
    u32 waiting = 0;
    grid.for_each(p.size(), [&](u32 rank) { waiting += p.scratch.fates[rank] == kUndecided; });
    const u32 left = grid.reduce(waiting, Sum{});
    if (left <= p.scratch.chunk.length || left > undecided - undecided / 4) return left;
    undecided = left;
  }
}

// Lists the best undecided boxes from rank `cursor` on, and moves the cursor past them. Returns how
// many it listed; `last` says that no other is left.
DEVICE u32 pick_chunk(Grid& grid, const NmsParams& p, u32& cursor, bool& last) {
  // Looking no further keeps the total cost linear.
  constexpr u32 kLookAhead = 1 << 18;
  const NmsScratch& s = p.scratch;
  const u32 span = min(p.size() - cursor, kLookAhead), capacity = s.chunk.length;
  const u32 found = grid.scan(
      span, [&](u32 i) -> u32 { return s.fates[cursor + i] == kUndecided; },
      [&](u32 i, u32 before, u32 undecided) {
        if (undecided && before < capacity) s.chunk[before] = cursor + i;
      });
  grid.sync();
  cursor = found > capacity ? s.chunk[capacity - 1] + 1 : cursor + span;
  last = cursor == p.size();
  return min(found, capacity);
}

INB_KERNEL(nms, NmsParams, kBlockThreads, 1) {
  __shared__ NmsShared shared;
  const NmsScratch& s = p.scratch;
  Grid grid(s.grid);
  BoxIndex index(s.index, p.reach);
  const bool sparse = s.blockers.length != 0;
  assert(sparse ? s.chunk.length <= kMostInChunk : p.size() <= kMostInChunk);

  if (sparse) index.clear(grid);
  rank_boxes(grid, p, shared, index, sparse);
  bool last = false;
  if (sparse) {
    index.build(grid, s.boxes, p.size(), [&](u32 rank) { return p.group(rank); });
    last = run_sparse_route(grid, p, index) == 0;
  }

  const auto rank_of = [&](u32 i) { return sparse ? s.chunk[i] : i; };
  for (u32 cursor = 0; !last;) {
    last = true;
    const u32 size = sparse ? pick_chunk(grid, p, cursor, last) : p.size();
    compare_chunk(grid, p, shared, size, rank_of);
    grid.sync();
    if (!sparse && !grid.continue_in_one_block()) return;
    if (blockIdx.x == 0) decide_chunk(p, shared, size, rank_of);
    grid.sync();
    if (!last) {
      // A few survivors of a heap have much to drop, so spare warps help them.
      u32 kept = 0;
      grid.for_each(size, [&](u32 i) { kept += s.fates[rank_of(i)] == kKept; });
      const u32 parts = min(grid.warps() / max(grid.reduce(kept, Sum{}), 1u), 255u) | 1;
      spend_kept(grid, p, index, size, parts, rank_of);
    }
  }

  const u32 kept = grid.scan(
      p.size(), [&](u32 rank) -> u32 { return s.fates[rank] >= kKept; },
      [&](u32 rank, u32 before, u32 is_kept) {
        if (is_kept) p.keep.set_integer(s.original[rank], before);
      });
  if (grid.is_first_thread()) p.count.set_integer(kept, 0);
}
