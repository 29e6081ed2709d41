// What the parts of the simulated driver share. One lock guards all of it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "profile.h"
#include "support.h"

#define SIM_EXPORT extern "C" __attribute__((visibility("default")))

namespace sim {

#define SIM_RESULTS(X)                          \
  X(CUDA_SUCCESS, 0)                            \
  X(CUDA_ERROR_INVALID_VALUE, 1)                \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2)                \
  X(CUDA_ERROR_NOT_INITIALIZED, 3)              \
  X(CUDA_ERROR_NO_DEVICE, 100)                  \
  X(CUDA_ERROR_INVALID_DEVICE, 101)             \
  X(CUDA_ERROR_INVALID_IMAGE, 200)              \
  X(CUDA_ERROR_INVALID_CONTEXT, 201)            \
  X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209)          \
  X(CUDA_ERROR_INVALID_HANDLE, 400)             \
  X(CUDA_ERROR_NOT_FOUND, 500)                  \
  X(CUDA_ERROR_NOT_READY, 600)                  \
  X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)            \
  X(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701)    \
  X(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709)       \
  X(CUDA_ERROR_LAUNCH_FAILED, 719)              \
  X(CUDA_ERROR_NOT_SUPPORTED, 801)              \
  X(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, 900) \
  X(CUDA_ERROR_UNKNOWN, 999)

enum Result : unsigned {
#define SIM_ENUMERATOR(name, code) name = code,
  SIM_RESULTS(SIM_ENUMERATOR)
#undef SIM_ENUMERATOR
};

// Returns the result from the calling function if it is a failure.
#define SIM_TRY(expression)                                         \
  do {                                                              \
    if (const ::sim::Result failure = (expression)) return failure; \
  } while (false)

// devices.cpp

constexpr size_t kMemoryBytes = size_t(32) << 30;

extern std::mutex driver_lock;
extern std::atomic<bool> init_was_called, initialised, has_memory_pools;
extern std::atomic<int> driver_version;

inline Result check_device(int device) {
  return device >= 0 && device < kDevices ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

// controls.cpp

// Counts a driver call, and returns the failure that a test ordered for it, if any.
Result count_call(const char* entry_point = __builtin_FUNCTION());

// Runs the body of an entry point that must not be made to fail, since it undoes something.
template <class Body>
Result cleanup_call(Body body) {
  // Checked first, because a forked child may have inherited the lock in its held state.
  if (!initialised) return CUDA_ERROR_NOT_INITIALIZED;
  const std::lock_guard guard(driver_lock);
  return body();
}

// Runs the body of any other entry point.
template <class Body>
Result driver_call(Body body, const char* entry_point = __builtin_FUNCTION()) {
  SIM_TRY(count_call(entry_point));
  return cleanup_call(body);
}

// contexts.cpp

struct Context {
  int device;
  // Zero once destroyed or reset.
  uint64_t id;
};

// Fails unless the calling thread has a live context.
Result current_context(Context*& context);
// Never reused, unlike a pthread_t.
uint64_t host_thread_id();
bool capture_mode_is_relaxed();
size_t live_primary_references();
uint64_t primary_retain_count();

// streams.cpp

struct Stream;

// Resolves the special handles in the current context.
Result find_stream(Stream* handle, Stream*& stream);
Context* context_of(const Stream& stream);
void enqueue(Stream& stream, std::function<void()> work);
size_t queued_operations(const Stream& stream);
// Removes a stream's work without running it, for a graph to keep.
std::vector<std::function<void()>> take_queued(Stream& stream);
void synchronize(Stream& stream);
void synchronize_device(int device);
// Their work finishes first.
void destroy_streams(const Context& context);
// Not counting the default ones.
size_t live_streams();
void begin_capture(Stream& stream);
// False if the capture was broken.
bool end_capture(Stream& stream);
// For a call that may synchronise. Outside the relaxed mode it fails, and breaks every capture.
Result check_no_capture_forbids();

// memory.cpp

size_t live_allocations();
size_t live_pools();
void free_allocations(const Context& context);
char* map_by_hand(int device, size_t chunk_bytes, const char* chunks);
void unmap_by_hand(const char* start);

// modules.cpp

size_t live_modules();
uint64_t module_load_count();
uint64_t launch_count();
unsigned resident_blocks_of_last_launch();
void unload_modules(const Context& context);

}  // namespace sim
