// Contexts, and what the driver keeps for each host thread.
#include <pthread.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>
#include <vector>

#include "driver.h"

namespace sim {
namespace {

constexpr unsigned kCaptureModeRelaxed = 2;

struct HostThread {
  uint64_t id;
  std::vector<Context*> stack = {};
  unsigned capture_mode = 0;
};

// Behind a pthread key, because `thread_local` is reserved for `__shared__`.
HostThread& this_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t created;
    pthread_key_create(&created, [](void* thread) { delete static_cast<HostThread*>(thread); });
    return created;
  }();
  static std::atomic<uint64_t> last_thread_id;
  if (!pthread_getspecific(key)) pthread_setspecific(key, new HostThread{++last_thread_id});
  return *static_cast<HostThread*>(pthread_getspecific(key));
}

// Never shrinks, so that a stale handle is recognised. The first ones are the primary contexts.
std::deque<Context> contexts = {{0, 0}, {1, 0}};
unsigned primary_references[kDevices];
uint64_t last_context_id, primary_retains;

Context* top_of_stack() {
  const std::vector<Context*>& stack = this_thread().stack;
  return stack.empty() ? nullptr : stack.back();
}

Result check_known(const Context* handle) {
  const auto matches = [=](const Context& context) { return &context == handle; };
  return std::any_of(contexts.begin(), contexts.end(), matches) ? CUDA_SUCCESS
                                                                : CUDA_ERROR_INVALID_CONTEXT;
}

Result check_live(const Context* handle) {
  SIM_TRY(check_known(handle));
  return handle->id != 0 ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

bool is_primary(const Context* context) { return context == &contexts[context->device]; }

// A primary context can be made current while it is reset.
Result check_can_be_current(const Context* handle) {
  SIM_TRY(check_known(handle));
  return is_primary(handle) ? CUDA_SUCCESS : check_live(handle);
}

void tear_down(Context& context) {
  destroy_streams(context);
  unload_modules(context);
  free_allocations(context);
  context.id = 0;
}

}  // namespace

Result current_context(Context*& context) {
  context = top_of_stack();
  return check_live(context);
}

uint64_t host_thread_id() { return this_thread().id; }

bool capture_mode_is_relaxed() { return this_thread().capture_mode == kCaptureModeRelaxed; }

size_t live_primary_references() {
  return std::accumulate(primary_references, primary_references + kDevices, size_t(0));
}

uint64_t primary_retain_count() { return primary_retains; }

SIM_EXPORT Result cuDevicePrimaryCtxRetain(Context** context, int device) {
  return driver_call([&] {
    SIM_TRY(check_device(device));
    if (contexts[device].id == 0) contexts[device].id = ++last_context_id;
    ++primary_references[device];
    ++primary_retains;
    *context = &contexts[device];
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuDevicePrimaryCtxRelease_v2(int device) {
  return driver_call([&] {
    SIM_TRY(check_device(device));
    if (primary_references[device] == 0) return CUDA_ERROR_INVALID_CONTEXT;
    if (--primary_references[device] == 0) tear_down(contexts[device]);
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuDevicePrimaryCtxReset_v2(int device) {
  return driver_call([&] {
    SIM_TRY(check_device(device));
    tear_down(contexts[device]);
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuCtxCreate_v2(Context** context, unsigned /*flags*/, int device) {
  return driver_call([&] {
    SIM_TRY(check_device(device));
    *context = &contexts.emplace_back(Context{device, ++last_context_id});
    this_thread().stack.push_back(*context);
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuCtxDestroy_v2(Context* context) {
  return driver_call([&] {
    SIM_TRY(check_live(context));
    if (is_primary(context)) return CUDA_ERROR_INVALID_CONTEXT;
    tear_down(*context);
    if (top_of_stack() == context) this_thread().stack.pop_back();
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuCtxGetCurrent(Context** context) {
  return driver_call([&] {
    *context = top_of_stack();
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuCtxSetCurrent(Context* context) {
  return driver_call([&] {
    if (context) SIM_TRY(check_can_be_current(context));
    std::vector<Context*>& stack = this_thread().stack;
    if (!stack.empty()) stack.pop_back();
    if (context) stack.push_back(context);
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuCtxPushCurrent_v2(Context* context) {
  return driver_call([&] {
    SIM_TRY(check_can_be_current(context));
    this_thread().stack.push_back(context);
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuCtxPopCurrent_v2(Context** context) {
  return cleanup_call([&] {
    if (!top_of_stack()) return CUDA_ERROR_INVALID_CONTEXT;
    if (context) *context = top_of_stack();
    this_thread().stack.pop_back();
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuCtxGetDevice(int* device) {
  return driver_call([&] {
    Context* context;
    SIM_TRY(current_context(context));
    *device = context->device;
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuCtxGetId(Context* context, uint64_t* id) {
  return driver_call([&] {
    if (!context) context = top_of_stack();
    SIM_TRY(check_live(context));
    *id = context->id;
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuThreadExchangeStreamCaptureMode(unsigned* mode) {
  const auto exchange = [&] {
    if (*mode > kCaptureModeRelaxed) return CUDA_ERROR_INVALID_VALUE;
    std::swap(*mode, this_thread().capture_mode);
    return CUDA_SUCCESS;
  };
  return capture_mode_is_relaxed() ? cleanup_call(exchange) : driver_call(exchange);
}

}  // namespace sim
