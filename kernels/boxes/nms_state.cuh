// What the phases of NMS share. After the sort, a box is known by its rank: lower is better.
#pragma once

#include "boxes/box_index.cuh"
#include "boxes/box_tree.cuh"
#include "common/alarm.cuh"
#include "common/sort.cuh"

// A box's fate is what has been decided about it. It leaves kUndecided once and for all, so a stale
// read only delays a decision.
enum Fate : u8 {
  kDropped = 0,
  kUndecided = 1,  // The only odd value, so that one bit of a fate tells.
  kKept = 2,
  kSpent = 4,  // Kept, and every box that it suppresses is dropped.
};

constexpr u32 kBlockers = 16;
FOR_HOST constexpr u32 kFatesAtOnce = sizeof(uint4);

struct alignas(16) Blockers {
  u32 ranks[kBlockers];
};

struct NmsScratch {
  GridSpace grid;
  Array<u32> arrivals;
  // `ranks_a_team` for each team.
  Array<u32> original;
  Array<Upright<float>> boxes;  // Only one of these three is not empty.
  Array<WideBox> wide_boxes;
  Array<Turned<double>> turned_f64;
  Array<Core> cores;
  Array<i64> groups;
  Array<u8> fates;
  Array<Blockers> blockers;  // Before that, the room in which a tree's boxes are ordered.
  Array<u8> blocker_counts;  // Empty if waves are always quicker.
  // A copy for each team.
  SortSpace sort;
  Array<u32> candidates;  // Empty without a score threshold.
  Array<u8> chosen;       // By index. Empty when the output is by score.
  Array<uint4> bands;
  Array<u32> own_words;
  Array<u32> filtered;
  IndexSpace index;
  BoundsTree<BoxBounds> tree;  // Empty if the hash serves any boxes under the rule.
  u32 ranks_a_team;
};

struct NmsParams {
  View<3> boxes;
  View<2> scores, groups, keep;
  View<1> lengths, counts, warnings;
  Alarm bad_lengths;
  NmsScratch scratch;
  double score_threshold;
  Rule rule;
  u32 limit;
  u32 pads;  // Whether the rest of a row of `keep` is set to -1.
};

// The calls that a kernel serves.
enum Calls {
  kPlain,  // One image of upright f32 boxes, with aligned f32 scores and no tree.
  kRotatedF64,
  kOthers,
  kOthersWithTree,
};

// The image that a team of blocks is working on, and its boxes by rank.
struct Image {
  const NmsParams& p;
  Calls calls;  // Known at compile time, so each kernel drops the others' code.
  u32 team, index;
  u32 size = 0;  // The boxes that have a rank.

  DEVICE bool is_plain() const { return calls == kPlain; }
  DEVICE bool has_tree_code() const { return calls == kRotatedF64 || calls == kOthersWithTree; }
  DEVICE BoxKind kind() const { return is_plain() ? kUpright32 : p.rule.kind; }
  // How many boxes waves have dropped outside themselves.
  DEVICE u32& filtered() const { return p.scratch.filtered.copy(team)[0]; }

  DEVICE u32 slot(u32 rank) const { return team * p.scratch.ranks_a_team + rank; }
  DEVICE u32& original(u32 rank) const { return p.scratch.original[slot(rank)]; }
  DEVICE Core& core(u32 rank) const { return p.scratch.cores[slot(rank)]; }
  DEVICE u8& fate(u32 rank) const { return p.scratch.fates[slot(rank)]; }
  DEVICE i64 group(u32 rank) const { return p.groups.present() ? p.scratch.groups[slot(rank)] : 0; }
  // Boxes whose tags differ are of different groups.
  DEVICE u32 tag(u32 rank) const { return p.groups.present() ? mix_wide(0, group(rank)) : 0; }

  // For a pair whose cores overlap.
  DEVICE bool suppresses(u32 better, u32 worse) const {
    const NmsScratch& s = p.scratch;
    const Rule& rule = p.rule;
    const bool same_group = group(better) == group(worse);
    if (calls == kRotatedF64) {
      return same_group && turned_f64_suppresses(s.turned_f64[slot(better)],
                                                 s.turned_f64[slot(worse)], rule.wide_threshold);
    }
    if (kind() == kUpright32) {
      const Upright<float> a = s.boxes[slot(better)], b = s.boxes[slot(worse)];
      return same_group & a.suppresses(b, rule.threshold, rule.offset, rule.arithmetic);
    }
    return same_group &&
           wide_box_suppresses(s.wide_boxes[slot(better)], s.wide_boxes[slot(worse)], rule.kind,
                               rule.wide_threshold, rule.offset, rule.arithmetic);
  }

  // Makes this box the one at `position` among the kept ones, by falling score.
  DEVICE void output(u32 position, u32 rank) const {
    if (position >= p.limit) return;
    if (p.scratch.chosen.length != 0) {
      p.scratch.chosen.copy(team)[original(rank)] = true;
    } else {
      p.keep.set_integer(original(rank), index, position);
    }
  }
};
