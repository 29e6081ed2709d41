// After NMS, gives each box its leader: the best kept box that suppresses it, or else itself.
//
// It reads what NMS left in its scratch. The kept boxes are filed in the index, so the cost follows
// the number of near pairs.

#include "boxes/nms_state.cuh"

struct MatchParams : NmsParams {
  View<1> leaders;
};

INB_KERNEL(nms_match, MatchParams, kBlockThreads, 1) {
  Grid grid(p.scratch.grid);
  const u32 size = p.leaders.shape[0];
  const Image image{p, p.rule.kind == kRotated64 ? kRotatedF64 : kOthers, 0, 0, size};
  const auto is_kept = [&](u32 rank) { return p.scratch.chosen[image.original(rank)] != 0; };
  BoxIndex index(p.scratch.index, 0, p.rule);
  index.build(
      grid, 0, size, size,
      [&](u32 rank) { return is_kept(rank) ? image.core(rank) : Core::none(); },
      [&](u32 rank) { return image.tag(rank); });
  grid.for_each_by_warp(size, [&](u32 rank) {
    u32 leader = rank;
    if (!is_kept(rank)) {
      index.search(image.core(rank), image.tag(rank), 0, 1, [&](u32 other) {
        leader = ~warp_max(~(other < leader && image.suppresses(other, rank) ? other : leader));
        return false;
      });
    }
    if (lane_id() == 0) p.leaders.set_integer(image.original(leader), image.original(rank));
  });
}
