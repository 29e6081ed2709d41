// After NMS, gives each box its leader: the best kept box that suppresses it, or else itself.
//
// It reads what NMS left in its scratch. The kept boxes are filed in the index, so the cost follows
// the number of near pairs.

#include "boxes/nms_index.cuh"

struct MatchParams : NmsParams {
  View<1> leaders;
};

INB_KERNEL(nms_match, MatchParams, kBlockThreads, 1) {
  __shared__ SortShared shared;
  Grid grid(p.scratch.grid);
  const u32 size = p.leaders.shape[0];
  const Image image{p, p.rule.kind == kRotated64 ? kRotatedF64 : kOthersWithTree, 0, 0, size};
  const auto is_kept = [&](u32 rank) { return p.scratch.chosen[image.original(rank)] != 0; };
  NearBoxes index(image);
  index.build(grid, shared, 0, size,
              [&](u32 rank) { return is_kept(rank) ? image.core(rank) : Core::none(); });
  grid.for_each_by_warp(size, [&](u32 rank) {
    u32 leader = rank;
    if (!is_kept(rank)) {
      index.search(rank, image.core(rank), 0, 1, [&](u32 other) {
        leader = ~warp_max(~(other < leader && image.suppresses(other, rank) ? other : leader));
        return false;
      });
    }
    if (lane_id() == 0) p.leaders.set_integer(image.original(leader), image.original(rank));
  });
}
