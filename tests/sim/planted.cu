// Kernels for testing the simulator. Each is correct, unless `bug` switches its planted bug on.
// Every thread owns one element of `data`.

#include "common/shared_memory.cuh"

struct Planted {
  unsigned* data;
  unsigned bug;
};

constexpr unsigned kThreads = 128;

__device__ inline unsigned grid_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

// The simulator runs one launch at a time, so all can share the counter.
__device__ void grid_barrier() {
  static unsigned arrivals, passed;
  __syncthreads();
  if (threadIdx.x == 0) {
    const unsigned before = passed;
    if (++arrivals == gridDim.x) arrivals = 0, ++passed;
    while (passed == before) INB_SPIN();
  }
  __syncthreads();
}

INB_KERNEL(planted_global_overrun, Planted, kThreads, 1) { p.data[grid_thread() + p.bug] = 7; }

INB_KERNEL(planted_shared_overrun, Planted, kThreads, 1) {
  __shared__ unsigned tile[kThreads];
  tile[threadIdx.x + p.bug] = 7;
  p.data[grid_thread()] = tile[threadIdx.x];
}

// Here the array's bounds are not in the type, so only its red zone can catch the overrun.
__device__ __noinline__ void store_seven(unsigned* array, unsigned index) { array[index] = 7; }

template <class T>
__device__ T* shared_tile() {
  __shared__ __align__(16) T tile[kThreads];
  return tile;
}

INB_KERNEL(planted_shared_pointer_overrun, Planted, kThreads, 1) {
  store_seven(shared_tile<unsigned>(), threadIdx.x + p.bug);
  p.data[grid_thread()] = shared_tile<unsigned>()[threadIdx.x];
}

// The launch gives a word to each thread. The words must survive the grid barrier.
INB_KERNEL(planted_dynamic_overrun_in_grid, Planted, kThreads, 1) {
  unsigned& own = dynamic_shared<unsigned>()[threadIdx.x + p.bug];
  own = grid_thread();
  grid_barrier();
  p.data[grid_thread()] = own;
}

// Copies each thread's number through shared memory. The second group is empty.
INB_KERNEL(planted_missing_wait, Planted, kThreads, 1) {
  __shared__ __align__(16) unsigned tile[kThreads];
  p.data[grid_thread()] = grid_thread();
  __syncthreads();
  if (threadIdx.x % 4 == 0) {
    start_copy(shared_address(&tile[threadIdx.x]), reinterpret_cast<u8*>(&p.data[grid_thread()]));
  }
  group_copies();
  group_copies();
  p.bug ? finish_copies<2>() : finish_copies<1>();
  __syncthreads();
  p.data[grid_thread()] = tile[threadIdx.x];
}

// Reads a piece after starting the copy that replaces it.
INB_KERNEL(planted_early_copy, Planted, kThreads, 1) {
  __shared__ __align__(16) unsigned tile[kThreads];
  tile[threadIdx.x] = 7;
  __syncthreads();
  if (p.bug && threadIdx.x == 0) start_copy(shared_address(tile), reinterpret_cast<u8*>(p.data));
  p.data[grid_thread()] = tile[threadIdx.x];
}

// Its bug shows only on a GPU before sm_80.
INB_KERNEL(planted_unguarded_instruction, Planted, kThreads, 1) {
  p.data[grid_thread()] = p.bug || arch_at_least(80) ? __reduce_max_sync(~0u, threadIdx.x % 8) : 7;
}

// It asks for more resident blocks than any GPU has, so only the GPU's limits count.
INB_KERNEL(planted_many_blocks, Planted, kThreads, 64) {}

INB_KERNEL(planted_unset_shared, Planted, kThreads, 1) {
  __shared__ unsigned tile[kThreads];
  if (!p.bug || blockIdx.x == 0) tile[threadIdx.x] = 7;
  __syncthreads();
  p.data[grid_thread()] = tile[threadIdx.x];
}

__device__ __noinline__ unsigned seven_from_depth(unsigned depth) {
  volatile unsigned frame[256];
  for (volatile unsigned& word : frame) word = 7;
  return depth == 0 ? frame[0] : min(seven_from_depth(depth - 1), +frame[depth]);
}

INB_KERNEL(planted_stack_overflow, Planted, kThreads, 1) {
  p.data[grid_thread()] = seven_from_depth(p.bug && grid_thread() == 0 ? 100 : 8);
}

INB_KERNEL(planted_misaligned_vector, Planted, kThreads, 1) {
  if (grid_thread() % 4 != 0) return;
  const unsigned first = grid_thread() == 0 ? p.bug : grid_thread();
  *reinterpret_cast<uint4*>(p.data + first) = make_uint4(7, 7, 7, 7);
}

// Reverses the thread numbers within each block.
INB_KERNEL(planted_missing_barrier, Planted, kThreads, 1) {
  __shared__ unsigned tile[kThreads];
  tile[threadIdx.x] = grid_thread();
  if (!p.bug) __syncthreads();
  p.data[grid_thread()] = tile[kThreads - 1 - threadIdx.x];
}

// Reverses the thread numbers within the grid. Shared memory must survive the barriers.
INB_KERNEL(planted_missing_grid_barrier, Planted, kThreads, 1) {
  __shared__ unsigned tile[kThreads];
  p.data[grid_thread()] = grid_thread();
  if (!p.bug) grid_barrier();
  tile[threadIdx.x] = p.data[gridDim.x * kThreads - 1 - grid_thread()];
  grid_barrier();
  p.data[grid_thread()] = tile[threadIdx.x];
}

INB_KERNEL(planted_divergent_barrier, Planted, kThreads, 1) {
  if (p.bug && threadIdx.x == 5) return;
  p.data[grid_thread()] = __syncthreads_or(threadIdx.x == 9) ? 7 : 0;
}

INB_KERNEL(planted_divergent_grid_barrier, Planted, kThreads, 1) {
  if (p.bug && blockIdx.x == 1) return;
  grid_barrier();
  p.data[grid_thread()] = 7;
}

// Each block waits for the one before it.
INB_KERNEL(planted_endless_wait_in_grid, Planted, kThreads, 1) {
  p.data[grid_thread()] = 0;
  grid_barrier();
  if (threadIdx.x == 0 && blockIdx.x != 0) {
    while (p.data[(blockIdx.x - 1) * kThreads] != 7) INB_SPIN();
  }
  __syncthreads();
  p.data[grid_thread()] = p.bug ? 6 : 7;
}

// Counts the odd lanes of the warp up to this one.
INB_KERNEL(planted_divergent_warp, Planted, kThreads, 1) {
  const unsigned lane = threadIdx.x % 32;
  unsigned sum = __ballot_sync(~0u, lane % 2) >> lane & 1;
  for (unsigned delta = 1; delta < 32; delta *= 2) {
    if (p.bug && lane < delta) continue;
    const unsigned below = __shfl_up_sync(~0u, sum, delta);
    if (lane >= delta) sum += below;
  }
  p.data[grid_thread()] = sum;
}

struct Oversized {
  char bytes[4097];
};

INB_KERNEL(planted_oversized_parameters, Oversized, kThreads, 1) {}
