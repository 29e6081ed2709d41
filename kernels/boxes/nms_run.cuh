// Exact greedy NMS of a batch of images in one launch, with a team of blocks for each image.
//
// Boxes are sorted by score, and then decided in waves, best first. Around a detector's objects,
// the survivors of one wave drop most of the rest. Where they do not, the sparse route takes over,
// whose cost follows the number of near pairs. What that leaves, which is long chains and heaps of
// duplicates, goes back to waves. Timing changes which route decides a box, but each gives the
// greedy answer, so the result is always the same.
//
// Each kernel that runs this has an image of its own, so that a first call inflates only one.

#pragma once

#define INB_REREAD_THREAD_ID

#include "boxes/nms_rank.cuh"
#include "boxes/nms_sparse.cuh"
#include "boxes/nms_wave.cuh"

union NmsShared {
  SortShared sort;
  Wave wave;
};

// Whether waves like this one would finish sooner than the sparse route. `share` is the part of the
// other boxes that it can be expected to drop, and `wanted` the room left in the output. Costs
// are in microseconds of one block on an H100.
DEVICE bool waves_are_quicker(u32 blocks, float undecided, float survivors, float share,
                              float wanted) {
  const float others = undecided - kWave, progress = kWave + share * others;
  const float wave = 11.f * blocks + 70.f + 6e-5f * survivors * others;
  const float sparse = 40.f * blocks + 0.2f * undecided;
  return undecided * wave <= progress * sparse ||
         (wanted + survivors / 2) * wave <= survivors * sparse;
}

// Outputs the kept boxes, and returns their number.
DEVICE u32 suppress(Grid& grid, const Image& image, NmsShared& shared) {
  const NmsParams& p = image.p;
  Wave& wave = shared.wave;
  NearBoxes index(image);
  u32 kept = 0, cursor = 0, in_waves = 0;
  // The undecided boxes outside the previous wave, before its survivors dropped any.
  u32 others = image.size;
  // From this rank on, boxes are in the index, and are output at the end.
  u32 first_indexed = kNone;

  while (cursor < image.size) {
    const u32 start = cursor;
    const bool indexed = first_indexed != kNone, is_first = start == 0 && !indexed;
    const u32 undecided = image.size - in_waves - (is_first ? 0 : image.filtered());
    const u32 size = pick_wave(image, wave, cursor, is_first);
    if (size == 0) break;
    compare_wave(grid, image, wave, size);
    grid.sync();
    const Verdict verdict = decide_wave(image, wave, size);
    const u32 survivors = verdict.survivors, rank = wave.ranks[thread_id()];

    if (indexed) {
      if (grid.block() == 0 && thread_id() < size) {
        image.fate(rank) = verdict.kept ? kSpent : kDropped;
      }
      leave_survivors(wave, verdict);
      // In a heap of duplicates, a few survivors drop many boxes each, so several warps share each.
      const u32 parts = min(grid.warps() / max(survivors, 1u), 255u) | 1;
      spend_kept(grid, image, index, cursor < image.size ? survivors : 0, parts,
                 [&](u32 i) { return wave.ranks[i]; });
      continue;
    }

    const bool is_last = size == undecided || survivors >= p.limit - kept;
    if (!is_last && p.scratch.blocker_counts.length != 0) {
      // Estimates the share of the remaining boxes that this wave's survivors would drop. Each of
      // those faces the whole wave, while a box within it faced half on average: hence the 2.
      const float here = 1.f - survivors * (1.f / kWave);
      const float last_time = is_first ? 1.f : 1.f - 1.f * undecided / others;
      const float share = fminf(2.f * fminf(here, last_time), 1.f);
      if (!waves_are_quicker(grid.blocks(), undecided, survivors, share, p.limit - kept)) {
        cursor = first_indexed = start;
        if (run_sparse_route(grid, image, index, shared.sort, start, undecided) == 0) break;
        continue;
      }
    }

    if (grid.block() == 0 && verdict.kept) image.output(kept + verdict.position, rank);
    kept += survivors;
    if (is_last) break;
    in_waves += size;
    others = undecided - size;
    leave_survivors(wave, verdict);
    filter_by_survivors(grid, image, wave, survivors, cursor);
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
  if (grid.is_first_thread()) p.counts.set_integer(kept, image.index);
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
}

DEVICE void run_image(Grid& grid, Image image) {
  __shared__ NmsShared shared;
  image.size = rank_boxes(grid, image, shared.sort);
  finish_output(grid, image, suppress(grid, image, shared));
}

DEVICE void run_batch(const NmsParams& p, Calls calls) {
  Grid grid(p.scratch.grid);
  const u32 images = p.boxes.shape[0], teams = min(images, grid.blocks());
  const u32 team = grid.split(teams, p.scratch.arrivals);
  if (team >= teams) return;
  for (u32 index = team; index < images; index += teams) {
    if (index != team) grid.sync();
    run_image(grid, {p, calls, team, index});
  }
}
