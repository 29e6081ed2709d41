// The one sort: stable, over a whole grid, for keys of any width.
//
// A few thousand short keys are ranked by counting the smaller ones, with no barrier. The rest take
// a radix sort, least significant byte first, at two barriers and 24 bytes of traffic an item a
// pass.
#pragma once

#include "common/grid.cuh"

struct alignas(8) SortEntry {
  u32 key, item;
};

// Laid out as `SortSpace` in src/ops/grid.rs.
struct SortSpace {
  Array<SortEntry> front, back;
  Array<u32> histograms;  // kDigits for each block.
};

constexpr u32 kDigitBits = 8;
constexpr u32 kDigits = 1 << kDigitBits;
constexpr u32 kMostToRank = 8192;

union SortShared {
  uint4 keys[kMostToRank / 4];
  struct {
    u32 of_warp[kBlockWarps][kDigits];  // Counts, then the warp's next offset within its block.
    u32 total[kDigits];
    u32 of_block[kDigits];  // Counts in earlier blocks, then where this block's items start.
  } digits;
};

namespace sorting {

template <typename Key, typename Emit>
DEVICE void by_ranking(const Grid& grid, SortShared& shared, u32 count, Key key, Emit emit) {
  constexpr u32 kStep = 4 * kLanes;
  u32* keys = &shared.keys[0].x;
  const u32 padded = ceil_div(count, kStep) * kStep;
  for (u32 i = threadIdx.x; i < padded; i += kBlockThreads) keys[i] = i < count ? key(i, 0) : kNone;
  __syncthreads();
  // Each lane holds one result, so that a warp emits all of its items at once.
  for (u32 first = grid.warp(); first < count; first += kLanes * grid.warps()) {
    u32 position = 0;
    for (u32 item = first, lane = 0; item < count && lane < kLanes; item += grid.warps(), ++lane) {
      const u64 own = pack(keys[item], item);
      u32 smaller = 0;
#pragma unroll 2
      for (u32 i = 4 * lane_id(); i < padded; i += kStep) {
        const uint4 other = shared.keys[i / 4];
        smaller += (pack(other.x, i) < own) + (pack(other.y, i + 1) < own) +
                   (pack(other.z, i + 2) < own) + (pack(other.w, i + 3) < own);
      }
      smaller = warp_reduce(smaller, Sum{});
      if (lane == lane_id()) position = smaller;
    }
    const u32 item = first + lane_id() * grid.warps();
    if (item < count) emit(position, item, keys[item]);
  }
}

// Turns the warps' counts into offsets within the block, and publishes the block's counts.
DEVICE void publish_counts(const SortSpace& space, SortShared& shared) {
  __syncthreads();
  const u32 digit = threadIdx.x;
  if (digit >= kDigits) return;
  u32 sum = 0;
#pragma unroll 8
  for (u32 warp = 0; warp < kBlockWarps; ++warp) {
    const u32 count = shared.digits.of_warp[warp][digit];
    shared.digits.of_warp[warp][digit] = sum;
    sum += count;
  }
  space.histograms[blockIdx.x * kDigits + digit] = sum;
  shared.digits.total[digit] = shared.digits.of_block[digit] = 0;
}

// Finds where this block's items of each digit start.
DEVICE void find_starts(const SortSpace& space, SortShared& shared, u32 blocks) {
  const u32 digit = threadIdx.x % kDigits;
  u32 before = 0, total = 0;
#pragma unroll 12
  for (u32 block = threadIdx.x / kDigits; block < blocks; block += kBlockThreads / kDigits) {
    const u32 count = space.histograms[block * kDigits + digit];
    total += count;
    before += block < blockIdx.x ? count : 0;
  }
  atomicAdd(&shared.digits.total[digit], total);
  atomicAdd(&shared.digits.of_block[digit], before);
  __syncthreads();
  if (threadIdx.x < kDigits) {
    u32 of_earlier_warps = 0;
    for (u32 d = lane_id(); d < digit - lane_id(); d += kLanes) {
      of_earlier_warps += shared.digits.total[d];
    }
    const u32 own = shared.digits.total[digit];
    shared.digits.of_block[digit] +=
        warp_reduce(of_earlier_warps, Sum{}) + warp_inclusive_sum(own) - own;
  }
  __syncthreads();
}

// The position of each lane's item, keeping the order of lanes.
DEVICE u32 claim_position(SortShared& shared, u32 digit, bool valid) {
  u32 peers = lanes_where(valid);
#pragma unroll
  for (u32 bit = 0; bit < kDigitBits; ++bit) {
    const bool set = digit >> bit & 1;
    const u32 votes = lanes_where(set);
    peers &= set ? votes : ~votes;
  }
  u32& next = shared.digits.of_warp[warp_id()][digit];
  const u32 earlier = __popc(peers & lanes_below());
  const u32 offset = next + earlier;
  __syncwarp();
  if (valid && earlier == 0) next = offset + __popc(peers);
  __syncwarp();
  return shared.digits.of_block[digit] + offset;
}

template <typename Key, typename Emit>
DEVICE void by_radix(const Grid& grid, const SortSpace& space, SortShared& shared, u32 count,
                     u32 bits, Key key, Emit emit) {
  const u32 blocks = min(grid.blocks(), ceil_div(count, kBlockThreads));
  const bool takes_part = blockIdx.x < blocks;
  const Span run = Grid::run_of_warp(count, blocks);
  Array<SortEntry> from = space.front, to = space.back;
  for (u32 bit = 0;; bit += kDigitBits) {
    const u32 shift = bit % 32;
    const bool last = bit + kDigitBits >= bits;
    if (takes_part) {
      u32* counts = shared.digits.of_warp[warp_id()];
      for (u32 digit = lane_id(); digit < kDigits; digit += kLanes) counts[digit] = 0;
      __syncwarp();
      if (shift == 0) {
        for (u32 i = run.begin + lane_id(); i < run.end; i += kLanes) {
          const u32 item = bit == 0 ? i : from[i].item;
          const u32 word = key(item, bit / 32);
          from[i] = {word, item};
          atomicAdd(&counts[word % kDigits], 1u);
        }
      } else {
#pragma unroll 4
        for (u32 i = run.begin + lane_id(); i < run.end; i += kLanes) {
          atomicAdd(&counts[(from[i].key >> shift) % kDigits], 1u);
        }
      }
      publish_counts(space, shared);
    }
    const auto fetch = [&](u32 i) { return i < run.end ? from[i] : SortEntry{}; };
    SortEntry ahead = fetch(run.begin + lane_id());
    grid.sync();
    if (takes_part) find_starts(space, shared, blocks);
    for (u32 i = run.begin + lane_id(); i - lane_id() < run.end; i += kLanes) {
      const SortEntry entry = ahead;
      ahead = fetch(i + kLanes);
      const u32 position = claim_position(shared, (entry.key >> shift) % kDigits, i < run.end);
      if (i < run.end && last) emit(position, entry.item, entry.key);
      if (i < run.end && !last) to[position] = entry;
    }
    if (last) return;
    grid.sync();
    const Array<SortEntry> emptied = from;
    from = to;
    to = emptied;
  }
}

}  // namespace sorting

// Orders the items below `count` by keys of `bits` bits, ties by item. key(item, w) is the w-th 32
// bits of an item's key, least significant first. Calls emit(position, item, the last word of its
// key) once for each; emit may not change what key reads. No barrier follows the last emit.
template <typename Key, typename Emit>
DEVICE void sort(const Grid& grid, const SortSpace& space, SortShared& shared, u32 count, u32 bits,
                 Key key, Emit emit) {
  if (count == 0) return;
  if (count <= kMostToRank && bits <= 32) {
    sorting::by_ranking(grid, shared, count, key, emit);
  } else {
    sorting::by_radix(grid, space, shared, count, bits, key, emit);
  }
}
