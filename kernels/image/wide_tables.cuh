// What a block of resample_wide.cu keeps in shared memory. That file defines the terms.
#pragma once

#include "image/row_copier.cuh"

// The best pool, and the blocks that then fit one multiprocessor of an H100. It is a sixth of that
// memory, less what the driver and the static variables take.
FOR_HOST constexpr u32 kPoolBytes = (37 << 10) - 128, kResidentBlocks = 6;
FOR_HOST constexpr u32 kChunkRows = 8;
// One chunk is summed while the next is being copied.
FOR_HOST constexpr u32 kStagedChunks = 2;
// A column's weights are stored in groups, each of which is one float4. Zeros fill the last group.
FOR_HOST constexpr u32 kGroupTaps = 4;
// Unused floats after each row of the ring, so that consecutive rows start in different banks.
FOR_HOST constexpr u32 kRingPadding = 4;

// Hands out consecutive parts of the pool.
struct Carver {
  u8* pool;
  u32 used = 0;

  template <typename T>
  DEVICE T* take(u32 count) {
    T* const part = reinterpret_cast<T*>(pool + used);
    used += count * sizeof(T);
    return part;
  }
};

// The parts of the pool. src/ops/image/resample/wide.rs chooses a tiling for which they fit.
struct Tables {
  u32 strip, channels;
  u32 groups;       // Groups of weights for each column.
  u32 taps_down;    // Weights for each row.
  u32 chunk_bytes;  // Whole pieces that hold a chunk at any misalignment.
  u32 ring_rows;    // A multiple of kChunkRows.
  u32 ring_pitch;   // Floats from one row of the ring to the next.

  u8* staged;              // Chunks of source rows.
  float4* column_weights;  // By group, and then by column.
  float* ring;
  Window* column_windows;
  Window* row_windows;
  float* row_weights;  // By row, and then by tap.

  DEVICE Tables(const Source& source, const Tiling& tiling) {
    groups = ceil_div(source.across().most_taps, kGroupTaps);
    strip = tiling.strip;
    chunk_bytes = (ceil_div(kChunkRows * tiling.slot_bytes, kPiece) + 1) * kPiece;
    taps_down = source.down().most_taps;
    ring_rows = tiling.ring_rows;
    channels = source.image.shape[4];
    ring_pitch = strip * channels + kRingPadding;

    Carver carver{dynamic_shared<u8>()};
    staged = carver.take<u8>(kStagedChunks * chunk_bytes);
    column_weights = carver.take<float4>(groups * strip);
    ring = carver.take<float>(ring_rows * ring_pitch);
    column_windows = carver.take<Window>(strip);
    row_windows = carver.take<Window>(tiling.band);
    row_weights = carver.take<float>(tiling.band * taps_down);
    assert(carver.used <= tiling.pool_bytes);
  }
};

// Finds the window and the weights of each column and row of a job. Columns and rows share one
// loop, so that the long code of `weigh` is compiled once.
DEVICE void fill_tables(const Source& source, const Job& job, const Tables& tables) {
#pragma unroll 1
  for (u32 item = threadIdx.x; item < job.columns + job.rows; item += kTunedThreads) {
    const bool is_column = item < job.columns;
    const u32 index = is_column ? item : item - job.columns;
    float* const weights =
        is_column ? &tables.column_weights[index].x : tables.row_weights + index * tables.taps_down;
    const u32 group_stride = is_column ? tables.strip * kGroupTaps : kGroupTaps;
    const auto weight = [=](u32 tap) -> float& {
      return weights[tap / kGroupTaps * group_stride + tap % kGroupTaps];
    };
    // Bytes are summed as subnormal floats, which these gains make up for: see `tiny_byte`.
    const float gain = source.image.dtype == kU8 ? (is_column ? kByteGain : kByteLoss) : 1.f;
    const u32 output_index = (is_column ? job.left : job.top) + index;
    const u32 taps = is_column ? tables.groups * kGroupTaps : tables.taps_down;
    const Window window = source.axes[is_column].weigh(output_index, taps, gain, weight);
    (is_column ? tables.column_windows : tables.row_windows)[index] = window;
  }
}
