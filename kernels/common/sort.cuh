// The one sort: stable, over a whole grid, for keys of any width.
//
// Up to some tens of thousands of short keys are ranked by counting the smaller ones, with no
// barrier. The rest take a radix sort, least significant byte first, at two barriers and 24 bytes
// of traffic an item a pass.
#pragma once

#include "common/grid.cuh"

struct alignas(8) SortEntry {
  u32 key, item;
};

struct SortSpace {
  Array<SortEntry> front, back;
  Array<u32> histograms;  // kDigits for each block.

  DEVICE SortSpace copy(u32 which) const {
    return {front.copy(which), back.copy(which), histograms.copy(which)};
  }
};

constexpr u32 kDigitBits = 8;
FOR_HOST constexpr u32 kDigits = 1 << kDigitBits;
constexpr u32 kRankedInAPass = 7 * 1024;  // In the time of one radix pass.
constexpr u32 kMostToRankInBlock = 512;

union SortShared {
  struct {
    u32 keys[kMostToRankInBlock];
    // By position among the block's own items.
    u32 items[kMostToRankInBlock];
    u32 sorted_keys[kBlockThreads];  // Then the greatest key.
    u32 between[kBlockThreads];      // The other blocks' items that come just before.
  } own;
  struct {
    u32 of_warp[kBlockWarps][kDigits];  // Counts, then the warp's next offset within its block.
    u32 total[kDigits];
    u32 of_block[kDigits];  // Counts in earlier blocks, then where this block's items start.
  } digits;
};

namespace sorting {

// A block sorts its own share of the items, and then finds where every other item falls among them.
template <typename Key, typename Emit>
DEVICE void by_ranking(const Grid& grid, SortShared& shared, u32 count, Key key, Emit emit) {
  auto& own = shared.own;
  const u32 share = ceil_div(count, grid.blocks()), first = grid.block() * share;
  if (first >= count) return;
  const u32 size = min(share, count - first);
  const auto key_or_last = [&](u32 item) { return item < count ? key(item, 0) : kNone; };
  u32 ahead = key_or_last(thread_id());
  if (thread_id() < size) {
    own.keys[thread_id()] = key(first + thread_id(), 0);
  } else {
    own.sorted_keys[thread_id()] = kNone;
  }
  own.between[thread_id()] = 0;
  __syncthreads();

  for (u32 i = warp_id(); i < size; i += kBlockWarps) {
    const u32 own_key = own.keys[i];
    u32 smaller = 0;
    for (u32 j = lane_id(); j < size; j += kLanes)
      smaller += pack(own.keys[j], j) < pack(own_key, i);
    smaller = warp_reduce(smaller, Sum{});
    if (lane_id() == 0) {
      own.sorted_keys[smaller] = own_key;
      own.items[smaller] = first + i;
    }
  }
  __syncthreads();

  for (u32 item = thread_id(); item < count; item += kBlockThreads) {
    // A later item follows equal keys. One with the greatest key follows all, and does not count.
    const u32 bound = ahead + (item >= first);
    const bool counts = item - first >= size && bound >= ahead;
    ahead = key_or_last(item + kBlockThreads);
    u32 at = 0;
    const auto narrow = [&](u32 longest, u32 shortest) {
#pragma unroll
      for (u32 step = longest; step >= shortest; step /= 2) {
        at |= own.sorted_keys[at + step - 1] < bound ? step : 0;
      }
    };
    if (size >= 256) narrow(kMostToRankInBlock, 256);
    if (size >= 64) narrow(128, 64);
    if (size >= 16) narrow(32, 16);
    narrow(8, 1);
    if (counts) atomicAdd(&own.between[at], 1u);
  }
  __syncthreads();

  const u32 between = own.between[thread_id()];
  const u32 position = thread_id() + between + block_scan(between).before;
  if (thread_id() < size) emit(position, own.items[thread_id()], own.sorted_keys[thread_id()]);
}

// By a thread for each digit. Turns the warps' counts into offsets, and returns their sum.
DEVICE u32 add_up_warps(SortShared& shared) {
  u32 sum = 0;
#pragma unroll 8
  for (u32 warp = 0; warp < kBlockWarps; ++warp) {
    const u32 count = shared.digits.of_warp[warp][thread_id()];
    shared.digits.of_warp[warp][thread_id()] = sum;
    sum += count;
  }
  return sum;
}

DEVICE void publish_counts(const Grid& grid, const SortSpace& space, SortShared& shared) {
  __syncthreads();
  const u32 digit = thread_id();
  if (digit >= kDigits) return;
  space.histograms[grid.block() * kDigits + digit] = add_up_warps(shared);
  shared.digits.total[digit] = shared.digits.of_block[digit] = 0;
}

// Finds where this block's items of each digit start.
DEVICE void find_starts(const Grid& grid, const SortSpace& space, SortShared& shared, u32 blocks) {
  const u32 digit = thread_id() % kDigits;
  u32 before = 0, total = 0;
#pragma unroll 12
  for (u32 block = thread_id() / kDigits; block < blocks; block += kBlockThreads / kDigits) {
    const u32 count = space.histograms[block * kDigits + digit];
    total += count;
    before += block < grid.block() ? count : 0;
  }
  atomicAdd(&shared.digits.total[digit], total);
  atomicAdd(&shared.digits.of_block[digit], before);
  __syncthreads();
  if (thread_id() < kDigits) {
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

// Each lane's turn at its warp's counter of the digit, in the order of lanes.
DEVICE u32 claim_in_warp(SortShared& shared, u32 digit, bool valid) {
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
  return offset;
}

template <typename Key, typename Emit>
DEVICE void by_radix(const Grid& grid, const SortSpace& space, SortShared& shared, u32 count,
                     u32 bits, Key key, Emit emit) {
  const u32 blocks = min(grid.blocks(), ceil_div(count, kBlockThreads));
  const bool takes_part = grid.block() < blocks;
  const Span run = grid.run_of_warp(count, blocks);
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
      publish_counts(grid, space, shared);
    }
    const auto fetch = [&](u32 i) { return i < run.end ? from[i] : SortEntry{}; };
    SortEntry ahead = fetch(run.begin + lane_id());
    grid.sync();
    if (takes_part) find_starts(grid, space, shared, blocks);
    for (u32 i = run.begin + lane_id(); i - lane_id() < run.end; i += kLanes) {
      const SortEntry entry = ahead;
      ahead = fetch(i + kLanes);
      const u32 digit = (entry.key >> shift) % kDigits;
      const u32 offset = claim_in_warp(shared, digit, i < run.end);
      const u32 position = shared.digits.of_block[digit] + offset;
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
  const u32 passes = max(ceil_div(bits, kDigitBits), 1u);
  if (count <= min(kRankedInAPass * passes, kMostToRankInBlock * grid.blocks()) && bits <= 32) {
    sorting::by_ranking(grid, shared, count, key, emit);
  } else {
    sorting::by_radix(grid, space, shared, count, bits, key, emit);
  }
}
