#include "driver.h"

#pragma GCC visibility push(default)
extern "C" {
#include "controls.h"
}
#pragma GCC visibility pop

using namespace sim;

namespace {

// Atomic, because calls are counted before the driver takes its lock.
std::atomic<long long> calls, failing_call;
std::atomic<Result> failure_code;

}  // namespace

Result sim::count_call() { return ++calls == failing_call ? failure_code.load() : CUDA_SUCCESS; }

void inb_sim_set_garbage(int byte) {
  const std::lock_guard guard(driver_lock);
  garbage_byte = byte;
}

long long inb_sim_live_allocations() {
  const std::lock_guard guard(driver_lock);
  return live_allocations();
}

long long inb_sim_live_modules() {
  const std::lock_guard guard(driver_lock);
  return live_modules();
}

long long inb_sim_launch_count() {
  const std::lock_guard guard(driver_lock);
  return launch_count();
}

long long inb_sim_queued_operations(void* handle) {
  const std::lock_guard guard(driver_lock);
  Stream* stream;
  if (find_stream(static_cast<Stream*>(handle), stream) != CUDA_SUCCESS) return -1;
  return queued_operations(*stream);
}

int inb_sim_init_was_called() { return init_was_called; }

long long inb_sim_call_count() { return calls; }

void inb_sim_fail_call(long long nth, unsigned code) {
  failure_code = Result(code);
  failing_call = calls + nth;
}
