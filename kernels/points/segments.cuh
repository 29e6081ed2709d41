// Reducing lists of rows by a fixed tree: chunks of 32 rows in order, then their results in chunks
// of 32, and so on. Lanes lie across channels, and a long list spreads over the whole grid.
// src/ops/points/segments.rs follows the same tree, so the CPU gets the same bits.
#pragma once

#include "common/grid.cuh"

constexpr u32 kChunk = 32;

enum Reduce : u32 { kSum, kMean, kMax };

// Laid out as `Segments` in src/ops/points/segments.rs.
struct Segments {
  Array<u32> rows;        // The lists, one after another.
  Array<u32> segment_at;  // The list that each position of `rows` is in.
  Array<u32> starts;      // Where each list starts, and where the last one ends.
  Array<float> partials;  // Two results for each kChunk positions.

  DEVICE u32 size(u32 segment) const { return starts[segment + 1] - starts[segment]; }
};

template <u32 kWidth>
struct alignas(4 * kWidth) Channels {
  float values[kWidth];
};

// Reduces kWidth channels a thread. Wider than one needs packed rows, aligned to that width.
template <u32 kWidth, Alignment kAlignment>
class SegmentReducer {
  using Values = Channels<kWidth>;

 public:
  DEVICE SegmentReducer(const Segments& lists, const View<2>& in, const View<2>& out, Reduce reduce)
      : lists_(lists), in_(in), out_(out), reduce_(reduce), lanes_(in.shape[1] / kWidth) {}

  // Writes a row of `out` for each of `count` lists. No barrier follows the last write.
  DEVICE void run(Grid& grid, u32 count) const {
    const u32 windows = ceil_div(lists_.starts[count], kChunk);
    u32 longest = 0;
    // Later chunks come first: they are the longest jobs.
    for_each_lane(grid, windows + count, [&](u32 job, u32 channel) {
      Chunk chunk;
      if (job >= windows) {
        const u32 segment = job - windows;
        chunk = {segment, {lists_.starts[segment], lists_.starts[segment + 1]}, 0};
      } else if (!find_later_chunk(job, chunk)) {
        return;
      }
      longest = max(longest, chunk.list.end - chunk.list.begin);
      reduce_rows(chunk, channel);
    });
    longest = grid.reduce(longest, Max{});

    for (u64 step = kChunk; step < longest; step *= kChunk) {
      if (step > kChunk) grid.sync();
      // The window that holds a group's second part combines the group.
      for_each_lane(grid, windows, [&](u32 window, u32 channel) {
        Chunk chunk;
        if (!find_later_chunk(window, chunk) || (chunk.offset & (step * kChunk - 1)) != step)
          return;
        chunk.offset -= step;
        reduce_partials(chunk, step, channel);
      });
    }
  }

 private:
  struct Chunk {
    u32 segment;
    Span list;
    u32 offset;  // Within the list.
  };

  template <typename Visit>
  DEVICE void for_each_lane(const Grid& grid, u32 jobs, Visit visit) const {
    grid.for_each(u64{jobs} * lanes_, [&](u64 i) {
      const u32 job = i / lanes_;
      visit(job, static_cast<u32>(i - u64{job} * lanes_) * kWidth);
    });
  }

  // Each window of kChunk positions holds the start of at most one chunk that is not its list's
  // first.
  DEVICE bool find_later_chunk(u32 window, Chunk& chunk) const {
    chunk.segment = lists_.segment_at[window * kChunk];
    chunk.list = {lists_.starts[chunk.segment], lists_.starts[chunk.segment + 1]};
    chunk.offset = ceil_div(window * kChunk - chunk.list.begin, kChunk) * kChunk;
    return chunk.offset > 0 && chunk.list.begin + chunk.offset < chunk.list.end;
  }

  // A window also holds the start of at most one list that has several chunks.
  DEVICE Values& partial(const Chunk& chunk, u64 offset, u32 channel) const {
    const u64 slot = 2 * ((chunk.list.begin + offset) / kChunk) + (offset == 0);
    return reinterpret_cast<Values&>(lists_.partials[slot * lanes_ * kWidth + channel]);
  }

  // Folds part(0) to part(count - 1) in order, with several loads in flight.
  template <typename Part>
  DEVICE Values fold(u32 count, Part part) const {
    constexpr u32 kInFlight = kWidth == 1 ? 8 : 4;
    Values result;
#pragma unroll
    for (float& value : result.values) value = reduce_ == kMax ? -INFINITY : 0.f;
    for (u32 first = 0; first < count; first += kInFlight) {
      Values parts[kInFlight] = {};
#pragma unroll
      for (u32 k = 0; k < kInFlight; ++k) {
        if (first + k < count) parts[k] = part(first + k);
      }
#pragma unroll
      for (u32 k = 0; k < kInFlight; ++k) {
        if (first + k >= count) break;
#pragma unroll
        for (u32 c = 0; c < kWidth; ++c) {
          const float so_far = result.values[c], next = parts[k].values[c];
          result.values[c] = reduce_ != kMax ? so_far + next : next > so_far ? next : so_far;
        }
      }
    }
    return result;
  }

  // Stores the result of the `covered` positions from the chunk's offset on.
  DEVICE void deliver(const Chunk& chunk, u64 covered, u32 channel, Values result) const {
    const u32 size = chunk.list.end - chunk.list.begin;
    if (size > covered) {
      partial(chunk, chunk.offset, channel) = result;
      return;
    }
    if (reduce_ == kMean) {
#pragma unroll
      for (float& value : result.values) value /= static_cast<float>(size);
    }
    out_.set<kAlignment>(result, chunk.segment, channel);
  }

  DEVICE void reduce_rows(const Chunk& chunk, u32 channel) const {
    const u32 first = chunk.list.begin + chunk.offset;
    const auto row = [&](u32 k) {
      return in_.get<Values, kAlignment>(lists_.rows[first + k], channel);
    };
    deliver(chunk, kChunk, channel, fold(min(chunk.list.end - first, kChunk), row));
  }

  DEVICE void reduce_partials(const Chunk& chunk, u64 step, u32 channel) const {
    const u64 rest = chunk.list.end - chunk.list.begin - chunk.offset;
    const auto part = [&](u32 k) { return partial(chunk, chunk.offset + k * step, channel); };
    deliver(chunk, step * kChunk, channel, fold(min(ceil_div(rest, step), u64{kChunk}), part));
  }

  const Segments& lists_;
  const View<2>& in_;
  const View<2>& out_;
  Reduce reduce_;
  u32 lanes_;
};
