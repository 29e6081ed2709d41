// One warp runs at a time, its lanes in random order, until it blocks or is preempted. Warps thus
// get far ahead of each other, which exposes missing barriers and keeps few stacks in the cache.
#include "executor.h"

#include <algorithm>
#include <boost/context/detail/fcontext.hpp>
#include <cstring>
#include <deque>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "shared_memory.h"
#include "stacks.h"
#include "support.h"

sim::Index threadIdx, blockIdx, blockDim, gridDim;

namespace sim {

std::atomic<unsigned> crowding_odds = 8;

namespace {

// Boost's lowest layer, which lets a thread end by switching straight to the next one.
namespace fibers = boost::context::detail;

constexpr unsigned kMaxWarps = 32;
constexpr unsigned kPreemptionOdds = 32;
// More than any wait that a kernel gives up by itself.
constexpr unsigned kMostIdleRounds = 1024;

// A set of numbers below 32, from which the scheduler draws at random.
struct Bag {
  uint8_t items[32];
  unsigned size = 0;

  void add(unsigned item) { items[size++] = item; }
  void fill(unsigned count) {
    std::iota(items, std::end(items), 0);
    size = count;
  }
  unsigned take(Random& random) {
    uint8_t& slot = items[random.below(size)];
    const unsigned item = slot;
    slot = items[--size];
    return item;
  }
};

// A barrier or collective at which some threads wait for the rest.
struct Meeting {
  unsigned arrived = 0;
  Site site;
};

// What the lanes brought to one collective.
struct Exchange {
  uint64_t values[kWarpSize];
  unsigned votes;
};

struct Warp {
  fibers::fcontext_t lanes[kWarpSize];
  Bag ready_lanes;
  Meeting meeting;
  Collective kind;
  // Two suffice: no lane can finish the next collective before all have read this one.
  Exchange exchanges[2];
  unsigned turn = 0;
};

// A thread's copies that have not landed, oldest first, each with the number of its group.
struct CopyQueue {
  std::vector<std::pair<Copy, unsigned>> copies;
  unsigned groups = 0;
};

struct Block {
  unsigned index;
  size_t first_stack;
  Warp warps[kMaxWarps];
  // Those with a ready lane, apart from the running warp.
  Bag ready_warps;
  Meeting barrier;
  unsigned votes = 0, last_votes = 0, exited = 0;
  // The warp of a thread that waits for another block, and where.
  Warp* spinning = nullptr;
  Site spin_site;
  std::vector<char> saved_shared_memory;
  // One for each thread, or none until the block copies.
  std::vector<CopyQueue> copy_queues;
};

// The driver's lock allows one launch at a time.
const Kernel* kernel;
const void* parameters;
Block* block;
Warp* warp;
fibers::fcontext_t host;
Random random;
uint64_t block_barriers_passed;

unsigned line_of(Site site) { return uint64_t(site) >> kSiteLineShift; }

const char* file_of(Site site) {
  return reinterpret_cast<const char*>(uint64_t(site) % (uint64_t(1) << kSiteLineShift));
}

std::string describe(Site site) { return file_of(site) + (":" + std::to_string(line_of(site))); }

[[noreturn]] void fail_in_block(const std::string& problem) {
  fail("kernel %s, block %u: %s", kernel->name, blockIdx.x, problem.c_str());
}

bool same_site(Site a, Site b) {
  return a == b || (line_of(a) == line_of(b) && strcmp(file_of(a), file_of(b)) == 0);
}

[[noreturn]] void fail_divergent(const char* what, Site one, Site other) {
  fail_in_block(std::string("divergent ") + what + ": threads wait at " + describe(one) +
                " and at " + describe(other));
}

// Returns how many threads have arrived, this one included.
[[gnu::always_inline]] inline unsigned arrive(Meeting& meeting, const char* what, Site site) {
  if (meeting.arrived == 0) meeting.site = site;
  if (!same_site(meeting.site, site)) fail_divergent(what, meeting.site, site);
  return ++meeting.arrived;
}

// Whoever is switched to records where the previous fiber stopped.
void record_previous(fibers::transfer_t from) {
  *static_cast<fibers::fcontext_t*>(from.data) = from.fctx;
}

// In a large grid, a warp's stacks have left the cache by its next turn. The misses overlap here.
[[gnu::noinline]] void prefetch_stacks(const Warp& chosen) {
  constexpr size_t kLine = 64, kLines = 4;
  for (const fibers::fcontext_t top : chosen.lanes) {
    for (size_t i = 0; i < kLines; ++i) __builtin_prefetch(static_cast<char*>(top) + i * kLine);
  }
  // The compiler would otherwise drop a call that has no effect.
  asm volatile("");
}

// Runs a ready thread of the block, or the host if there is none, until `self` is chosen again.
// Inlined, like meet_warp, because each return that follows a switch is mispredicted.
[[gnu::always_inline]] inline void switch_from(fibers::fcontext_t* self) {
  fibers::fcontext_t* next = &host;
  if (warp == nullptr || warp->ready_lanes.size == 0) {
    warp = block->ready_warps.size ? &block->warps[block->ready_warps.take(random)] : nullptr;
    if (warp != nullptr) prefetch_stacks(*warp);
  }
  if (warp != nullptr) {
    const unsigned lane = warp->ready_lanes.take(random);
    threadIdx.x = (warp - block->warps) * kWarpSize + lane;
    next = &warp->lanes[lane];
  }
  if (next != self) record_previous(fibers::jump_fcontext(*next, self));
}

fibers::fcontext_t* running_thread() { return &warp->lanes[threadIdx.x % kWarpSize]; }

CopyQueue& own_copy_queue() {
  block->copy_queues.resize(blockDim.x);
  return block->copy_queues[threadIdx.x];
}

// The running warp must have a ready lane.
void preempt_warp() {
  block->ready_warps.add(warp - block->warps);
  warp = nullptr;
}

void wake_block() {
  const unsigned warps = (blockDim.x + kWarpSize - 1) / kWarpSize;
  for (unsigned i = 0; i < warps; ++i) {
    block->warps[i].ready_lanes.fill(std::min(kWarpSize, blockDim.x - i * kWarpSize));
  }
  block->ready_warps.fill(warps);
  warp = nullptr;
}

void end_thread() {
  if (stack_overflowed(block->first_stack + threadIdx.x)) fail_in_block("a stack overflowed");
  ++block->exited;
  switch_from(running_thread());
}

void thread_main(fibers::transfer_t from) {
  record_previous(from);
  kernel->entry(parameters);
  end_thread();
}

// The other lanes are all waiting, so the operands on their stacks are still there.
void apply(WarpOperation* operation, const Exchange& exchange) {
  void* operands[kWarpSize];
  memcpy(operands, exchange.values, sizeof operands);
  operation(operands);
}

[[gnu::always_inline]] inline const Exchange& meet_warp(Collective kind, unsigned mask,
                                                        uint64_t value, Site site,
                                                        WarpOperation* operation = nullptr) {
  if (mask != ~0u) fail_in_block("the mask at " + describe(site) + " is not the full warp");
  Exchange& exchange = warp->exchanges[warp->turn];
  const unsigned lane = threadIdx.x % kWarpSize;
  const unsigned arrived = arrive(warp->meeting, "warp", site);
  if (arrived == 1) {
    warp->kind = kind;
    exchange.votes = 0;
  }
  if (warp->kind != kind) fail_divergent("warp", warp->meeting.site, site);
  exchange.values[lane] = value;
  exchange.votes |= unsigned(value != 0) << lane;

  fibers::fcontext_t* self = running_thread();
  if (arrived == kWarpSize) {
    if (operation) apply(operation, exchange);
    warp->meeting.arrived = 0;
    warp->turn ^= 1;
    warp->ready_lanes.fill(kWarpSize);
    if (random.one_in(kPreemptionOdds)) preempt_warp();
  }
  switch_from(self);
  return exchange;
}

void check_nobody_waits(const Meeting& meeting, const char* what, unsigned expected) {
  if (meeting.arrived == 0) return;
  fail_in_block(std::string("divergent ") + what + ": only " + std::to_string(meeting.arrived) +
                " of " + std::to_string(expected) + " threads reached " + describe(meeting.site));
}

void create_threads(Block& fresh, unsigned index) {
  fresh.index = index;
  fresh.exited = 0;
  for (CopyQueue& queue : fresh.copy_queues) queue.copies.clear();
  for (unsigned i = 0; i < blockDim.x; ++i) {
    // The size only offsets the top on a stack that grows upwards.
    fresh.warps[i / kWarpSize].lanes[i % kWarpSize] =
        fibers::make_fcontext(prepare_stack(fresh.first_stack + i), 0, thread_main);
  }
}

// Runs until all threads have exited, or one spins.
void run_block(Block& chosen) {
  block = &chosen;
  blockIdx.x = block->index;
  warp = std::exchange(block->spinning, nullptr);
  if (warp == nullptr) wake_block();
  switch_from(&host);
  if (block->spinning || block->exited == blockDim.x) return;
  for (const Warp& stuck : block->warps) check_nobody_waits(stuck.meeting, "warp", kWarpSize);
  check_nobody_waits(block->barrier, "barrier", blockDim.x);
}

template <typename T>
void shuffle(std::vector<T>& items) {
  for (size_t left = items.size(); left > 1; --left) {
    std::swap(items[left - 1], items[random.below(left)]);
  }
}

// Blocks start in any order. One that waits for another stays resident, and those take turns.
void run_blocks(const SharedMemory& shared, unsigned room) {
  std::vector<unsigned> queued(gridDim.x);
  std::iota(queued.begin(), queued.end(), 0);
  shuffle(queued);
  std::deque<Block> blocks;
  std::vector<Block*> waiting, ended;
  const auto run = [&](Block* chosen) {
    run_block(*chosen);
    if (chosen->spinning) shared.save(chosen->saved_shared_memory);
    (chosen->spinning ? waiting : ended).push_back(chosen);
  };
  for (unsigned idle_rounds = 0; !queued.empty() || !waiting.empty();) {
    for (; !queued.empty() && waiting.size() < room; queued.pop_back()) {
      if (ended.empty()) {
        ended.push_back(&blocks.emplace_back());
        ended.back()->first_stack = (blocks.size() - 1) * blockDim.x;
      }
      Block* fresh = ended.back();
      ended.pop_back();
      create_threads(*fresh, queued.back());
      shared.scramble();
      run(fresh);
    }
    const auto before = std::pair(block_barriers_passed, waiting.size());
    shuffle(waiting);
    for (Block* chosen : std::exchange(waiting, {})) {
      shared.restore(chosen->saved_shared_memory);
      run(chosen);
    }
    idle_rounds = before == std::pair(block_barriers_passed, waiting.size()) ? idle_rounds + 1 : 0;
    if (idle_rounds == kMostIdleRounds) {
      fail_in_block("endless wait at " + describe(block->spin_site));
    }
  }
}

}  // namespace

void run_kernel(const Kernel& launched, Grid grid, const void* launch_parameters) {
  kernel = &launched;
  parameters = launch_parameters;
  gridDim.x = grid.blocks;
  blockDim.x = grid.threads;
  const unsigned room = std::min(grid.room, grid.blocks), odds = crowding_odds;
  const bool is_crowded = odds != 0 && random.one_in(odds);
  run_blocks(SharedMemory(launched, grid.dynamic_shared_bytes),
             is_crowded ? 1 + random.below(room) : room);
}

void exit_thread() {
  abandon_stack(block->first_stack + threadIdx.x);
  end_thread();
}

uint64_t warp_exchange(Collective kind, unsigned mask, uint64_t value, unsigned source, Site site) {
  return meet_warp(kind, mask, value, site).values[source];
}

unsigned warp_ballot(unsigned mask, bool predicate, Site site) {
  return meet_warp(Collective::kVote, mask, predicate, site).votes;
}

unsigned warp_match(unsigned mask, unsigned value, Site site) {
  const auto& values = meet_warp(Collective::kMatch, mask, value, site).values;
  unsigned lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    lanes |= unsigned(values[lane] == value) << lane;
  return lanes;
}

unsigned warp_sum(unsigned mask, unsigned value, Site site) {
  const auto& values = meet_warp(Collective::kSum, mask, value, site).values;
  return std::accumulate(values, values + kWarpSize, uint64_t{0});
}

unsigned warp_max(unsigned mask, unsigned value, Site site) {
  const auto& values = meet_warp(Collective::kMax, mask, value, site).values;
  return *std::max_element(values, values + kWarpSize);
}

void warp_apply(WarpOperation* operation, void* operands, Site site) {
  meet_warp(Collective::kApply, ~0u, uintptr_t(operands), site, operation);
}

unsigned block_barrier(bool predicate, Site site) {
  fibers::fcontext_t* self = running_thread();
  block->votes += predicate;
  if (arrive(block->barrier, "barrier", site) == blockDim.x) {
    ++block_barriers_passed;
    block->barrier.arrived = 0;
    block->last_votes = block->votes;
    block->votes = 0;
    wake_block();
  }
  switch_from(self);
  return block->last_votes;
}

void spin(Site site) {
  fibers::fcontext_t* self = running_thread();
  warp->ready_lanes.add(threadIdx.x % kWarpSize);
  block->spinning = warp;
  block->spin_site = site;
  record_previous(fibers::jump_fcontext(host, self));
}

void maybe_preempt() {
  if (!random.one_in(kPreemptionOdds)) return;
  fibers::fcontext_t* self = running_thread();
  warp->ready_lanes.add(threadIdx.x % kWarpSize);
  preempt_warp();
  switch_from(self);
}

void fail_for_arch(const char* instruction, unsigned arch) {
  fail_in_block(instruction + (" needs sm_" + std::to_string(arch)));
}

void start_copy(const Copy& copy) {
  CopyQueue& queue = own_copy_queue();
  queue.copies.emplace_back(copy, queue.groups);
}

void group_copies() { ++own_copy_queue().groups; }

void finish_copies(unsigned groups_left) {
  auto& [copies, groups] = own_copy_queue();
  auto next = copies.begin();
  for (; next != copies.end() && next->second + groups_left < groups; ++next) {
    memcpy(next->first.to, next->first.bytes, sizeof Copy::bytes);
  }
  copies.erase(copies.begin(), next);
}

}  // namespace sim
