// Initialisation, error names and device queries.
#include <pthread.h>

#include <cstdio>
#include <cstdlib>

#include "arena.h"
#include "driver.h"

namespace sim {

std::mutex driver_lock;
std::atomic<bool> init_was_called, initialised, has_memory_pools = true;
std::atomic<int> driver_version = 12090;

namespace {

std::atomic<bool> forked_after_init;

int attribute_of(int device, int attribute) {
  switch (attribute) {
    case 1:  // MAX_THREADS_PER_BLOCK
      return kMaxThreadsPerBlock;
    case 8:  // MAX_SHARED_MEMORY_PER_BLOCK
      return kSharedBytesWithoutOptIn;
    case 16:  // MULTIPROCESSOR_COUNT
      return profile.multiprocessors[device];
    case 39:  // MAX_THREADS_PER_MULTIPROCESSOR
      return profile.resident_threads;
    case 75:  // COMPUTE_CAPABILITY_MAJOR
      return profile.arch / 10;
    case 76:  // COMPUTE_CAPABILITY_MINOR
      return profile.arch % 10;
    case 81:  // MAX_SHARED_MEMORY_PER_MULTIPROCESSOR
      return profile.resident_shared_bytes;
    case 97:  // MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
      return profile.opt_in_shared_bytes;
    case 106:  // MAX_BLOCKS_PER_MULTIPROCESSOR
      return profile.resident_blocks;
    case 111:  // RESERVED_SHARED_MEMORY_PER_BLOCK
      return profile.reserved_shared_bytes();
    case 115:  // MEMORY_POOLS_SUPPORTED
      return has_memory_pools;
  }
  fail("device attribute %d is not simulated", attribute);
}

}  // namespace

SIM_EXPORT Result cuInit(unsigned flags) {
  init_was_called = true;
  SIM_TRY(count_call());
  if (forked_after_init) return CUDA_ERROR_NOT_INITIALIZED;
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  const std::lock_guard guard(driver_lock);
  if (initialised) return CUDA_SUCCESS;
  const char* visible = getenv("CUDA_VISIBLE_DEVICES");
  if (visible && (visible[0] == '\0' || visible[0] == '-')) return CUDA_ERROR_NO_DEVICE;
  explain_faults_in_arenas();
  pthread_atfork(nullptr, nullptr, [] {
    forked_after_init = true;
    initialised = false;
  });
  initialised = true;
  return CUDA_SUCCESS;
}

SIM_EXPORT Result cuDriverGetVersion(int* version) {
  SIM_TRY(count_call());
  *version = driver_version;
  return CUDA_SUCCESS;
}

SIM_EXPORT Result cuGetErrorName(Result result, const char** name) {
  switch (result) {
#define SIM_CASE(enumerator, code) \
  case code:                       \
    *name = #enumerator;           \
    return CUDA_SUCCESS;
    SIM_RESULTS(SIM_CASE)
#undef SIM_CASE
  }
  *name = nullptr;
  return CUDA_ERROR_INVALID_VALUE;
}

SIM_EXPORT Result cuDeviceGetCount(int* count) {
  return driver_call([&] {
    *count = kDevices;
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuDeviceGetName(char* name, int capacity, int device) {
  return driver_call([&] {
    SIM_TRY(check_device(device));
    if (capacity <= 0) return CUDA_ERROR_INVALID_VALUE;
    snprintf(name, capacity, "Simulated GPU %d", device);
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuDeviceGetAttribute(int* value, int attribute, int device) {
  return driver_call([&] {
    SIM_TRY(check_device(device));
    *value = attribute_of(device, attribute);
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuDeviceTotalMem_v2(size_t* bytes, int device) {
  return driver_call([&] {
    SIM_TRY(check_device(device));
    *bytes = kMemoryBytes;
    return CUDA_SUCCESS;
  });
}

}  // namespace sim
