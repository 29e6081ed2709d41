// The kind of GPU that is simulated, which INBOUNDS_SIM_GPU names.
#pragma once

namespace sim {

constexpr int kDevices = 2;

// The same on every kind.
constexpr unsigned kMaxThreadsPerBlock = 1024;
constexpr unsigned kSharedBytesWithoutOptIn = 48 << 10;

struct Profile {
  const char* name;
  // 10 * major + minor.
  unsigned arch;
  unsigned multiprocessors[kDevices];
  // The most that one multiprocessor holds.
  unsigned resident_threads, resident_blocks, resident_shared_bytes;
  // The most that one block can opt in to.
  unsigned opt_in_shared_bytes;

  // What the driver itself takes for each resident block.
  unsigned reserved_shared_bytes() const { return arch >= 80 ? 1 << 10 : 0; }
};

extern const Profile profile;

}  // namespace sim
