// What the kernels that work on rows of channels share.
#pragma once

#include "common/view.cuh"

// Keeps the compiler from taking an address apart, to compute it afresh at every use.
template <typename T>
DEVICE T* settled(T* global) {
  ptx::hide(global);
  __builtin_assume(__isGlobal(global));
  return global;
}

// For a kernel of independent blocks: calls visit(job, lane) for each job and each of `lanes`
// lanes. A thread keeps its lane, so it divides once. The launch has at least `lanes` threads.
template <typename Visit>
DEVICE void for_each_lane(u32 jobs, u32 lanes, Visit visit) {
  const u32 thread = blockIdx.x * blockDim.x + threadIdx.x, stride = gridDim.x * blockDim.x / lanes;
  const u32 first = thread / lanes, lane = thread - first * lanes;
  if (first >= stride) return;
#pragma unroll 1
  for (u32 job = first; job < jobs; job += stride) visit(job, lane);
}
