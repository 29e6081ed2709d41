// Grouping a scan's worth of points with two grid barriers. A point's coordinates and index make
// one word. Every block sorts the same sample of the words, and so finds the same splitters. It
// cuts its share of the points at them, and then collects and sorts all that lie between two.
// As the index is part of the word, a crowded voxel is split like any other range.
#pragma once

#include "common/buckets.cuh"
#include "points/block_sort.cuh"
#include "points/grouping.cuh"

static_assert(kMostBlocks <= kMostCells, "each block's range is a cell between two pivots");

class SampleGrouper {
 public:
  // With more points a block, some range would usually exceed kMostWords.
  static constexpr u32 kMostShare = 2816;

  DEVICE SampleGrouper(const GroupParams& p, BlockSort& shared)
      : p_(p), shared_(shared), points_(p.coords.shape[0]), columns_(p.coords.shape[1]) {
    index_bits_ = 32 - __clz(points_ | 1);
    // The first of four columns is usually a batch, which needs few bits.
    const u32 bits = kWordBits - index_bits_;
    width_ = columns_ == 4 ? (bits - 6) / 3 : columns_ == 3 ? bits / 3 : bits / 2;
    first_width_ = bits - (columns_ - 1) * width_;
  }

  // Fails, in every thread, if a coordinate is too wide or a range too full. It has then written
  // no output but the -1 of dropped points.
  DEVICE bool run(Grid& grid) {
    const u32 share = ceil_div(points_, grid.blocks());
    u64 samples[kSamplesEach], own[kShareEach];
    load(grid.block() * share, share, samples, own);
    choose_splitters(grid, samples);
    // A splitter is a point's word, and the last of its range.
    const u64 previous = grid.block() == 0 ? kNoWord : shared_.pivots[grid.block() - 1];
    hand_out(grid, grid.block() * share, own);
    grid.sync();
    const u32 size = collect(grid);
    return list_points(grid, size, previous);
  }

 private:
  static constexpr u32 kWordBits = 63;
  static constexpr u32 kSampleBits = 11, kSamplesEach = (1 << kSampleBits) / kBlockThreads;
  static constexpr u32 kPointsASample = 128;
  static constexpr u32 kShareEach = (kMostShare + kBlockThreads - 1) / kBlockThreads;
  // Added to the prefix sum's count of points to signal a failure. No true count is as high.
  static constexpr u32 kFailure = 1 << 20;

  DEVICE u32 sample_bits() const { return min(32u - __clz(points_ / kPointsASample), kSampleBits); }

  // One point from each of equal stretches, at a place that follows no sensor's period.
  DEVICE u32 sampled_point(u32 sample) const {
    if (sample >> sample_bits() != 0) return kNone;
    const u32 begin = sample * points_ >> sample_bits();
    const u32 end = (sample + 1) * points_ >> sample_bits();
    return begin + __umulhi(mix(mix(1, sample), 0), end - begin);
  }

  // All loads start before the first is used. An i64 comes as two halves.
  DEVICE void load(u32 first, u32 share, u64 (&samples)[kSamplesEach], u64 (&own)[kShareEach]) {
    constexpr u32 kEach = kSamplesEach + kShareEach;
    u32 points[kEach];
    u32 lows[kEach][kMostColumns] = {}, highs[kEach][kMostColumns] = {};
    const bool wide = p_.coords.item_size == 8;
#pragma unroll
    for (u32 k = 0; k < kEach; ++k) {
      const u32 i = (k < kSamplesEach ? k : k - kSamplesEach) * kBlockThreads + thread_id();
      points[k] = k < kSamplesEach ? sampled_point(i) : i < share ? first + i : kNone;
      if (points[k] >= points_) continue;
      const u8* column = settled(p_.coords.address(points[k], 0));
#pragma unroll
      for (u32 c = 0; c < kMostColumns; ++c, column += p_.coords.strides[1]) {
        if (c < columns_) lows[k][c] = load_element<u32, kAligned>(column);
        if (c < columns_ && wide) highs[k][c] = load_element<u32, kAligned>(column + 4);
      }
    }
#pragma unroll
    for (u32 k = 0; k < kEach; ++k) {
      const u64 word = points[k] < points_ ? word_of(points[k], lows[k], highs[k]) : kNoWord;
      (k < kSamplesEach ? samples[k] : own[k - kSamplesEach]) = word;
    }
  }

  DEVICE u64 word_of(u32 point, const u32 (&lows)[kMostColumns], const u32 (&highs)[kMostColumns]) {
    const u32 later = lows[1] | lows[2] | lows[3], high = highs[0] | highs[1] | highs[2] | highs[3];
    if ((p_.coords.item_size == 8 ? high : lows[0] | later) >> 31 != 0) return kNoWord;
    u64 key = lows[0];
    if ((high | key >> first_width_ | later >> width_) != 0) {
      failed_ = true;
      return kNoWord;
    }
#pragma unroll
    for (u32 c = 1; c < kMostColumns; ++c) {
      if (c < columns_) key = key << width_ | lows[c];
    }
    return key << index_bits_ | point;
  }

  DEVICE void choose_splitters(const Grid& grid, u64 (&samples)[kSamplesEach]) {
    const u32 count = 1 << sample_bits();
    u32 kept = 0;
#pragma unroll
    for (u32 k = 0; k < kSamplesEach; ++k) {
      const u32 sample = k * kBlockThreads + thread_id();
      kept += __syncthreads_count(samples[k] != kNoWord);
      // Dropped points sort last.
      if (samples[k] == kNoWord && sample < count) samples[k] = u64{1} << kWordBits | sample;
    }
    shared_.sort(samples, count);
    if (const u32 range = thread_id(); range < kMostCells) {
      const bool ends = kept > 0 && range + 1 < grid.blocks();
      shared_.pivots[range] = ends ? shared_.words[(range + 1) * kept / grid.blocks()] : kNoWord;
      shared_.starts[range] = 0;
    }
    __syncthreads();
  }

  DEVICE void hand_out(const Grid& grid, u32 first, const u64 (&own)[kShareEach]) {
    shared_.partition(own,
                      [&](u32 position, u64 word) { p_.scratch.words[first + position] = word; });
    if (const u32 range = thread_id(); range < grid.blocks()) {
      const u32 start = shared_.starts[range];
      p_.scratch.runs[range * grid.blocks() + grid.block()] =
          make_uint2(first + start, shared_.starts[range + 1] - start);
    }
    const u32 share = ceil_div(points_, grid.blocks());
    u32 dropped = 0;
#pragma unroll
    for (u32 k = 0; k < kShareEach; ++k) dropped |= (own[k] == kNoWord) << k;
#pragma unroll 1
    for (u32 i = thread_id(); i < share && first + i < points_; i += kBlockThreads, dropped /= 2) {
      if (dropped & 1) p_.point_to_voxel.set_integer<kInlineNone>(-1, first + i);
    }
  }

  // Sorts this block's range, and returns its size.
  DEVICE u32 collect(const Grid& grid) {
    const bool has_run = thread_id() < grid.blocks();
    const uint2 run =
        has_run ? p_.scratch.runs[grid.block() * grid.blocks() + thread_id()] : uint2{};
    const Prefix<u32> sizes = block_scan(run.y);
    if (sizes.total > kMostWords) {
      failed_ = true;
      return 0;
    }
    // Where each run ends in the range, and how far from there it lies in `words`.
    if (thread_id() < kMostCells) {
      shared_.spare[thread_id()] = make_uint2(sizes.before + run.y, run.x - sizes.before);
    }
    __syncthreads();
    u64 own[kMostWordsEach];
#pragma unroll
    for (u32 k = 0; k < kMostWordsEach; ++k) {
      const u32 i = k * kBlockThreads + thread_id();
      own[k] = kNoWord;
      if (i >= sizes.total) continue;
      const u32 source = count_leading([&](u32 block) { return shared_.spare[block].x <= i; });
      own[k] = p_.scratch.words[shared_.spare[source].y + i];
    }
    shared_.sort(own, sizes.total);
    return sizes.total;
  }

  DEVICE bool list_points(Grid& grid, u32 size, u64 previous) const {
    const auto starts_voxel = [&](u32 i) {
      return (shared_.words[i] ^ (i == 0 ? previous : shared_.words[i - 1])) >> index_bits_ != 0;
    };
    // A warp takes a run of the range, so that its stores are coalesced.
    const u32 length = ceil_div(size, kBlockThreads) * kLanes;
    const u32 begin = min(warp_id() * length, size), end = min(begin + length, size);
    u64 weight = __syncthreads_or(failed_) && thread_id() == 0 ? kFailure : 0;
#pragma unroll 1
    for (u32 i = begin + lane_id(); i < end; i += kLanes) weight += pack(starts_voxel(i), 1);
    u64 before = 0;
    const u64 total = grid.scan(
        grid.blocks() * kBlockThreads, [&](u32) { return weight; },
        [&](u32, u64 sum, u64) { before = sum; });
    if (low_of(total) >= kFailure) return false;
    if (grid.is_first_thread()) p_.write_totals(high_of(total), low_of(total));

    before = from_lane(before, 0);
    u32 voxels = high_of(before);
#pragma unroll 1
    for (u32 i = begin + lane_id(); i - lane_id() < end; i += kLanes) {
      const bool starts = i < end && starts_voxel(i);
      const u32 starters = lanes_where(starts), position = low_of(before) + i - begin;
      const u32 voxel = voxels + __popc(starters & lanes_below()) + starts - 1;
      voxels += __popc(starters);
      if (i >= end) continue;
      const u64 word = shared_.words[i];
      const u32 point = low_of(word) & ((1u << index_bits_) - 1);
      p_.list_point(position, point, voxel);
      p_.point_to_voxel.set_integer(voxel, point);
      if (starts) start_voxel(voxel, position, word >> index_bits_);
    }
    return true;
  }

  DEVICE void start_voxel(u32 voxel, u32 position, u64 key) const {
    p_.scratch.lists.starts[voxel] = position;
#pragma unroll 1
    for (u32 c = columns_; c-- > 0; key >>= width_) {
      p_.voxel_coords.set_integer(c == 0 ? key : key & ((u64{1} << width_) - 1), voxel, c);
    }
  }

  const GroupParams& p_;
  BlockSort& shared_;
  u32 points_, columns_;
  u32 index_bits_, first_width_, width_;  // The last is of each later column.
  bool failed_ = false;
};
