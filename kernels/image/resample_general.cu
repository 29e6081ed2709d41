// Resampling for any type, strides and channels, with windows of up to kMostTaps, straight from
// global memory. A lane takes one element of a row, so a warp's accesses are close in a packed
// image. The block sums a chunk of source rows across, and then adds it to the output rows that it
// reaches, so a strong shrink still has work for every warp.

#include "common/shared_memory.cuh"
#include "image/pixel_access.cuh"
#include "image/resample.cuh"

FOR_HOST constexpr u32 kWarps = 8;
FOR_HOST constexpr u32 kResidentBlocks = 3;
// Longer windows are summed in f64, and in another order.
FOR_HOST constexpr u32 kMostTaps = 128;
// The rows that a thread sums at once, in a chunk of the source and in the output alike.
constexpr u32 kThreadRows = 4;
constexpr u32 kChunkRows = kWarps * kThreadRows;
static_assert(kChunkRows == kLanes);

// The block's pool has this much for each tap of the longer window.
FOR_HOST constexpr u32 kTapBytes = 2 * kLanes * sizeof(float);

// Of one of the job's rows or columns.
DEVICE float& weight_of(u32 axis, u32 index, u32 tap) {
  return dynamic_shared<float>()[(tap * 2 + axis) * kLanes + index];
}

struct Tile {
  // Of the rows, and then of the columns.
  Window windows[2][kLanes];
  // Two take turns, so that one barrier serves a chunk.
  float chunks[2][kChunkRows][kLanes];
};

// Numbers the source rows that a job reads. Where windows leave rows out, each has its own slots.
class Slots {
 public:
  DEVICE Slots(const Window* windows, u32 rows, u32 taps) : windows_(windows), taps_(taps) {
    const u32 span = windows[rows - 1].end() - windows[0].first;
    are_apart_ = span > rows * taps;
    count = min(span, rows * taps);
  }

  DEVICE u32 first_of(u32 row) const {
    return are_apart_ ? row * taps_ : windows_[row].first - windows_[0].first;
  }

  DEVICE u32 source_row(u32 slot) const {
    if (!are_apart_) return windows_[0].first + slot;
    const u32 row = small_quotient(slot, taps_);
    return windows_[row].first + min(slot - row * taps_, windows_[row].count - 1);
  }

  u32 count;

 private:
  const Window* windows_;
  u32 taps_;
  bool are_apart_;
};

// Sums one column's window in each of `rows`, which point at its first tap.
DEVICE void sum_across(const View<5>& image, const Tile& tile, u32 column,
                       const u8* (&rows)[kThreadRows], float (&sums)[kThreadRows]) {
  const u32 count = tile.windows[1][column].count;
  with_pixels(image, [&](auto pixels) {
    constexpr u32 kAtOnce = decltype(pixels)::kIsQuick ? 4 : 1;
#pragma unroll 1
    for (u32 first = 0; first < count; first += kAtOnce) {
      u32 bits[kAtOnce][kThreadRows];
#pragma unroll
      for (u32 j = 0; j < kAtOnce; ++j) {
        const i64 offset = min(first + j, count - 1) * image.strides[3];
#pragma unroll
        for (u32 k = 0; k < kThreadRows; ++k) bits[j][k] = pixels.load(rows[k] + offset);
      }
#pragma unroll
      for (u32 j = 0; j < kAtOnce; ++j) {
        const float weight = first + j < count ? weight_of(1, column, first + j) : 0.f;
#pragma unroll
        for (u32 k = 0; k < kThreadRows; ++k) {
          sums[k] = add_weighted(sums[k], weight, pixels.widen(bits[j][k]));
        }
      }
    }
  });
}

DEVICE void resample_tile(const ResampleParams& p, const Job& job, Tile& tile) {
  const Source& source = p.sources[job.which];
  const View<5>& image = source.image;
  __syncthreads();
  if (const u32 axis = warp_id(); axis < 2) {
    const u32 index =
        axis ? job.left + min(lane_id(), job.columns - 1) : job.top + min(lane_id(), job.rows - 1);
    tile.windows[axis][lane_id()] =
        source.axes[axis].weigh(index, source.axes[axis].most_taps, 1.f,
                                [&](u32 k) -> float& { return weight_of(axis, lane_id(), k); });
  }
  __syncthreads();

  const Slots slots(tile.windows[0], job.rows, source.down().most_taps);
  const u32 channels = image.shape[4], elements = job.columns * channels;
  u32 turn = 0;
  for (u32 lap = 0; lap < elements; lap += kLanes) {
    const u32 element = min(lap + lane_id(), elements - 1);
    const u32 column = element / channels, channel = element % channels;
    const u8* const top =
        image.address(job.image, job.plane, 0, tile.windows[1][column].first, channel);
    float sums[kThreadRows];
#pragma unroll
    for (float& sum : sums) sum = sum_start(image.dtype);

    for (u32 start = 0; start < slots.count; start += kChunkRows, turn ^= 1) {
      auto& chunk = tile.chunks[turn];
      if (const u32 own = warp_id() * kThreadRows; start + own < slots.count) {
        const u8* rows[kThreadRows];
        float across[kThreadRows];
#pragma unroll
        for (u32 k = 0; k < kThreadRows; ++k) {
          rows[k] =
              top + slots.source_row(min(start + own + k, slots.count - 1)) * image.strides[2];
          across[k] = -0.f;
        }
        sum_across(image, tile, column, rows, across);
#pragma unroll
        for (u32 k = 0; k < kThreadRows; ++k) {
          chunk[own + k][lane_id()] =
              p.rounds_between ? rounded_between(image.dtype, across[k]) : across[k];
        }
      }
      __syncthreads();
#pragma unroll
      for (u32 k = 0; k < kThreadRows; ++k) {
        const u32 row = warp_id() + k * kWarps;
        if (row >= job.rows) break;
        const u32 first = slots.first_of(row);
        const u32 end = min(first + tile.windows[0][row].count, start + kChunkRows);
#pragma unroll 1
        for (u32 slot = max(first, start); slot < end; ++slot) {
          const float weight = weight_of(0, row, slot - first);
          sums[k] = add_weighted(sums[k], weight, chunk[slot - start][lane_id()]);
        }
      }
    }

    const Writer<kAnyAlignment> writer(p, job, channel);
#pragma unroll 1
    for (u32 row = warp_id(); row < job.rows && lap + lane_id() < elements; row += kWarps) {
      writer.write(row, column, image.dtype, encode(image.dtype, sums[0]));
#pragma unroll
      for (u32 k = 0; k + 1 < kThreadRows; ++k) sums[k] = sums[k + 1];
    }
  }
}

INB_KERNEL(resample_general, ResampleParams, kWarps* kLanes, kResidentBlocks) {
  __shared__ Tile tile;
  for (u64 index = blockIdx.x; index < p.jobs; index += gridDim.x) {
    resample_tile(p, Job(p, index), tile);
  }
  pad<kAnyAlignment>(p);
}
