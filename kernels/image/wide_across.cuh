// The first pass of resample_wide.cu, which sums a staged chunk across, into the ring.
#pragma once

#include "image/wide_tables.cuh"

// A warp takes eight columns of four rows at once. With 32 columns of one row, its lanes would wait
// for the same few banks at many ratios.
FOR_HOST constexpr u32 kWarpColumns = 8, kWarpRows = kLanes / kWarpColumns;
// A thread applies each weight that it loads to this many rows, which are kWarpRows apart.
constexpr u32 kThreadRows = kChunkRows / kWarpRows;

// The rows of a chunk that one thread sums.
struct OwnRows {
  u32 starts[kThreadRows];  // Offsets into `Tables::staged`.
  float* first_in_ring;

  DEVICE OwnRows(const Tables& tables, const RowCopier& copier, Run chunk, u32 chunk_ring_row) {
    const u32 first = lane_id() / kWarpColumns;
    first_in_ring = tables.ring + (chunk_ring_row + first) * tables.ring_pitch;
#pragma unroll
    for (u32 r = 0; r < kThreadRows; ++r) {
      starts[r] = chunk.start + (first + r * kWarpRows) * copier.slot_bytes();
    }
  }

  // Where the sum for one element of this thread's row `r` goes.
  DEVICE float& in_ring(const Tables& tables, u32 r, u32 element) const {
    return first_in_ring[r * kWarpRows * tables.ring_pitch + element];
  }
};

// Sums one column of a u8 image, whose window starts `offset` bytes into each staged row. A group
// of taps covers kChannels whole words, so the pixels are read as words.
template <u32 kChannels>
DEVICE void sum_bytes(const ResampleParams& p, const Tables& tables, const OwnRows& rows,
                      u32 column, u32 offset) {
  float sums[kThreadRows][kChannels] = {};
  const u32* words[kThreadRows];
#pragma unroll
  for (u32 r = 0; r < kThreadRows; ++r) {
    words[r] = reinterpret_cast<const u32*>(tables.staged) + (rows.starts[r] + offset) / 4;
  }
  const float4* group = tables.column_weights + column;
  const float4* const end = tables.column_weights + tables.groups * tables.strip;
#pragma unroll 1
  do {
    const float weights[] = {group->x, group->y, group->z, group->w};
#pragma unroll
    for (u32 r = 0; r < kThreadRows; ++r) {
      float values[kGroupTaps * kChannels];
      read_bytes(words[r], rows.starts[r] + offset, values);
      words[r] += kChannels;
#pragma unroll
      for (u32 i = 0; i < kGroupTaps * kChannels; ++i) {
        const u32 tap = i / kChannels, channel = i % kChannels;
        sums[r][channel] = fmaf(weights[tap], values[i], sums[r][channel]);
      }
    }
    group += tables.strip;
  } while (group < end);

  const auto result = [&](u32 i) -> float& {
    return rows.in_ring(tables, i / kChannels, column * kChannels + i % kChannels);
  };
#pragma unroll
  for (u32 i = 0; i < kThreadRows * kChannels; ++i) result(i) = sums[i / kChannels][i % kChannels];
  // If this loop were unrolled, it would be predicated, and slow the calls that do not round.
#pragma unroll 1
  for (u32 i = 0; p.rounds_between && i < kThreadRows * kChannels; ++i) {
    result(i) = tiny_rounded_between(result(i));
  }
}

// Does the same for wider elements, one channel at a time. `Bits` is an integer of their size.
template <typename Bits>
DEVICE void sum_elements(const ResampleParams& p, const Tables& tables, const OwnRows& rows,
                         u32 column, u32 offset, Dtype dtype) {
#pragma unroll 1
  for (u32 channel = 0; channel < tables.channels; ++channel) {
    float sums[kThreadRows] = {-0.f, -0.f};
#pragma unroll 1
    for (u32 group = 0; group < tables.groups; ++group) {
      const float4 four = tables.column_weights[group * tables.strip + column];
      const float weights[] = {four.x, four.y, four.z, four.w};
#pragma unroll
      for (u32 i = 0; i < kThreadRows * kGroupTaps; ++i) {
        const u32 r = i / kGroupTaps, tap = i % kGroupTaps;
        const Bits* window = reinterpret_cast<const Bits*>(tables.staged + rows.starts[r] + offset);
        const Bits bits = window[(group * kGroupTaps + tap) * tables.channels + channel];
        sums[r] = add_weighted(sums[r], weights[tap], decode(dtype, bits));
      }
    }
#pragma unroll
    for (u32 r = 0; r < kThreadRows; ++r) {
      rows.in_ring(tables, r, column * tables.channels + channel) =
          is_integer(dtype) && p.rounds_between ? rounded_between(dtype, sums[r]) : sums[r];
    }
  }
}

// Sums a whole chunk. The last may have rows beyond the job's, whose sums are never used.
DEVICE void sum_across(const ResampleParams& p, const Job& job, const Tables& tables,
                       const RowCopier& copier, const OwnRows& rows, Dtype dtype) {
  // The type is chosen outside this loop, so that each common type gets a loop of its own.
  const auto for_own_columns = [&](auto sum, auto... dtype_if_needed) {
    u32 column = warp_id() * kWarpColumns + lane_id() % kWarpColumns;
#pragma unroll 1
    for (; column < job.columns; column += kTunedWarps * kWarpColumns) {
      const u32 first_pixel = tables.column_windows[column].first;
      const u32 offset = copier.offset_of(first_pixel, tables.groups * kGroupTaps);
      sum(p, tables, rows, column, offset, dtype_if_needed...);
    }
  };
  if (dtype == kU8) {
    if (tables.channels == 3) return for_own_columns(sum_bytes<3>);
    if (tables.channels == 1) return for_own_columns(sum_bytes<1>);
    if (tables.channels == 2) return for_own_columns(sum_bytes<2>);
    return for_own_columns(sum_bytes<4>);
  }
  if (dtype == kF32) return for_own_columns(sum_elements<u32>, kF32);
  if (dtype == kF16) return for_own_columns(sum_elements<u16>, kF16);
  for_own_columns(sum_elements<u16>, dtype);
}
