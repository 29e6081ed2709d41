// Runs kernels on the CPU, one fiber per thread.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "profile.h"

namespace sim {

constexpr unsigned kWarpSize = 32;

struct Kernel {
  const char* name;
  size_t parameter_bytes;
  unsigned max_threads, min_blocks;
  void (*entry)(const void* parameters);
};

// Makes a kernel known to cuModuleGetFunction.
bool register_kernel(const Kernel& kernel);

struct Grid {
  unsigned blocks;
  unsigned threads;
  unsigned dynamic_shared_bytes;
  // How many blocks fit the device at once.
  unsigned room;
};

// One launch in this many finds less room, as if other work ran beside it. With 0, none does.
extern std::atomic<unsigned> crowding_odds;

void run_kernel(const Kernel& kernel, Grid grid, const void* parameters);

// The rest is for the running kernel.

// Launches are one-dimensional.
struct Index {
  unsigned x;
};

// Where in the source a barrier or collective is. All threads must meet at the same one.
// It holds the address of the file's name, and the line in its top bits. A struct would get a
// guarded slot of stack from ASan at every call, on which each thread would miss the cache.
enum class Site : uint64_t {};
constexpr unsigned kSiteLineShift = 48;

// As a default argument, the site of the call.
inline Site here(const char* file = __builtin_FILE(), uint64_t line = __builtin_LINE()) {
  return Site(uintptr_t(file) | line << kSiteLineShift);
}

enum class Collective {
  kSync,
  kShuffle,
  kShuffleUp,
  kShuffleDown,
  kShuffleXor,
  kVote,
  kMatch,
  kSum,
  kMax,
  kApply
};

// Waits for the whole warp, and returns the value that lane `source` brought.
uint64_t warp_exchange(Collective kind, unsigned mask, uint64_t value, unsigned source, Site site);
unsigned warp_ballot(unsigned mask, bool predicate, Site site);
// The lanes that brought the same value as this one.
unsigned warp_match(unsigned mask, unsigned value, Site site);
unsigned warp_sum(unsigned mask, unsigned value, Site site);
unsigned warp_max(unsigned mask, unsigned value, Site site);
// Waits for the whole warp, and runs the operation once on the operands that the lanes brought.
using WarpOperation = void(void* const* operands_of_lanes);
void warp_apply(WarpOperation* operation, void* operands, Site site);
// Returns how many threads brought a true predicate.
unsigned block_barrier(bool predicate, Site site);
void exit_thread();
// Lets other blocks run, for a thread that waits for one of them.
void spin(Site site = here());
// Sometimes lets other threads of the block run first.
void maybe_preempt();

[[noreturn]] void fail_for_arch(const char* instruction, unsigned arch);
inline void require_arch(unsigned arch, const char* instruction = __builtin_FUNCTION()) {
  if (profile.arch < arch) fail_for_arch(instruction, arch);
}

// The running thread's asynchronous copies, each of which lands only when its group is finished.
struct Copy {
  void* to;
  char bytes[16];
};
void start_copy(const Copy& copy);
void group_copies();
void finish_copies(unsigned groups_left);

// What addresses in shared memory count from.
char* shared_window();
bool is_shared(const void* address);
void* dynamic_shared();

}  // namespace sim

extern sim::Index threadIdx, blockIdx, blockDim, gridDim;
