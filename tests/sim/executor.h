// Runs kernels on the CPU, one fiber per thread.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sim {

constexpr unsigned kWarpSize = 32;

struct Kernel {
  const char* name;
  size_t parameter_bytes;
  unsigned max_threads;
  void (*entry)(const void* parameters);
};

// Makes a kernel known to cuModuleGetFunction.
bool register_kernel(const Kernel& kernel);

struct Grid {
  unsigned blocks;
  unsigned threads;
  bool cooperative;
};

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

enum class Collective { kSync, kShuffle, kShuffleUp, kShuffleDown, kShuffleXor, kVote };

// Waits for the whole warp, and returns the value that lane `source` brought.
uint64_t warp_exchange(Collective kind, unsigned mask, uint64_t value, unsigned source, Site site);
unsigned warp_ballot(unsigned mask, bool predicate, Site site);
// Returns how many threads brought a true predicate.
unsigned block_barrier(bool predicate, Site site);
void grid_barrier(Site site);
// Lets other blocks run, for a thread that waits for one of them.
void spin(Site site = here());
// Sometimes lets other threads of the block run first.
void maybe_preempt();

}  // namespace sim

extern sim::Index threadIdx, blockIdx, blockDim, gridDim;
