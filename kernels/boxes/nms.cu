// Exact greedy NMS of a batch of images in one launch, with a team of blocks for each image.
//
// Boxes are sorted by score, and then decided in waves, best first. Around a detector's objects, the
// survivors of one wave drop most of the rest. Where they do not, the sparse route takes over, whose
// cost follows the number of near pairs. What that leaves, which is long chains and heaps of
// duplicates, goes back to waves. Timing changes which route decides a box, but each gives the
// greedy answer, so the result is always the same.

#include "boxes/nms_rank.cuh"
#include "boxes/nms_sparse.cuh"
#include "boxes/nms_wave.cuh"

union NmsShared {
  SortShared sort;
  Wave wave;
};

// Whether waves like this one would finish sooner than the sparse route. `share` is the part of the
// other boxes that it can be expected to drop, and `wanted` the room left in the output. The
// constants are microseconds on an H100.
DEVICE bool waves_are_quicker(u32 blocks, float undecided, float survivors, float share,
                              float wanted) {
  const float others = undecided - kWave, progress = kWave + share * others;
  const float waves = fminf(undecided / progress, ceilf(wanted / survivors));
  const float wave = 6.f + (48.f + 4e-5f * survivors * others) / blocks;
  return others <= 0.f || waves <= 1.f || waves * wave <= 35.f + 0.26f * undecided / blocks;
}

// Outputs the kept boxes, and returns their number.
DEVICE u32 suppress(Grid& grid, const Image& image, Wave& wave) {
  const NmsParams& p = image.p;
  BoxIndex index(p.scratch.index, image.team, p.rule);
  u32 kept = 0, cursor = 0, undecided = image.size;
  // From this rank on, boxes are in the index, and are output at the end.
  u32 first_indexed = kNone;
  float share_dropped = 1.f;

  while (undecided != 0 && cursor < image.size && kept < p.limit) {
    const u32 start = cursor;
    const bool indexed = first_indexed != kNone;
    const u32 size = pick_wave(image, wave, cursor, start == 0 && !indexed);
    compare_wave(grid, image, wave, size);
    grid.sync();
    const Verdict verdict = decide_wave(image, wave, size);
    const u32 survivors = verdict.survivors, rank = wave.ranks[threadIdx.x];

    if (indexed) {
      if (grid.block() == 0 && threadIdx.x < size) {
        image.fate(rank) = verdict.kept ? kSpent : kDropped;
      }
      leave_survivors(wave, verdict);
      // A few survivors of a heap have much to drop, so spare warps help them.
      const u32 parts = min(grid.warps() / max(survivors, 1u), 255u) | 1;
      spend_kept(grid, image, index, cursor < image.size ? survivors : 0, parts,
                 [&](u32 i) { return wave.ranks[i]; });
      continue;
    }

    // A box of this wave had half as many better ones to be dropped by as the others have.
    const float share = fminf(2.f * fminf(1.f - 1.f * survivors / size, share_dropped), 1.f);
    if (p.scratch.blockers.length != 0 &&
        !waves_are_quicker(grid.blocks(), undecided, survivors, share, p.limit - kept)) {
      cursor = first_indexed = start;
      undecided = run_sparse_route(grid, image, index, start, undecided);
      continue;
    }

    if (grid.block() == 0 && verdict.kept) image.output(kept + verdict.position, rank);
    kept += survivors;
    const u32 others = undecided - size;
    if (others == 0 || kept >= p.limit) break;
    leave_survivors(wave, verdict);
    undecided = filter_by_survivors(grid, image, wave, survivors, cursor);
    share_dropped = 1.f - 1.f * undecided / others;
  }

  if (first_indexed != kNone) {
    const auto is_kept = [&](u32 i) -> u32 { return image.fate(first_indexed + i) >= kKept; };
    kept += grid.scan(image.size - first_indexed, is_kept, [&](u32 i, u32 before, u32 own) {
      if (own) image.output(kept + before, first_indexed + i);
    });
  }
  return min(kept, p.limit);
}

DEVICE void finish_output(Grid& grid, const Image& image, u32 kept) {
  const NmsParams& p = image.p;
  const Array<u8> chosen = p.scratch.chosen.copy(image.team);
  if (chosen.length != 0) {
    grid.sync();
    const auto is_chosen = [&](u32 i) -> u32 { return chosen[i]; };
    grid.scan(chosen.length, is_chosen, [&](u32 i, u32 before, u32 own) {
      if (own) p.keep.set_integer(i, image.index, before);
    });
  }
  if (p.pads) {
    grid.for_each(p.keep.shape[1] - kept,
                  [&](i64 i) { p.keep.set_integer(-1, image.index, kept + i); });
  }
  if (grid.is_first_thread()) p.counts.set_integer(kept, image.index);
}

INB_KERNEL(nms, NmsParams, kBlockThreads, 1) {
  __shared__ NmsShared shared;
  Grid grid(p.scratch.grid);
  const u32 images = p.boxes.shape[0], teams = min(images, grid.blocks());
  const u32 team = grid.split(teams, p.scratch.arrivals);
  if (team >= teams) return;
  for (u32 index = team; index < images; index += teams) {
    if (index != team) grid.sync();
    Image image{p, team, index};
    image.size = rank_boxes(grid, image, shared.sort);
    finish_output(grid, image, suppress(grid, image, shared.wave));
  }
}
