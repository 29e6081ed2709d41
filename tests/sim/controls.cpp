#include <unistd.h>

#include "driver.h"
#include "executor.h"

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
std::atomic<bool> failure_lasts, calls_overlapped;
std::atomic<const char*> failed_entry_point = "";
std::atomic<unsigned> latency_microseconds, waiting_calls;
const char **next_record, **end_of_records;

Stream& live_stream(void* handle) {
  Stream* stream;
  if (find_stream(static_cast<Stream*>(handle), stream)) fail("no context is current");
  return *stream;
}

void order_failure(long long nth, unsigned code, bool lasts) {
  failure_code = Result(code);
  failure_lasts = lasts;
  failed_entry_point = "";
  failing_call = calls + nth;
}

}  // namespace

Result sim::count_call(const char* entry_point) {
  if (const unsigned latency = latency_microseconds) {
    if (++waiting_calls > 1) calls_overlapped = true;
    usleep(latency);
    --waiting_calls;
  }
  if (next_record != end_of_records) *next_record++ = entry_point;
  const long long call = ++calls;
  if (call == failing_call) failed_entry_point = entry_point;
  const bool fails = call == failing_call || (failure_lasts && call > failing_call);
  return fails ? failure_code.load() : CUDA_SUCCESS;
}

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

long long inb_sim_live_pools() {
  const std::lock_guard guard(driver_lock);
  return live_pools();
}

long long inb_sim_live_streams() {
  const std::lock_guard guard(driver_lock);
  return live_streams();
}

long long inb_sim_live_primary_references() {
  const std::lock_guard guard(driver_lock);
  return live_primary_references();
}

long long inb_sim_primary_retain_count() {
  const std::lock_guard guard(driver_lock);
  return primary_retain_count();
}

long long inb_sim_module_load_count() {
  const std::lock_guard guard(driver_lock);
  return module_load_count();
}

long long inb_sim_launch_count() {
  const std::lock_guard guard(driver_lock);
  return launch_count();
}

unsigned inb_sim_resident_blocks() {
  const std::lock_guard guard(driver_lock);
  return resident_blocks_of_last_launch();
}

long long inb_sim_queued_operations(void* handle) {
  const std::lock_guard guard(driver_lock);
  Stream* stream;
  if (find_stream(static_cast<Stream*>(handle), stream) != CUDA_SUCCESS) return -1;
  return queued_operations(*stream);
}

int inb_sim_init_was_called() { return init_was_called; }

long long inb_sim_call_count() { return calls; }

void inb_sim_fail_call(long long nth, unsigned code) { order_failure(nth, code, /*lasts=*/false); }

void inb_sim_fail_from_call(long long nth, unsigned code) {
  order_failure(nth, code, /*lasts=*/true);
}

const char* inb_sim_failed_entry_point() { return failed_entry_point; }

void inb_sim_record_calls(const char** names, long long capacity) {
  next_record = names;
  end_of_records = names + capacity;
}

void inb_sim_set_driver_version(int version) { driver_version = version; }

void inb_sim_remove_memory_pools() { has_memory_pools = false; }
void inb_sim_set_crowding(unsigned odds) { crowding_odds = odds; }

void inb_sim_set_latency(unsigned microseconds) { latency_microseconds = microseconds; }

int inb_sim_calls_overlapped() { return calls_overlapped; }

void* inb_sim_map_by_hand(int device, size_t chunk_bytes, const char* chunks) {
  const std::lock_guard guard(driver_lock);
  return map_by_hand(device, chunk_bytes, chunks);
}

void inb_sim_unmap(void* start) {
  const std::lock_guard guard(driver_lock);
  unmap_by_hand(static_cast<char*>(start));
}

void inb_sim_begin_capture(void* stream) {
  const std::lock_guard guard(driver_lock);
  begin_capture(live_stream(stream));
}

int inb_sim_end_capture(void* stream) {
  const std::lock_guard guard(driver_lock);
  return end_capture(live_stream(stream));
}
