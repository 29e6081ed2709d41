// Sorting a few thousand distinct words in one block's shared memory. Pivots taken from the words
// cut them into cells of about ten, and a word's place in its cell is the number of smaller ones.
#pragma once

#include "common/grid.cuh"

constexpr u32 kMostWordsEach = 5;
constexpr u32 kMostWords = kMostWordsEach * kBlockThreads;
constexpr u32 kMostCells = 256;
constexpr u64 kNoWord = ~u64{0};

// The number of indices below kMostCells - 1 for which `holds`, given that those come first. It
// steps an index: with a pointer into shared memory, ptxas 12.9 loads the last step's wrong
// element.
template <typename Holds>
DEVICE u32 count_leading(Holds holds) {
  u32 count = 0;
#pragma unroll
  for (u32 step = kMostCells / 2; step > 0; step /= 2) {
    count |= holds(count + step - 1) ? step : 0;
  }
  return count;
}

struct alignas(16) BlockSort {
  // Words are compared this many at a time, so as many kNoWord follow the last.
  static constexpr u32 kBatch = 4;

  u64 words[kMostWords + kBatch];
  u64 pivots[kMostCells];  // Ascending, then kNoWord. A pivot is the last word of its cell.
  union {
    u64 candidates[kMostCells];
    uint2 spare[kMostCells];  // The caller's, between sorts.
  };
  u32 starts[kMostCells + 1];

  DEVICE u32 cell_of(u64 word) const {
    return count_leading([&](u32 cell) { return pivots[cell] < word; });
  }

  // Calls place(position, word) for each of the threads' words but kNoWord, so that cells are in
  // order, and fills in `starts`, which must be zero. A barrier precedes the first place.
  template <u32 kEach, typename Place>
  DEVICE void partition(const u64 (&own)[kEach], Place place) {
    u32 tickets[kEach] = {};
#pragma unroll
    for (u32 k = 0; k < kEach; ++k) {
      if (own[k] == kNoWord) continue;
      const u32 cell = cell_of(own[k]);
      tickets[k] = atomicAdd(&starts[cell], 1u) * kMostCells + cell;
    }
    __syncthreads();
    if (warp_id() == 0) add_up_starts();
    __syncthreads();
#pragma unroll
    for (u32 k = 0; k < kEach; ++k) {
      if (own[k] != kNoWord)
        place(starts[tickets[k] % kMostCells] + tickets[k] / kMostCells, own[k]);
    }
  }

  // Leaves the words in order in `words`, and ends with a barrier. own[k] is the word numbered
  // k * kBlockThreads + thread_id(), or kNoWord from `count` on.
  template <u32 kEach>
  DEVICE void sort(u64 (&own)[kEach], u32 count) {
#pragma unroll
    for (u32 k = 0; k < kEach; ++k) {
      if (own[k] != kNoWord) words[k * kBlockThreads + thread_id()] = own[k];
    }
    if (thread_id() < kBatch) words[count + thread_id()] = kNoWord;
    __syncthreads();
    choose_pivots(count);
    partition(own, [&](u32 position, u64 word) { words[position] = word; });
    __syncthreads();

    // Taken in their new order, the words of a warp share a few cells.
    u32 places[kEach] = {};
#pragma unroll
    for (u32 k = 0; k < kEach; ++k) {
      if (own[k] == kNoWord) continue;
      own[k] = words[k * kBlockThreads + thread_id()];
      const u32 cell = cell_of(own[k]), end = starts[cell + 1];
      // A batch may stray from the cell: earlier words are all smaller, and later ones greater.
      places[k] = starts[cell] & ~1u;
#pragma unroll 1
      for (u32 i = places[k]; i < end; i += kBatch) places[k] += smaller_in_batch(words, i, own[k]);
    }
    __syncthreads();
#pragma unroll
    for (u32 k = 0; k < kEach; ++k) {
      if (own[k] != kNoWord) words[places[k]] = own[k];
    }
    __syncthreads();
  }

 private:
  // `first` is even.
  DEVICE static u32 smaller_in_batch(const u64* list, u32 first, u64 word) {
    struct alignas(16) Batch {
      u64 words[kBatch];
    };
    u32 smaller = 0;
#pragma unroll
    for (const u64 other : reinterpret_cast<const Batch&>(list[first]).words)
      smaller += other < word;
    return smaller;
  }

  DEVICE void choose_pivots(u32 count) {
    constexpr u32 kThreadsEach = kBlockThreads / kMostCells;
    const u32 chosen = min(min(count / 4, 32 + count / 16), kMostCells - 1);
    if (const u32 i = thread_id(); i < kMostCells) {
      candidates[i] = i < chosen ? words[i * count / chosen] : kNoWord;
      pivots[i] = kNoWord;
      starts[i] = 0;
    }
    __syncthreads();
    const u32 own = thread_id() / kThreadsEach, part = thread_id() % kThreadsEach;
    const u64 candidate = candidates[own];
    u32 smaller = 0;
#pragma unroll 1
    for (u32 i = part * kBatch; own < chosen && i < chosen; i += kThreadsEach * kBatch) {
      smaller += smaller_in_batch(candidates, i, candidate);
    }
#pragma unroll
    for (u32 step = 1; step < kThreadsEach; step *= 2) {
      smaller += __shfl_xor_sync(kAllLanes, smaller, step);
    }
    if (own < chosen && part == 0) pivots[smaller] = candidate;
    __syncthreads();
  }

  DEVICE void add_up_starts() {
    constexpr u32 kEach = kMostCells / kLanes;
    u32 sizes[kEach], sum = 0;
#pragma unroll
    for (u32 k = 0; k < kEach; ++k) {
      sizes[k] = starts[lane_id() * kEach + k];
      sum += sizes[k];
    }
    u32 before = warp_inclusive_sum(sum) - sum;
#pragma unroll
    for (u32 k = 0; k < kEach; ++k) {
      starts[lane_id() * kEach + k] = before;
      before += sizes[k];
    }
    if (lane_id() == kLanes - 1) starts[kMostCells] = before;
  }
};
