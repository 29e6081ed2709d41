// The inner loop of `sheet.py`. In Python, threads would take turns instead of racing.

#include <cstring>

#include "inbounds.h"

// Both structs are mirrored in `sheet.py`.
struct Call {
  void* function;
  void* arguments[16];
  size_t argument_count;
  // The size is zero unless the count is on the host.
  void* host_count;
  const void* expected_count;
  size_t host_count_bytes;
};

struct Sheet {
  const Call* calls;
  size_t call_count;
  void* stream;
  void* memory;
  const void* initial;
  void* read_back;
  const void* expected;
  size_t bytes;
};

namespace {

// Every parameter of an operator is a pointer, so their number gives its signature.
template <typename... Pointers>
inb_status submit(const Call& call, Pointers... taken) {
  constexpr size_t count = sizeof...(taken);
  if constexpr (count < sizeof call.arguments / sizeof(void*)) {
    if (count < call.argument_count) return submit(call, taken..., call.arguments[count]);
  }
  return reinterpret_cast<inb_status (*)(Pointers...)>(call.function)(taken...);
}

const char* run_round(const Sheet& sheet) {
  if (inb_copy(sheet.memory, sheet.initial, sheet.bytes, sheet.stream)) return inb_last_error();
  for (const Call* call = sheet.calls; call != sheet.calls + sheet.call_count; ++call) {
    const size_t bytes = call->host_count_bytes;
    if (bytes) std::memset(call->host_count, 0xA5, bytes);
    if (submit(*call)) return inb_last_error();
    if (bytes && std::memcmp(call->host_count, call->expected_count, bytes)) {
      return "a host count differs";
    }
  }
  if (inb_copy(sheet.read_back, sheet.memory, sheet.bytes, sheet.stream)) return inb_last_error();
  return std::memcmp(sheet.read_back, sheet.expected, sheet.bytes) ? "an output differs" : nullptr;
}

}  // namespace

// Returns null, or what went wrong.
extern "C" const char* run_rounds(const Sheet* sheet, size_t rounds) {
  for (size_t round = 0; round < rounds; ++round) {
    if (const char* failure = run_round(*sheet)) return failure;
  }
  return nullptr;
}
