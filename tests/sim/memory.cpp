// Allocations, pools, pointer queries and copies.
#include <sanitizer/asan_interface.h>

#include <cstring>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "arena.h"
#include "driver.h"

namespace sim {

struct Pool {
  int device;
};

// The leading fields of CUmemPoolProps.
struct PoolProperties {
  int allocation_type, handle_types, location_type, device;
};

namespace {

enum class Kind { kDevice, kPinned, kManaged };

enum PointerAttribute {
  kContext = 1,
  kMemoryType = 2,
  kDevicePointer = 3,
  kIsManaged = 8,
  kDeviceOrdinal = 9,
  kRangeStart = 11,
  kRangeSize = 12,
};

constexpr unsigned kHostMemoryType = 1, kDeviceMemoryType = 2;
constexpr int kPinnedAllocationType = 1, kDeviceLocationType = 1, kLastPoolAttribute = 8;

enum Chunk : char { kMapped = 'x', kWithoutAccess = '!', kHole = '.' };

struct Allocation {
  Kind kind;
  int device;
  // Null for memory from a pool or mapped by hand, which belongs to the device.
  Context* owner;
  size_t bytes;
  char* start = nullptr;
  // The host can no longer name it, but work that is already queued may use it.
  bool free_is_queued = false;
  // A Chunk for each equal part of a reservation that was mapped by hand. Otherwise empty.
  std::string chunks = {};

  size_t chunk_bytes() const { return chunks.empty() ? bytes : bytes / chunks.size(); }
  size_t chunk_index(const char* address) const { return (address - start) / chunk_bytes(); }
  Chunk chunk_at(const char* address) const {
    return chunks.empty() ? kMapped : Chunk(chunks[chunk_index(address)]);
  }
  Arena& arena() const {
    return kind == Kind::kDevice ? Arena::of_device(device) : Arena::of_host();
  }
  bool holds(const char* address, size_t length) const {
    return length <= size_t(start + bytes - address);
  }
};

std::map<const char*, Allocation> allocations;
std::list<Pool> pools;

Allocation* containing(const char* address) {
  const auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return nullptr;
  Allocation& allocation = std::prev(after)->second;
  const bool inside = address < allocation.start + allocation.bytes;
  if (!inside || allocation.free_is_queued) return nullptr;
  return allocation.chunk_at(address) == kHole ? nullptr : &allocation;
}

// Memory that was mapped by hand cannot be freed as an allocation.
Allocation* starting_at(const char* address) {
  Allocation* allocation = containing(address);
  return allocation && allocation->start == address && allocation->chunks.empty() ? allocation
                                                                                  : nullptr;
}

Result allocate(char** address, Allocation allocation) {
  if (allocation.bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  allocation.start = allocation.arena().allocate(allocation.bytes);
  if (!allocation.start) return CUDA_ERROR_OUT_OF_MEMORY;
  allocations.emplace(allocation.start, allocation);
  *address = allocation.start;
  return CUDA_SUCCESS;
}

Result allocate_in_current_context(char** address, size_t bytes, Kind kind) {
  Context* context;
  SIM_TRY(current_context(context));
  SIM_TRY(check_no_capture_forbids());
  return allocate(address, {kind, context->device, context, bytes});
}

// Does nothing if the allocation has already gone with its context.
void release(const char* start) {
  if (const auto node = allocations.extract(start)) {
    node.mapped().arena().release(node.mapped().start, node.mapped().bytes);
  }
}

Result wait_and_free(const char* address, bool pinned) {
  if (!address) return CUDA_SUCCESS;
  const Allocation* allocation = starting_at(address);
  if (!allocation || (allocation->kind == Kind::kPinned) != pinned) return CUDA_ERROR_INVALID_VALUE;
  synchronize_device(allocation->device);
  release(address);
  return CUDA_SUCCESS;
}

Result check_pool(const Pool* handle) {
  for (const Pool& pool : pools) {
    if (&pool == handle) return CUDA_SUCCESS;
  }
  return CUDA_ERROR_INVALID_VALUE;
}

// There is no peer access.
bool reachable_from_current_context(const Allocation& allocation, const char* address) {
  Context* context;
  if (current_context(context) != CUDA_SUCCESS) return false;
  if (allocation.chunk_at(address) == kWithoutAccess) return false;
  if (allocation.kind != Kind::kDevice) return true;
  return allocation.owner ? allocation.owner == context : allocation.device == context->device;
}

template <class T>
void store(void* destination, T value) {
  memcpy(destination, &value, sizeof value);
}

// Stores zero if `found` is null.
void read_attribute(void* value, int attribute, const Allocation* found, const char* address) {
  switch (attribute) {
    case kContext:
      return store(value, found ? found->owner : nullptr);
    case kMemoryType:
      if (!found) return store(value, 0u);
      return store(value, found->kind == Kind::kPinned ? kHostMemoryType : kDeviceMemoryType);
    case kDevicePointer:
      return store(value,
                   found && reachable_from_current_context(*found, address) ? address : nullptr);
    case kIsManaged:
      return store<unsigned>(value, found && found->kind == Kind::kManaged);
    case kDeviceOrdinal:
      return store(value, found ? found->device : 0);
    case kRangeStart:
      return store(value, found ? found->start : nullptr);
    case kRangeSize:
      return store(value, found ? found->bytes : 0);
    default:
      fail("pointer attribute %d is not simulated", attribute);
  }
}

void copy_now(char* destination, const char* source, size_t bytes) {
  const Arena::Window to(destination, bytes), from(source, bytes);
  memcpy(destination, source, bytes);
}

}  // namespace

size_t live_allocations() { return allocations.size(); }

size_t live_pools() { return pools.size(); }

char* map_by_hand(int device, size_t chunk_bytes, const char* chunks) {
  Allocation reservation = {Kind::kDevice, device, nullptr, chunk_bytes * strlen(chunks)};
  reservation.chunks = chunks;
  char* start;
  if (allocate(&start, reservation) != CUDA_SUCCESS) return nullptr;
  for (size_t i = 0; chunks[i]; ++i) {
    if (chunks[i] != kMapped) __asan_poison_memory_region(start + i * chunk_bytes, chunk_bytes);
  }
  return start;
}

void unmap_by_hand(const char* start) {
  synchronize_device(allocations.at(start).device);
  release(start);
}

void free_allocations(const Context& context) {
  for (auto next = allocations.begin(); next != allocations.end();) {
    const Allocation& allocation = next++->second;
    if (allocation.owner == &context) release(allocation.start);
  }
}

SIM_EXPORT Result cuMemAlloc_v2(char** address, size_t bytes) {
  return driver_call([&] { return allocate_in_current_context(address, bytes, Kind::kDevice); });
}

SIM_EXPORT Result cuMemAllocManaged(char** address, size_t bytes, unsigned flags) {
  return driver_call([&] {
    constexpr unsigned kAttachGlobal = 1, kAttachHost = 2;
    if (flags != kAttachGlobal && flags != kAttachHost) return CUDA_ERROR_INVALID_VALUE;
    return allocate_in_current_context(address, bytes, Kind::kManaged);
  });
}

// With unified addressing, pinned memory is mapped and portable whatever the flags say.
SIM_EXPORT Result cuMemHostAlloc(char** address, size_t bytes, unsigned /*flags*/) {
  return driver_call([&] { return allocate_in_current_context(address, bytes, Kind::kPinned); });
}

SIM_EXPORT Result cuMemFree_v2(char* address) {
  return driver_call([&] { return wait_and_free(address, /*pinned=*/false); });
}

SIM_EXPORT Result cuMemFreeHost(char* address) {
  return driver_call([&] { return wait_and_free(address, /*pinned=*/true); });
}

SIM_EXPORT Result cuMemPoolCreate(Pool** pool, const PoolProperties* properties) {
  return driver_call([&] {
    if (!has_memory_pools) return CUDA_ERROR_NOT_SUPPORTED;
    if (properties->allocation_type != kPinnedAllocationType ||
        properties->location_type != kDeviceLocationType || check_device(properties->device)) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    *pool = &pools.emplace_back(Pool{properties->device});
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuMemPoolDestroy(Pool* pool) {
  return driver_call([&] {
    SIM_TRY(check_pool(pool));
    pools.remove_if([&](const Pool& each) { return &each == pool; });
    return CUDA_SUCCESS;
  });
}

// Pools cache nothing here, so their attributes and trimming have no effect to simulate.
SIM_EXPORT Result cuMemPoolSetAttribute(Pool* pool, int attribute, const void* value) {
  return driver_call([&] {
    if (attribute < 1 || attribute > kLastPoolAttribute || !value) return CUDA_ERROR_INVALID_VALUE;
    return check_pool(pool);
  });
}

SIM_EXPORT Result cuMemPoolTrimTo(Pool* pool, size_t /*bytes_to_keep*/) {
  return driver_call([&] { return check_pool(pool); });
}

SIM_EXPORT Result cuMemAllocFromPoolAsync(char** address, size_t bytes, Pool* pool,
                                          Stream* handle) {
  return driver_call([&] {
    Stream* stream;
    SIM_TRY(find_stream(handle, stream));
    SIM_TRY(check_pool(pool));
    *address = nullptr;
    if (bytes == 0) return CUDA_SUCCESS;
    const Allocation wanted = {Kind::kDevice, pool->device, nullptr, bytes};
    if (allocate(address, wanted) == CUDA_SUCCESS) return CUDA_SUCCESS;
    // A real pool would reuse what this stream has queued to be freed.
    synchronize(*stream);
    return allocate(address, wanted);
  });
}

SIM_EXPORT Result cuMemFreeAsync(char* address, Stream* handle) {
  return driver_call([&] {
    Stream* stream;
    SIM_TRY(find_stream(handle, stream));
    if (!has_memory_pools) return CUDA_ERROR_NOT_SUPPORTED;
    if (!address) return CUDA_SUCCESS;
    Allocation* allocation = starting_at(address);
    if (!allocation || allocation->kind != Kind::kDevice) return CUDA_ERROR_INVALID_VALUE;
    allocation->free_is_queued = true;
    enqueue(*stream, [address] { release(address); });
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuMemGetAddressRange_v2(char** start, size_t* bytes, const char* address) {
  return driver_call([&] {
    Context* context;
    SIM_TRY(current_context(context));
    const Allocation* allocation = containing(address);
    if (!allocation) return CUDA_ERROR_NOT_FOUND;
    const size_t chunk_bytes = allocation->chunk_bytes();
    if (start) *start = allocation->start + allocation->chunk_index(address) * chunk_bytes;
    if (bytes) *bytes = chunk_bytes;
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuPointerGetAttribute(void* value, int attribute, const char* address) {
  return driver_call([&] {
    const Allocation* allocation = containing(address);
    if (!allocation) return CUDA_ERROR_INVALID_VALUE;
    if (attribute == kDevicePointer) {
      Context* context;
      SIM_TRY(current_context(context));
      if (!reachable_from_current_context(*allocation, address)) return CUDA_ERROR_INVALID_VALUE;
    }
    read_attribute(value, attribute, allocation, address);
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuPointerGetAttributes(unsigned count, const int* attributes, void** values,
                                         const char* address) {
  return driver_call([&] {
    const Allocation* allocation = containing(address);
    for (unsigned i = 0; i < count; ++i) {
      read_attribute(values[i], attributes[i], allocation, address);
    }
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuMemcpyAsync(char* destination, const char* source, size_t bytes,
                                Stream* handle) {
  return driver_call([&] {
    Stream* stream;
    SIM_TRY(find_stream(handle, stream));
    if (bytes == 0) return CUDA_SUCCESS;
    const Allocation *to = containing(destination), *from = containing(source);
    if (!destination || !source || (to && !to->holds(destination, bytes)) ||
        (from && !from->holds(source, bytes))) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    if (!from) {
      enqueue(*stream, [destination, staged = std::vector<char>(source, source + bytes)] {
        copy_now(destination, staged.data(), staged.size());
      });
    } else {
      enqueue(*stream, [=] { copy_now(destination, source, bytes); });
    }
    if (!to) synchronize(*stream);
    return CUDA_SUCCESS;
  });
}

}  // namespace sim
