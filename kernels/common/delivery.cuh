// Moving results out of scratch, into outputs that were allocated once their length was known.
#pragma once

#include "common/view.cuh"

FOR_HOST constexpr u32 kDeliveryThreads = 256;
constexpr u32 kMostOutputs = 4;

// Both sides start on a 16-byte boundary.
struct Transfer {
  const u8* from;
  u8* to;
  u64 bytes;
};

struct Delivery {
  Transfer copies[kMostOutputs];

  // By every thread of a launch, with at least 16 in all. It starts with the last, which have the
  // least else to do.
  DEVICE void run() const {
    const u64 thread = u64{gridDim.x - 1 - blockIdx.x} * blockDim.x + threadIdx.x;
#pragma unroll
    for (const Transfer& copy : copies) {
      const u64 vectors = copy.bytes / sizeof(uint4), last = vectors * sizeof(uint4) + thread;
#pragma unroll 1
      for (u64 i = thread; i < vectors; i += u64{gridDim.x} * blockDim.x) {
        reinterpret_cast<uint4*>(copy.to)[i] = reinterpret_cast<const uint4*>(copy.from)[i];
      }
      if (last < copy.bytes) copy.to[last] = copy.from[last];
    }
  }
};
