// Finds the blocks of a launch that are resident together, and so can wait for each other.
//
// A cooperative launch starts only when all of its blocks fit at once, and so waits for any long
// kernel of another stream. Here block 0 calls the roll instead. The blocks that answer in time are
// numbered and do all the work, and a block that starts later has nothing to do.
//
// Scratch holds garbage until block 0 has zeroed the roll. It says so on a notice, which is found
// by the roll's address. Two launches may share a notice, which can only cost them some blocks.
#pragma once

#include "common/prelude.cuh"

struct Numbering {
  u32 block, blocks;

  DEVICE bool is_late() const { return block >= blocks; }
};

namespace roll_call {

constexpr u32 kNoticeBits = 10;
// Added to the address on a notice while the roll is not zeroed yet.
constexpr u64 kPreparing = 1;
// Waits are counted in reads of global memory, each of which takes about a third of a microsecond.
constexpr u32 kLeastReads = 16, kMostReads = 512;
// The roll counts the answers in its low half. Block 0 closes it early by writing the number of
// blocks to the high half.
constexpr u32 kHalf = 16;

// Each launch takes its notice down again.
static __device__ u64 notices[1 << kNoticeBits];

DEVICE u32 answers_in(u32 roll) { return roll % (1 << kHalf); }

// A few blocks would take much longer than all, so it is worth waiting longer for more.
DEVICE bool has_waited_enough(u32 reads, u32 present) {
  return reads >= kMostReads || reads * present * present >= kLeastReads * gridDim.x * gridDim.x;
}

DEVICE Numbering call(u32& roll, u32& arrivals, u64& notice, u64 address) {
  store_fresh(notice, address + kPreparing);
  roll = arrivals = 0;
  __threadfence();
  u32 answers = 0;
  for (u32 reads = 0; answers + 1 < gridDim.x && !has_waited_enough(reads, answers + 1); ++reads) {
    store_fresh(notice, address);
    INB_SPIN();
    answers = load_fresh(roll);
  }
  store_fresh(notice, u64{0});
  while (answers + 1 < gridDim.x) {
    const u32 found = atomicCAS(&roll, answers, answers | (answers + 1) << kHalf);
    if (found == answers) break;
    answers = found;
  }
  return {0, answers + 1};
}

DEVICE Numbering answer(u32& roll, const u64& notice, u64 address) {
  u32 reads = 0;
  for (u64 posted; (posted = load_after_writes(notice)) != address;) {
    if (posted != address + kPreparing && ++reads == kLeastReads) return {};
    INB_SPIN();
  }
  u32 state = atomicAdd(&roll, 1) + 1;
  const u32 block = answers_in(state);
  // A closed roll is greater than any number of blocks.
  while (state + 1 < gridDim.x) {
    INB_SPIN();
    state = load_fresh(roll);
  }
  return {block, state >> kHalf ? state >> kHalf : gridDim.x};
}

}  // namespace roll_call

// For one thread of each block. `roll` and `arrivals` are scratch, and the latter is left zeroed.
static __device__ __noinline__ Numbering number_block(u32& roll, u32& arrivals) {
  using namespace roll_call;
  const u64 address = reinterpret_cast<uintptr_t>(&roll);
  u64& notice = notices[address * 0x9E3779B97F4A7C15 >> (64 - kNoticeBits)];
  return blockIdx.x == 0 ? call(roll, arrivals, notice, address) : answer(roll, notice, address);
}
