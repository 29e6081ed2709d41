// The blocks of a launch that are resident together, so that it can run many phases: barriers,
// loops, reductions and the one scan. Every thread calls each member together. No result depends on
// the number of blocks, and a kernel with a grid reads neither blockIdx nor gridDim.
#pragma once

#include "common/roll_call.cuh"
#include "common/view.cuh"
#include "common/warp.cuh"

FOR_HOST constexpr u32 kBlockThreads = 1024;
constexpr u32 kBlockWarps = kBlockThreads / kLanes;
// The host launches no more, so that scratch sizes do not depend on the device.
FOR_HOST constexpr u32 kMostBlocks = 256;
// Words between the barrier counters of two teams.
FOR_HOST constexpr u32 kArrivalSpacing = 8;

struct GridSpace {
  Array<u64> totals;    // Two for each block: alternate exchanges use alternate halves.
  Array<u32> counters;  // The roll, and the arrivals at barriers.
};

struct Span {
  u32 begin, end;
};

template <typename T>
struct Prefix {
  T before, total;
};

// Extends sums within each warp, up to and with this thread's `own`, to the block.
DEVICE Prefix<u32> block_prefix(u32 own, u32 through) {
  __shared__ u32 of_warps[kBlockWarps];
  __syncthreads();
  if (lane_id() == kLanes - 1) of_warps[warp_id()] = through;
  __syncthreads();
  const u32 listed = of_warps[lane_id()];
  return {warp_reduce(lane_id() < warp_id() ? listed : 0, Sum{}) + through - own,
          warp_reduce(listed, Sum{})};
}

// The sum over this block's threads before this one, and over all. Both include a barrier.
DEVICE Prefix<u32> block_scan(u32 value) { return block_prefix(value, warp_inclusive_sum(value)); }
DEVICE Prefix<u32> block_count(bool vote) {
  return block_prefix(vote, __popc(lanes_where(vote) & lanes_below()) + vote);
}

// The blocks that share barriers. It is in shared memory, as most kernels have no register to
// spare.
struct Team {
  Numbering numbering;
  u32 first_block;  // Among all of the grid's.
  u32 arrivals_due;
  u32* arrivals;
};

DEVICE Team& own_team() {
  __shared__ Team team;
  return team;
}

__device__ __noinline__ inline void wait_for_team(Team& team) {
  const u32 due = team.arrivals_due += team.numbering.blocks;
  add_after_writes(*team.arrivals, 1);
  while (static_cast<i32>(load_after_writes(*team.arrivals) - due) < 0) INB_SPIN();
}

class Grid {
 public:
  // A kernel makes one grid, first of all. A block that has come too late for it ends here.
  DEVICE explicit Grid(const GridSpace& space) : totals_(space.totals) {
    if (thread_id() == 0) {
      u32 &roll = space.counters[0], &arrivals = space.counters[1];
      own_team() = {gridDim.x == 1 ? Numbering{0, 1} : number_block(roll, arrivals), 0, 0,
                    &arrivals};
    }
    __syncthreads();
    if (own_team().numbering.is_late()) ptx::exit();
  }

  DEVICE u32 block() const { return own_team().numbering.block; }
  DEVICE u32 blocks() const { return own_team().numbering.blocks; }
  DEVICE bool is_first_thread() const { return block() == 0 && thread_id() == 0; }
  DEVICE u32 warps() const { return blocks() * kBlockWarps; }
  // Consecutive numbers lie in different blocks, so that a little work spreads over the device.
  DEVICE u32 warp() const { return warp_id() * blocks() + block(); }

  // Afterwards, every thread sees what any thread wrote before.
  DEVICE void sync() const {
    __syncthreads();
    if (blocks() == 1) return;
    if (thread_id() == 0) wait_for_team(own_team());
    __syncthreads();
  }

  // Cuts the grid into equal teams, each a grid of its own from here on, and returns this block's.
  // Blocks that are left over get `teams` or more, and must return.
  DEVICE u32 split(u32 teams, const Array<u32>& arrivals) {
    if (teams == 1) return 0;
    const u32 size = blocks() / teams, team = block() / size, within = block() % size;
    if (size > 1) {
      if (block() == 0 && thread_id() < teams) arrivals[thread_id() * kArrivalSpacing] = 0;
      sync();
    }
    __syncthreads();
    if (thread_id() == 0 && team < teams) {
      own_team() = {{within, size}, team * size, 0, &arrivals[team * kArrivalSpacing]};
    }
    __syncthreads();
    return team;
  }

  // Calls visit(i) once for each i below count.
  template <typename Index, typename Visit>
  DEVICE void for_each(Index count, Visit visit) const {
    for (Index i = warp() * kLanes + lane_id(); i < count; i += warps() * kLanes) visit(i);
  }

  // Likewise visit(i, true), but keeps warps whole: spare lanes get visit(i, false).
  template <typename Index, typename Visit>
  DEVICE void for_each_in_step(Index count, Visit visit) const {
    for (Index i = warp() * kLanes; i < count; i += warps() * kLanes) {
      visit(i + lane_id(), i + lane_id() < count);
    }
  }

  // Calls visit(i) with one whole warp for each i below count.
  template <typename Index, typename Visit>
  DEVICE void for_each_by_warp(Index count, Visit visit) const {
    for (Index i = warp(); i < count; i += warps()) visit(i);
  }

  // This warp's share when the first `blocks` blocks cut `count` items into runs, in order.
  DEVICE Span run_of_warp(u32 count, u32 blocks) const {
    const u32 length = ceil_div(count, blocks * kBlockThreads) * kLanes;
    const u64 begin = u64{block() * kBlockWarps + warp_id()} * length;
    return {static_cast<u32>(min(begin, u64{count})),
            static_cast<u32>(min(begin + length, u64{count}))};
  }

  // Combines one value from each thread. Includes a barrier.
  template <typename T, typename Combine>
  DEVICE T reduce(T value, Combine combine) {
    return exchange(warp_reduce(value, combine), combine).total;
  }

  // Calls emit(i, the sum of the weights before i, weight(i)) for each i below count, and returns
  // the sum of all. Each weight is taken twice, so emit may change none but its own. There is a
  // barrier before the first emit, and none after the last.
  template <typename Weight, typename Emit>
  DEVICE auto scan(u32 count, Weight weight, Emit emit) {
    using T = decltype(weight(0u));
    const Span run = run_of_warp(count, blocks());
    const u32 mine = run.begin + lane_id();
    const T first = mine < run.end ? weight(mine) : 0;
    T sum = first;
    for (u32 i = mine + kLanes; i < run.end; i += kLanes) sum += weight(i);
    Prefix<T> prefix = exchange(warp_reduce(sum, Sum{}), Sum{});
    for (u32 i = mine; i - lane_id() < run.end; i += kLanes) {
      const T own = i == mine ? first : i < run.end ? weight(i) : 0;
      const T through = warp_inclusive_sum(own);
      if (i < run.end) emit(i, prefix.before + through - own, own);
      prefix.before += from_lane(through, kLanes - 1);
    }
    return prefix.total;
  }

 private:
  // Combines one value from each warp: over the warps before this one, and over all.
  template <typename T, typename Combine>
  DEVICE Prefix<T> exchange(T of_warp, Combine combine) {
    __shared__ T of_warps[kBlockWarps];
    __shared__ Prefix<T> of_blocks;
    if (lane_id() == 0) of_warps[warp_id()] = of_warp;
    __syncthreads();
    const T listed = of_warps[lane_id()];
    const T in_block = warp_reduce(lane_id() < warp_id() ? listed : T{0}, combine);
    if (warp_id() == 0) {
      const T of_block = warp_reduce(listed, combine);
      if (lane_id() == 0) total_of(block()) = of_block;
    }
    sync();
    if (warp_id() == 0) {
      T before = 0, total = 0;
#pragma unroll 4
      for (u32 other = lane_id(); other < blocks(); other += kLanes) {
        const T value = static_cast<T>(total_of(other));
        total = combine(total, value);
        if (other < block()) before = combine(before, value);
      }
      const Prefix<T> prefix = {warp_reduce(before, combine), warp_reduce(total, combine)};
      if (lane_id() == 0) of_blocks = prefix;
    }
    half_ ^= 1;
    __syncthreads();
    return {combine(of_blocks.before, in_block), of_blocks.total};
  }

  DEVICE u64& total_of(u32 block) const {
    return totals_[2 * (own_team().first_block + block) + half_];
  }

  Array<u64> totals_;
  u32 half_ = 0;
};

// Two counts in one scan.
DEVICE u64 pack(u32 high, u32 low) { return u64{high} << 32 | low; }
DEVICE u32 high_of(u64 packed) { return static_cast<u32>(packed >> 32); }
DEVICE u32 low_of(u64 packed) { return static_cast<u32>(packed); }
