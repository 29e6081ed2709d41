#include "arena.h"

#include <sanitizer/asan_interface.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "driver.h"

namespace sim {
namespace {

constexpr size_t kMiB = 1 << 20;
constexpr size_t kArenaBytes = 32 * kMemoryBytes;
// Also the alignment. Being an odd multiple of 256, it promises no more than CUDA does.
constexpr size_t kRedZoneBytes = 5 * 256;
// Larger allocations stay untouched, so that they cost only the pages that a test uses.
constexpr size_t kEagerBytes = 256 * kMiB;

struct sigaction earlier_fault_action;

// A slot holds an allocation and its red zones.
size_t slot_bytes(size_t bytes) {
  size_t slot = sysconf(_SC_PAGESIZE);
  while (slot < bytes + 2 * kRedZoneBytes) slot *= 2;
  return slot;
}

// Kept short, because every window costs time in proportion to the resident pages.
size_t quarantine_length(size_t slot) { return std::clamp<size_t>(kMiB / slot, 2, 64); }

// What is poisoned while the slot is idle.
size_t poisoned_bytes(size_t slot) { return slot <= 2 * kEagerBytes ? slot : kMiB; }

size_t tail_bytes(size_t bytes) {
  return std::min(slot_bytes(bytes) - kRedZoneBytes - bytes, kMiB);
}

void protect(char* start, size_t bytes, int protection) {
  if (bytes != 0 && mprotect(start, bytes, protection) != 0) fail("mprotect failed");
}

void on_fault(int, siginfo_t* fault, void*) {
  for (int device = 0; device < kDevices; ++device) {
    if (Arena::of_device(device).contains(fault->si_addr)) {
      fail("%p is memory of device %d, but the host or a kernel on another device accessed it",
           fault->si_addr, device);
    }
  }
  // The instruction faults again, into the handler that was there before.
  sigaction(SIGSEGV, &earlier_fault_action, nullptr);
}

}  // namespace

Arena::Arena(int protection) {
  void* mapping =
      mmap(nullptr, kArenaBytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) fail("no address space for device memory");
  madvise(mapping, kArenaBytes, MADV_DONTDUMP);
  base_ = static_cast<char*>(mapping);
}

Arena& Arena::of_device(int device) {
  static Arena arenas[kDevices] = {Arena(PROT_NONE), Arena(PROT_NONE)};
  return arenas[device];
}

Arena& Arena::of_host() {
  static Arena arena(PROT_READ | PROT_WRITE);
  return arena;
}

bool Arena::contains(const void* address) const {
  return uintptr_t(address) - uintptr_t(base_) < carved_bytes_;
}

char* Arena::allocate(size_t bytes) {
  if (bytes > kMemoryBytes - live_bytes_) return nullptr;
  const size_t size = slot_bytes(bytes);
  std::deque<char*>& idle = free_slots_[size];
  char* slot = base_ + carved_bytes_;
  if (idle.size() > quarantine_length(size)) {
    slot = idle.front();
    idle.pop_front();
  } else if (size <= kArenaBytes - carved_bytes_) {
    carved_bytes_ += size;
    __asan_poison_memory_region(slot, poisoned_bytes(size));
  } else {
    return nullptr;
  }
  live_bytes_ += bytes;

  char* start = slot + kRedZoneBytes;
  __asan_unpoison_memory_region(start, std::min(bytes, poisoned_bytes(size)));
  __asan_poison_memory_region(start + bytes, tail_bytes(bytes));
  if (bytes <= kEagerBytes) {
    const Window window(start, bytes);
    fill_with_garbage(start, bytes);
  }
  return start;
}

void Arena::release(char* start, size_t bytes) {
  const size_t size = slot_bytes(bytes);
  char* slot = start - kRedZoneBytes;
  __asan_unpoison_memory_region(start + bytes, tail_bytes(bytes));
  __asan_poison_memory_region(slot, poisoned_bytes(size));
  if (size > kMiB) madvise(slot, size, MADV_DONTNEED);
  free_slots_[size].push_back(slot);
  live_bytes_ -= bytes;
}

Arena::Window::Window(const Arena& arena) : Window(arena.base_, arena.carved_bytes_) {}

Arena::Window::Window(const char* start, size_t bytes) {
  for (int device = 0; device < kDevices; ++device) {
    if (!of_device(device).contains(start)) continue;
    const size_t offset = uintptr_t(start) % sysconf(_SC_PAGESIZE);
    first_page_ = const_cast<char*>(start) - offset;
    bytes_ = offset + bytes;
    protect(first_page_, bytes_, PROT_READ | PROT_WRITE);
  }
}

Arena::Window::~Window() { protect(first_page_, bytes_, PROT_NONE); }

void explain_faults_in_arenas() {
  // The handler must not be the first to ask for the arenas.
  Arena::of_device(0);
  struct sigaction action = {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &earlier_fault_action);
}

}  // namespace sim
