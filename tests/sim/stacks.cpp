// Thousands of threads take turns, so their stacks lie side by side in huge pages, which spares a
// page fault at each first use and a TLB miss at each switch. A guard page would split the huge
// page. Instead sim.mk limits the size of a frame, and a stack ends in a canary.
#include "stacks.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>

#include "driver.h"

namespace sim {
namespace {

// More threads than any GPU holds.
constexpr size_t kStacks = 1 << 19;
// A larger grid would fill gigabytes of huge pages, though a thread touches little of its stack.
constexpr size_t kStacksInHugePages = 5 * kMaxThreadsPerBlock;
// An odd number of cache lines, or every stack would compete for the same cache sets.
constexpr size_t kStackBytes = (24 << 10) + 7 * 64;
// A sanitizer's last words run over the stacks below, so the lowest needs room too.
constexpr size_t kReportBytes = 256 << 10;
constexpr uint64_t kCanary = 0x5afe57ac4b0770f1;
constexpr size_t kCanaryWords = 8;

void prefer_huge_pages(uintptr_t start, size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  const uintptr_t first = start / kHugePage * kHugePage;
  madvise(reinterpret_cast<void*>(first), start - first + bytes, MADV_HUGEPAGE);
}

char* map_stacks() {
  constexpr size_t kBytes = kReportBytes + kStacks * kStackBytes;
  void* mapping = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) fail("no memory for the threads' stacks");
  constexpr size_t kHugeBytes = kReportBytes + kStacksInHugePages * kStackBytes;
  madvise(mapping, kHugeBytes, MADV_HUGEPAGE);
  size_t scale, offset;
  __asan_get_shadow_mapping(&scale, &offset);
  prefer_huge_pages((uintptr_t(mapping) >> scale) + offset, kHugeBytes >> scale);
  return static_cast<char*>(mapping) + kReportBytes;
}

uint64_t* bottom(size_t index) {
  static char* const stacks = map_stacks();
  return reinterpret_cast<uint64_t*>(stacks + index * kStackBytes);
}

}  // namespace

char* prepare_stack(size_t index) {
  if (index >= kStacks) fail("too many threads are resident");
  std::fill_n(bottom(index), kCanaryWords, kCanary);
  return reinterpret_cast<char*>(bottom(index + 1));
}

void abandon_stack(size_t index) { __asan_unpoison_memory_region(bottom(index), kStackBytes); }

bool stack_overflowed(size_t index) {
  return std::count(bottom(index), bottom(index) + kCanaryWords, kCanary) != kCanaryWords;
}

}  // namespace sim
