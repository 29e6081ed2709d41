// The radix sort of common/sort.cuh for millions of items, in segments of equal length.
//
// There, each warp writes a few items to every digit, and so many open lines overflow the cache.
// Here a block orders a *tile* in shared memory, and then writes each digit's items side by side.
#pragma once

#include "common/sort.cuh"

constexpr u32 kTileItems = kBlockWarps * kDigits;

class SegmentSort {
 public:
  // `counts` has kDigits for each tile of each segment.
  DEVICE SegmentSort(const Array<u32>& counts, SortShared& shared, u32 segments, u32 length)
      : counts_(counts),
        shared_(shared),
        length_(length),
        of_segment_(ceil_div(length, kTileItems)),
        tiles_(segments * of_segment_) {}

  // As `sort`, for keys of one word. Each segment keeps its range of positions.
  template <typename Key, typename Emit>
  DEVICE void run(Grid& grid, const SortSpace& space, u32 bits, Key key, Emit emit) const {
    Array<SortEntry> from = space.front, to = space.back;
#pragma unroll 1
    for (u32 shift = 0;; shift += kDigitBits) {
      const bool is_last = shift + kDigitBits >= bits;
      const auto entry = [&](u32 i) { return shift == 0 ? SortEntry{key(i), i} : from[i]; };
      for (u32 tile = grid.block(); tile < tiles_; tile += grid.blocks()) count(tile, shift, entry);
      grid.sync();
      grid.scan(
          tiles_ * kDigits, [&](u32 i) { return counts_[i]; },
          [&](u32 i, u32 before, u32) { counts_[i] = before; });
      grid.sync();
      for (u32 tile = grid.block(); tile < tiles_; tile += grid.blocks()) {
        move(tile, shift, entry, [&](u32 position, SortEntry own) {
          is_last ? emit(position, own.item, own.key) : void(to[position] = own);
        });
      }
      if (is_last) return;
      grid.sync();
      const Array<SortEntry> emptied = from;
      from = to, to = emptied;
    }
  }

 private:
  static constexpr u32 kEach = kTileItems / kBlockThreads;

  DEVICE u32& count_of(u32 tile, u32 digit) const {
    return counts_[(tile / of_segment_ * kDigits + digit) * of_segment_ + tile % of_segment_];
  }

  DEVICE static u32 slot_of(u32 k) { return (warp_id() * kEach + k) * kLanes + lane_id(); }

  // Returns the tile's size. A slot past that has the last digit, so that it stays behind the rest.
  template <typename Entry>
  DEVICE u32 load(u32 tile, Entry entry, SortEntry (&own)[kEach]) const {
    const u32 before = tile % of_segment_ * kTileItems, size = min(length_ - before, kTileItems);
    const u32 first = tile / of_segment_ * length_ + before;
#pragma unroll
    for (u32 k = 0; k < kEach; ++k)
      own[k] = slot_of(k) < size ? entry(first + slot_of(k)) : SortEntry{kNone, 0};
    return size;
  }

  template <typename Entry>
  DEVICE void count(u32 tile, u32 shift, Entry entry) const {
    SortEntry own[kEach];
    const u32 size = load(tile, entry, own);
    if (thread_id() < kDigits) shared_.digits.total[thread_id()] = 0;
    __syncthreads();
#pragma unroll
    for (u32 k = 0; k < kEach; ++k) {
      if (slot_of(k) < size) atomicAdd(&shared_.digits.total[(own[k].key >> shift) % kDigits], 1u);
    }
    __syncthreads();
    if (thread_id() < kDigits) count_of(tile, thread_id()) = shared_.digits.total[thread_id()];
  }

  // Each entry's slot once the tile is in order. Leaves in `total` what takes a digit's slots to
  // their positions, and ends with a barrier.
  DEVICE void rank(u32 tile, u32 shift, const SortEntry (&own)[kEach], u32 (&slots)[kEach]) const {
    auto& digits = shared_.digits;
    const u32 digit = thread_id(), start = digit < kDigits ? count_of(tile, digit) : 0;
    __syncthreads();
    for (u32 i = lane_id(); i < kDigits; i += kLanes) digits.of_warp[warp_id()][i] = 0;
    __syncwarp();
#pragma unroll
    for (u32 k = 0; k < kEach; ++k)
      slots[k] = sorting::claim_in_warp(shared_, (own[k].key >> shift) % kDigits, true);
    __syncthreads();
    const u32 before = block_scan(digit < kDigits ? sorting::add_up_warps(shared_) : 0).before;
    if (digit < kDigits) digits.of_block[digit] = before, digits.total[digit] = start - before;
    __syncthreads();
#pragma unroll
    for (u32 k = 0; k < kEach; ++k) {
      const u32 own_digit = (own[k].key >> shift) % kDigits;
      slots[k] += digits.of_block[own_digit] + digits.of_warp[warp_id()][own_digit];
    }
    __syncthreads();
  }

  // The keys, and then the items, pass through the room of the warps' counts.
  template <typename Entry, typename Place>
  DEVICE void move(u32 tile, u32 shift, Entry entry, Place place) const {
    SortEntry own[kEach];
    u32 slots[kEach];
    const u32 size = load(tile, entry, own);
    rank(tile, shift, own, slots);
    const auto exchange = [&](u32 SortEntry::* word) {
      auto& room = shared_.digits.of_warp;
#pragma unroll
      for (u32 k = 0; k < kEach; ++k) room[slots[k] / kDigits][slots[k] % kDigits] = own[k].*word;
      __syncthreads();
#pragma unroll
      for (u32 k = 0; k < kEach; ++k) own[k].*word = room[warp_id()][slot_of(k) % kDigits];
    };
    exchange(&SortEntry::key);
    __syncthreads();
    exchange(&SortEntry::item);
#pragma unroll
    for (u32 k = 0; k < kEach; ++k) {
      if (slot_of(k) < size)
        place(shared_.digits.total[(own[k].key >> shift) % kDigits] + slot_of(k), own[k]);
    }
  }

  const Array<u32> counts_;
  SortShared& shared_;
  const u32 length_, of_segment_, tiles_;
};
