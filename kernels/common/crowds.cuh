// The order in which blocks take the tiles of a map, to gather the gradient of pooled boxes. One
// under many small boxes has twenty times the usual work, and the launch would end with it if it
// started late. So the crowded tiles go first, and a kernel may share the most crowded among more
// blocks. No sum depends on either.
#pragma once

#include "common/grid.cuh"

// Each patch of bins votes for the tiles at this many places of its footprint.
FOR_HOST constexpr u32 kVotesOfPatch = 4;
FOR_HOST constexpr u32 kMostOfTier = 256;

// Where along an axis, 0 for across, a patch from `first` to `last` casts one of its votes.
DEVICE u32 place_of_vote(u32 vote, u32 axis, u32 first, u32 last) {
  return vote >> axis & 1 ? last - (last - first) / 4 : first + (last - first) / 4;
}

// The places in the list for tiles with `votes` or more. They are enough for all that can have so
// many.
struct Tier {
  u32 votes, begin, end;
};

struct Crowds {
  static constexpr u64 kNoTile = ~u64{0};
  static constexpr u32 kTiers = 2;

  // Tiles share these counters if they are more. A quiet tile may then be listed in place of a
  // crowded one, which costs only time.
  Array<u32> votes;
  Array<u32> filled;
  Array<u64> listed;
  Tier tiers[2];  // Tiles that are shared out, and those that only go early. One may be in both.

  // A barrier must come between this and the votes.
  DEVICE void clear(const Grid& grid) const {
    grid.for_each<u32>(votes.length, [&](u32 i) { votes[i] = 0; });
    grid.for_each<u32>(listed.length, [&](u32 i) { listed[i] = kNoTile; });
    grid.for_each(kTiers, [&](u32 i) { filled[i] = tiers[i].begin; });
  }

  DEVICE void vote_for(u64 tile) const {
    const u32 count =
        atomicAdd(&votes[static_cast<u32>(tile) % static_cast<u32>(votes.length)], 1u) + 1;
#pragma unroll
    for (u32 i = 0; i < kTiers; ++i) {
      if (count != tiers[i].votes) continue;
      const u32 place = atomicAdd(&filled[i], 1u);
      if (place < tiers[i].end) listed[place] = tile;
    }
  }

  // By a whole block. There is a turn for each place in the list, and then one for each tile. Gives
  // kNoTile for an empty place, and for a tile that had an earlier turn.
  template <u32 kThreads>
  DEVICE u64 tile_in_turn(u64 turn) const {
    const u64 tile = turn < listed.length ? listed[turn] : turn - listed.length;
    const u32 earlier = min(turn, listed.length);
    bool is_done = false;
    if (earlier != 0) {
#pragma unroll
      for (u32 i = 0; i < kTiers * kMostOfTier; i += kThreads) {
        is_done |= listed[min(i + threadIdx.x, earlier - 1)] == tile;
      }
    }
    return __syncthreads_or(is_done) ? kNoTile : tile;
  }
};
