// Exact Soft-NMS in one launch.
//
// Boxes are sorted by group, and each group goes to a warp, a block or the whole grid by its size.
// Small ones are decided whole, and large ones in rounds. Either way a box takes its
// decays in the order of the picks, so its score has the bits of the sequential algorithm. Scores
// only fall, so one sort by final score gives the order of picks over all groups.

#include "boxes/score_key.cuh"
#include "boxes/soft_nms_rounds.cuh"
#include "boxes/soft_nms_warp.cuh"

// How many of the lowest bits it takes to tell the groups apart.
DEVICE u32 group_bits(Grid& grid, const SoftNmsParams& p) {
  if (!p.groups.present()) return 0;
  const i64 first = p.groups.get_integer(0);
  u64 differing = 0;
  grid.for_each(p.size(), [&](u32 i) { differing |= p.groups.get_integer(i) ^ first; });
  return grid.reduce(bit_length(differing), Max{});
}

// What one thread has seen of the boxes that it loaded.
struct Intake {
  u64 best = 0;  // The inverted score key and index.
  u32 counted = 0;

  DEVICE void load(const SoftNmsParams& p, u32 position, u32 i) {
    const SoftNmsScratch& s = p.scratch;
    const auto side = [&](u32 k) { return p.boxes.get_real<float>(i, k); };
    const float4 box = make_float4(side(0), side(1), side(2), side(3));
    const float score = p.scores.get_real<float>(i);
    const bool finite = isfinite(box.x) && isfinite(box.y) && isfinite(box.z) && isfinite(box.w);
    if (!finite || !isfinite(score)) warn(p.warnings, kNotFinite);
    s.original[position] = i;
    s.boxes[position] = p.decay.stand_in(box, finite);
    s.scores[position] = p.decay.stand_in(score);
    // A box that falls to zero lowers only other zeros, so it needs no turn as a pick.
    const bool kept_anyway = p.keeps_zeros && !(score < 0.f);
    s.results[i] = kept_anyway ? 0.f : -1.f;
    counted += kept_anyway;
    best = max(best, ~pack(score_key(score), i));
  }
};

struct GroupCounts {
  u32 all, for_blocks;
};

DEVICE GroupCounts list_one_group(const Grid& grid, const SoftNmsParams& p) {
  const SoftNmsScratch& s = p.scratch;
  const bool for_grid = p.size() > p.most_for_block;
  const bool for_block = p.size() > kMostInWarp && !for_grid;
  if (grid.is_first_thread()) {
    s.starts[0] = 0;
    s.starts[1] = p.size();
    if (for_block) s.block_groups[0] = 0;
    // This same thread cleared the entry, so no barrier is needed between the two writes.
    if (for_grid) s.grid_groups[0] = 0;
  }
  return {1, for_block};
}

DEVICE GroupCounts list_groups(Grid& grid, const SoftNmsParams& p) {
  const SoftNmsScratch& s = p.scratch;
  const auto exceeds = [&](u32 start, u32 length) {
    return start + length < p.size() && s.groups[start + length] == s.groups[start];
  };
  const u64 counts = grid.scan(
      p.size(),
      [&](u32 i) -> u64 {
        if (i != 0 && s.groups[i - 1] == s.groups[i]) return 0;
        return pack(exceeds(i, kMostInWarp) && !exceeds(i, p.most_for_block), 1);
      },
      [&](u32 i, u64 before, u64 own) {
        if (own == 0) return;
        const u32 number = low_of(before);
        s.starts[number] = i;
        if (high_of(own) != 0) s.block_groups[high_of(before)] = number;
        if (exceeds(i, p.most_for_block)) s.grid_groups[i / p.most_for_block] = number;
      });
  if (grid.is_first_thread()) s.starts[low_of(counts)] = p.size();
  grid.sync();
  return {low_of(counts), high_of(counts)};
}

// Returns this thread's part of the count.
DEVICE u32 pick_in_groups(const Grid& grid, const SoftNmsParams& p, SoftNmsShared& shared,
                          GroupCounts counts, float best_score) {
  const SoftNmsScratch& s = p.scratch;
  u32 counted = 0;
  // The grid's groups, and then this block's.
  const u32 for_grid = s.grid_groups.length;
  const u32 for_block = (counts.for_blocks + grid.blocks() - 1 - grid.block()) / grid.blocks();
  for (u32 job = 0; job < for_grid + for_block; ++job) {
    const u32 number = job < for_grid
                           ? s.grid_groups[job]
                           : s.block_groups[(job - for_grid) * grid.blocks() + grid.block()];
    if (number == kNone) continue;
    const Span group = p.group(number);
    if (group.end - group.begin <= kWindow) {
      counted += pick_in_window(p, shared.picking.window, group);
    } else {
      const bool whole_grid = job < for_grid;
      if (!whole_grid) clear(shared.picking.board);
      Board& board = whole_grid ? s.boards[job] : shared.picking.board;
      counted += Rounds(grid, p, shared.picking.window, board, group, whole_grid)
                     .run(key_of(best_score, 0));
    }
    __syncthreads();
  }
  // Groups that take one warp start at the last block, which is the likeliest to be idle.
  const u32 first = warp_id() * grid.blocks() + grid.blocks() - 1 - grid.block();
  for (u32 number = first; number < counts.all; number += grid.warps()) {
    const Span group = p.group(number);
    if (group.end - group.begin <= kMostInWarp) counted += pick_in_warp(p, group);
  }
  return counted;
}

INB_KERNEL(soft_nms, SoftNmsParams, kBlockThreads, 1) {
  __shared__ SoftNmsShared shared;
  const SoftNmsScratch& s = p.scratch;
  Grid grid(s.grid);
  if (p.size() == 0) {
    if (grid.is_first_thread()) p.count.set_integer(0, 0);
    return;
  }
  for (u32 i = grid.block(); i < s.boards.length; i += grid.blocks()) clear(s.boards[i]);
  grid.for_each(s.grid_groups.length, [&](u64 i) { s.grid_groups[i] = kNone; });

  Intake intake;
  GroupCounts counts;
  const u32 bits = group_bits(grid, p);
  if (bits == 0) {
    grid.for_each(p.size(), [&](u32 i) { intake.load(p, i, i); });
    counts = list_one_group(grid, p);
  } else {
    const auto key = [&](u32 i, u32 word) -> u32 { return p.groups.get_integer(i) >> 32 * word; };
    sort(grid, s.sort, shared.sort, p.size(), bits, key, [&](u32 position, u32 i, u32) {
      s.groups[position] = p.groups.get_integer(i);
      intake.load(p, position, i);
    });
  }
  const u32 best = low_of(~grid.reduce(intake.best, Greater{}));
  const float best_score = p.scores.get_real<float>(best);
  if (bits != 0) counts = list_groups(grid, p);

  const u32 picked = pick_in_groups(grid, p, shared, counts, p.decay.stand_in(best_score));
  const u32 kept = min(grid.reduce(intake.counted + picked, Sum{}), p.limit);
  if (grid.is_first_thread()) p.count.set_integer(kept, 0);
  const auto key = [&](u32 i, u32) { return score_key(s.results[i]); };
  sort(grid, s.sort, shared.sort, p.size(), 32, key, [&](u32 rank, u32 i, u32) {
    if (rank >= kept) return;
    p.keep.set_integer(i, rank);
    p.decayed.set_real(s.results[i], rank);
  });
}
