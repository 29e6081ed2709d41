// What the phases of NMS share. After the sort, a box is known by its rank: lower is better.
#pragma once

#include "boxes/box_index.cuh"
#include "boxes/iou.cuh"
#include "common/sort.cuh"

// A box leaves kUndecided once and for all, so a stale read only delays a decision.
enum Fate : u8 {
  kUndecided,
  kDropped,
  kKept,
  kSpent,  // Kept, and every box that it suppresses is dropped.
};

constexpr u32 kBlockers = 16;
constexpr u32 kMostInChunk = 6144;

struct alignas(16) Blockers {
  u32 ranks[kBlockers];
};

// Laid out as `Scratch` in src/ops/boxes/nms/gpu.rs.
struct NmsScratch {
  GridSpace grid;
  SortSpace sort;
  // By rank.
  Array<u32> original;
  Array<float4> boxes;
  Array<i64> groups;
  Array<u8> fates;
  // For one chunk.
  Array<u32> chunk;
  Array<u32> mask;
  // Empty when all boxes fit in one chunk.
  IndexSpace index;
  Array<Blockers> blockers;
  Array<u8> blocker_counts;
};

struct NmsParams {
  View<2> boxes;
  View<1> scores, groups, keep, count, warnings;
  NmsScratch scratch;
  Reach reach;
  float threshold;

  DEVICE u32 size() const { return boxes.shape[0]; }
  DEVICE i64 group(u32 rank) const { return groups.present() ? scratch.groups[rank] : 0; }
};

union NmsShared {
  SortShared sort;
  struct {
    float4 boxes[kBlockWarps][kLanes];
    i64 groups[kBlockWarps][kLanes];
  } tiles;
  u32 kept[kMostInChunk / kLanes];
};
