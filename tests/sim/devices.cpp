// Initialisation, error names and device queries.
#include <pthread.h>

#include <cstdio>
#include <cstdlib>

#include "arena.h"
#include "driver.h"

namespace sim {

std::mutex driver_lock;
std::atomic<bool> init_was_called, initialised, has_memory_pools = true,
                                                has_cooperative_launch = true;
std::atomic<int> driver_version = 12090;

namespace {

std::atomic<bool> forked_after_init;

enum DeviceAttribute {
  kMultiprocessorCount = 16,
  kComputeCapabilityMajor = 75,
  kComputeCapabilityMinor = 76,
  kCooperativeLaunch = 95,
  kMemoryPoolsSupported = 115,
};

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
    switch (attribute) {
      case kMultiprocessorCount:
        *value = kMultiprocessors[device];
        break;
      case kComputeCapabilityMajor:
        *value = 9;
        break;
      case kComputeCapabilityMinor:
        *value = 0;
        break;
      case kCooperativeLaunch:
        *value = has_cooperative_launch;
        break;
      case kMemoryPoolsSupported:
        *value = has_memory_pools;
        break;
      default:
        fail("device attribute %d is not simulated", attribute);
    }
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
