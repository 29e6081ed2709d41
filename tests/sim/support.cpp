#include "support.h"

#include <sanitizer/common_interface_defs.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace sim {

void fail(const char* format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fprintf(stderr, "simulated driver: %s\n", message);
  __sanitizer_print_stack_trace();
  abort();
}

Random::Random() {
  const char* seed = getenv("INBOUNDS_SIM_SEED");
  state_ = seed ? strtoull(seed, nullptr, 0) : 1;
}

int garbage_byte = -1;

void fill_with_garbage(char* start, size_t bytes) {
  if (garbage_byte >= 0) {
    memset(start, garbage_byte, bytes);
    return;
  }
  // Copying from a table is much faster than generating every byte.
  constexpr size_t kPiece = 1 << 16;
  static Random random;
  static const std::vector<char> noise = [] {
    std::vector<char> table(2 * kPiece);
    for (char& byte : table) byte = random.below(256);
    return table;
  }();
  for (size_t done = 0; done < bytes; done += kPiece) {
    memcpy(start + done, &noise[random.below(kPiece)], std::min(kPiece, bytes - done));
  }
}

}  // namespace sim
