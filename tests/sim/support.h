// Failing a test, seeded randomness, and the garbage that fresh memory holds.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sim {

// Prints the message and a stack trace, then aborts.
[[noreturn]] __attribute__((format(printf, 1, 2))) void fail(const char* format, ...);

class Random {
 public:
  // Seeded from INBOUNDS_SIM_SEED.
  Random();

  uint32_t next() {
    state_ = state_ * 6364136223846793005u + 1442695040888963407u;
    return state_ >> 32;
  }
  uint32_t below(uint32_t bound) { return uint64_t(next()) * bound >> 32; }
  bool one_in(uint32_t odds) { return below(odds) == 0; }

 private:
  uint64_t state_;
};

// Negative for random bytes.
extern int garbage_byte;
void fill_with_garbage(char* start, size_t bytes);

}  // namespace sim
