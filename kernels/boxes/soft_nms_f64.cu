// Soft-NMS where the boxes or the scores are f64, as the plain sequential loop in f64. Boxes are
// sorted by group, a block takes each group one pick at a time, and a last sort by final score
// merges the groups. src/ops/boxes/soft_nms/decay.rs has the same arithmetic.

#include "boxes/score_key.cuh"
#include "boxes/soft_nms_decay.cuh"
#include "common/exponential.cuh"
#include "common/sort.cuh"

struct alignas(16) Corners {
  double x1, y1, x2, y2;
};

struct WideScratch {
  GridSpace grid;
  SortSpace sort;
  // By position, in the order of group and then index. A score of 0 has been picked or has left.
  Array<u32> original;
  Array<Corners> boxes;
  Array<double> scores;
  Array<u32> starts;      // Each group's first position, and then the number of boxes.
  Array<double> results;  // By index: the score to report, or a negative number for none.
};

struct WideParams : SoftNmsViews {
  WideScratch scratch;
  DecayRule<double> rule;
  u32 keeps_zeros, limit;

  DEVICE u32 size() const { return boxes.shape[0]; }

  DEVICE double area(const Corners& box) const {
    return (box.x2 - box.x1 + rule.offset) * (box.y2 - box.y1 + rule.offset);
  }

  DEVICE double lowered(double score, const Corners& pick, const Corners& box) const {
    const double shared = fmax(fmin(pick.x2, box.x2) - fmax(pick.x1, box.x1) + rule.offset, 0.) *
                          fmax(fmin(pick.y2, box.y2) - fmax(pick.y1, box.y1) + rule.offset, 0.);
    if (shared == 0 || !isfinite(score)) return score;
    const double iou = shared / (area(pick) + area(box) - shared);
    if (!(iou > rule.threshold)) return score;
    score *= rule.method == kGaussian ? decay(fmin(iou * iou * rule.rate, kVanished<double>))
             : rule.method == kLinear ? 1 - iou
                                      : 0;
    return score < rule.least ? 0 : score;
  }
};

DEVICE void load(const WideParams& p, u32 position, u32 i) {
  const auto side = [&](u32 k) { return p.boxes.get_real<double, kInlineUsual>(i, k); };
  Corners box = {side(0), side(1), side(2), side(3)};
  const double score = p.scores.get_real<double, kInlineUsual>(i);
  const bool finite = isfinite(box.x1) && isfinite(box.y1) && isfinite(box.x2) && isfinite(box.y2);
  if (!finite || !isfinite(score)) warn(p.warnings, kNotFinite);
  if (!finite) box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
  // If disjoint boxes decay too, they may as well be identical.
  if (p.rule.threshold < 0) box = {0, 0, 1, 1};
  p.scratch.original[position] = i;
  p.scratch.boxes[position] = box;
  p.scratch.scores[position] = score < p.rule.least ? 0 : score;
  // A box that falls to zero lowers only other zeros, so it needs no turn as a pick.
  p.scratch.results[i] = p.keeps_zeros && !(score < 0) ? 0 : -1;
}

// Lower is better. The position is kNone if no box is left.
struct Candidate {
  u64 key = ~0ull;
  u32 position = kNone;

  DEVICE Candidate or_better(const Candidate& other) const {
    return other.key < key || (other.key == key && other.position < position) ? other : *this;
  }

  DEVICE Candidate best_in_warp() const {
    Candidate best = *this;
    for (u32 step = 1; step < kLanes; step *= 2) {
      best = best.or_better({__shfl_xor_sync(kAllLanes, best.key, step),
                             __shfl_xor_sync(kAllLanes, best.position, step)});
    }
    return best;
  }

  // Includes a barrier.
  DEVICE Candidate best_in_block() const {
    __shared__ u64 keys[kBlockWarps];
    __shared__ u32 positions[kBlockWarps];
    const Candidate of_warp = best_in_warp();
    __syncthreads();
    if (lane_id() == 0) keys[warp_id()] = of_warp.key, positions[warp_id()] = of_warp.position;
    __syncthreads();
    return Candidate{keys[lane_id()], positions[lane_id()]}.best_in_warp();
  }
};

// Each thread keeps to its own positions, so only the choice of a pick needs a barrier.
DEVICE void pick_in_group(const WideParams& p, Span group) {
  u32 pick = kNone;
  for (u32 picks = 0; picks <= p.limit; ++picks) {
    Candidate best;
    for (u32 own = group.begin + thread_id(); own < group.end; own += kBlockThreads) {
      double& score = p.scratch.scores[own];
      if (own == pick) {
        p.scratch.results[p.scratch.original[own]] = score;
        score = 0;
      } else if (score != 0 && pick != kNone) {
        score = p.lowered(score, p.scratch.boxes[pick], p.scratch.boxes[own]);
      }
      if (score != 0) best = best.or_better({score_key(score), own});
    }
    pick = best.best_in_block().position;
    if (pick == kNone) return;
  }
}

INB_KERNEL(soft_nms_f64, WideParams, kBlockThreads, 1) {
  __shared__ SortShared shared;
  Grid grid(p.scratch.grid);
  const auto group_of = [&](u32 i) { return p.groups.get_integer(i); };
  sort(
      grid, p.scratch.sort, shared, p.size(), p.groups.present() ? 64 : 1,
      [&](u32 i, u32 word) -> u32 { return group_of(i) >> 32 * word; },
      [&](u32 position, u32 i, u32) { load(p, position, i); });
  grid.sync();

  const auto starts_group = [&](u32 position) -> u32 {
    return position == 0 ||
           group_of(p.scratch.original[position - 1]) != group_of(p.scratch.original[position]);
  };
  const u32 groups = grid.scan(p.size(), starts_group, [&](u32 position, u32 before, u32 starts) {
    if (starts) p.scratch.starts[before] = position;
  });
  if (grid.is_first_thread()) p.scratch.starts[groups] = p.size();
  grid.sync();

  for (u32 group = grid.block(); group < groups; group += grid.blocks()) {
    pick_in_group(p, {p.scratch.starts[group], p.scratch.starts[group + 1]});
  }
  grid.sync();

  u32 counted = 0;
  grid.for_each(p.size(), [&](u32 i) { counted += !(p.scratch.results[i] < 0); });
  const u32 kept = min(grid.reduce(counted, Sum{}), p.limit);
  if (grid.is_first_thread()) p.count.set_integer(kept, 0);
  sort(
      grid, p.scratch.sort, shared, p.size(), 64,
      [&](u32 i, u32 word) { return low_of(score_key(p.scratch.results[i]) >> 32 * word); },
      [&](u32 rank, u32 i, u32) {
        if (rank >= kept) return;
        p.keep.set_integer(i, rank);
        p.decayed.set_real(p.scratch.results[i], rank);
      });
}
