#include "profile.h"

#include <cstdlib>
#include <cstring>

#include "support.h"

namespace sim {
namespace {

// The first is the default. It has an H100's limits, but few multiprocessors, so that it is quick.
constexpr Profile kProfiles[] = {
    {"hopper", 90, {3, 5}, 2048, 32, 228 << 10, 227 << 10},
    {"gtx1080", 61, {20, 20}, 2048, 32, 96 << 10, 48 << 10},
    {"t4", 75, {40, 40}, 1024, 16, 64 << 10, 64 << 10},
    {"rtx4090", 89, {128, 128}, 1536, 24, 100 << 10, 99 << 10},
    {"rtxpro6000", 120, {188, 188}, 1536, 24, 100 << 10, 99 << 10},
};

Profile chosen_profile() {
  const char* name = getenv("INBOUNDS_SIM_GPU");
  for (const Profile& each : kProfiles) {
    if (!name || strcmp(name, each.name) == 0) return each;
  }
  fail("INBOUNDS_SIM_GPU is %s, which is not in tests/sim/profile.cpp", name);
}

}  // namespace

const Profile profile = chosen_profile();

}  // namespace sim
