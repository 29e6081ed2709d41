// What the phases of Soft-NMS share. A box is known by its position, in the order of group and then
// index. A box whose score is 0 has been picked or has left.
#pragma once

#include "boxes/soft_nms_decay.cuh"
#include "common/sort.cuh"

// The largest group that a warp takes alone.
FOR_HOST constexpr u32 kMostInWarp = 2 * kLanes;
// The most boxes that a block decides at once.
constexpr u32 kWindow = 128;
constexpr u32 kBins = kBlockThreads;

// Through this, the blocks that share a group agree on each round's window. The counters are never
// reset: readers subtract what they saw last.
struct Board {
  float4 boxes[kWindow];
  float scores[kWindow];
  u32 positions[kWindow];
  u32 bins[kBins];
  u64 best;
  u32 entries;
};

struct SoftNmsScratch {
  GridSpace grid;
  SortSpace sort;
  // By position.
  Array<u32> original;
  Array<float4> boxes;
  Array<float> scores;
  Array<i64> groups;
  // By index: the score to report, or a negative number for none.
  Array<float> results;
  // Each group's first position, and then the number of boxes.
  Array<u32> starts;
  // The groups that take a block.
  Array<u32> block_groups;
  // At a group's start over `most_for_block`, that group if it takes the grid. Otherwise kNone.
  Array<u32> grid_groups;
  // For each entry of `grid_groups`, the board of that group.
  Array<Board> boards;
};

struct SoftNmsParams : SoftNmsViews {
  SoftNmsScratch scratch;
  Decay decay;
  u32 keeps_zeros;
  u32 limit;
  u32 most_for_block;

  DEVICE u32 size() const { return boxes.shape[0]; }
  DEVICE Span group(u32 number) const {
    return {scratch.starts[number], scratch.starts[number + 1]};
  }

  // Returns how many boxes this adds to the result. Where zeros are kept, all were counted on
  // entry.
  DEVICE u32 record_pick(u32 position, float score) const {
    scratch.results[scratch.original[position]] = score;
    return !keeps_zeros;
  }
};

// Its slots are in the order of position, so that the first of equal scores has the lowest index.
struct Window {
  float4 boxes[kWindow];
  u64 keys[kWindow];
  u32 positions[kWindow];
  u32 entangled[kWindow];  // Whether the box has a weight below 1 with any other.
  union {
    float weights[kWindow * (kWindow + 1) / 2];
    // Between windows.
    struct {
      float4 picks[kWindow];  // In order, and then boxes that overlap none.
      u32 bins[kBins];
      u32 of_warps[kBlockWarps];
      u32 unsorted[kWindow];
    } later;
  };
};

union SoftNmsShared {
  SortShared sort;
  struct {
    Window window;
    Board board;  // For a group that has only this block.
  } picking;
};

DEVICE float4 box_from_lane(float4 box, u32 lane) {
  return make_float4(from_lane(box.x, lane), from_lane(box.y, lane), from_lane(box.z, lane),
                     from_lane(box.w, lane));
}

struct Greater {
  DEVICE u64 operator()(u64 a, u64 b) const { return max(a, b); }
};
