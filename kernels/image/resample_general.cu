// Resampling for any type, strides and channels, straight from global memory.

#include "image/resample.cuh"

constexpr u32 kGeneralWarps = 8;
constexpr u32 kGeneralThreads = kGeneralWarps * kLanes;

// Windows of up to kMostTaps. A thread takes one element of a few rows, so a warp's accesses are
// consecutive in a packed image, and each thread has several in flight.

constexpr u32 kMostTaps = 128;
constexpr u32 kThreadRows = 4;

struct Tile {
  // Of the rows, and then of the columns.
  Window windows[2][kLanes];
  float weights[2][kMostTaps][kLanes];
};

template <typename Load>
DEVICE void sum_rows(const ResampleParams& p, const Source& source, const Tile& tile,
                     const u8* channel, u32 first_row, u32 column, float (&sums)[kThreadRows],
                     Load load) {
  const Window window = tile.windows[1][column];
  const u8* corner = channel + window.first * source.image.strides[3];
#pragma unroll 1
  for (u32 i = 0; i < source.down().most_taps; ++i) {
    const u8* rows[kThreadRows];
    float across[kThreadRows];
#pragma unroll
    for (u32 k = 0; k < kThreadRows; ++k) {
      const Window down = tile.windows[0][first_row + k];
      rows[k] = corner + (down.first + min(i, down.count - 1)) * source.image.strides[2];
      across[k] = -0.f;
    }
#pragma unroll 1
    for (u32 j = 0; j < window.count; ++j) {
#pragma unroll
      for (u32 k = 0; k < kThreadRows; ++k) {
        const float value = load(rows[k] + j * source.image.strides[3]);
        across[k] = add_weighted(across[k], tile.weights[1][j][column], value);
      }
    }
#pragma unroll
    for (u32 k = 0; k < kThreadRows; ++k) {
      if (p.rounds_between) across[k] = rounded_between(source.image.dtype, across[k]);
      sums[k] = add_weighted(sums[k], tile.weights[0][i][first_row + k], across[k]);
    }
  }
}

DEVICE void resample_tile(const ResampleParams& p, const Job& job, Tile& tile) {
  const Source& source = p.sources[job.which];
  __syncthreads();
  if (const u32 axis = warp_id(); axis < 2) {
    const u32 index =
        axis ? job.left + min(lane_id(), job.columns - 1) : job.top + min(lane_id(), job.rows - 1);
    tile.windows[axis][lane_id()] =
        source.axes[axis].weigh(index, source.axes[axis].most_taps, 1.f,
                                [&](u32 k) -> float& { return tile.weights[axis][k][lane_id()]; });
  }
  __syncthreads();

  const Dtype dtype = source.image.dtype;
  const u32 size = source.image.item_size;
  const bool aligned = reinterpret_cast<uintptr_t>(source.image.data) % size == 0;
  const u32 channels = source.image.shape[4], elements = job.columns * channels;
  const u32 laps = ceil_div(elements, kLanes);
  for (u32 item = warp_id(); item < laps * ceil_div(job.rows, kThreadRows); item += kGeneralWarps) {
    const u32 first_row = item / laps * kThreadRows, element = item % laps * kLanes + lane_id();
    if (element >= elements) continue;
    const u32 column = element / channels, channel = element % channels;
    float sums[kThreadRows];
#pragma unroll
    for (float& sum : sums) sum = sum_start(dtype);
    const auto sum_with = [&](auto load) {
      const u8* first = source.image.address(job.image, job.plane, 0, 0, channel);
      sum_rows(p, source, tile, first, first_row, column, sums, load);
    };
    if (size == 1) {
      sum_with([](const u8* at) -> float { return *at; });
    } else if (size == 2 && aligned) {
      sum_with([=](const u8* at) { return decode(dtype, load_element<u16, kAligned>(at)); });
    } else if (dtype == kF32 && aligned) {
      sum_with([](const u8* at) { return load_element<float, kAligned>(at); });
    } else {
      sum_with([=](const u8* at) {
        u32 value = at[0] | at[1] << 8;
        if (size == 4) value |= at[2] << 16 | u32{at[3]} << 24;
        return decode(dtype, value);
      });
    }
    const Writer<kAnyAlignment> writer(p, job, channel);
#pragma unroll 1
    for (u32 row = first_row; row < min(first_row + kThreadRows, job.rows); ++row) {
      writer.write(row, column, dtype, encode(dtype, sums[0]));
#pragma unroll
      for (u32 k = 0; k + 1 < kThreadRows; ++k) sums[k] = sums[k + 1];
    }
  }
}

INB_KERNEL(resample_general, ResampleParams, kGeneralThreads, 4) {
  __shared__ Tile tile;
  for (u64 index = blockIdx.x; index < p.jobs; index += gridDim.x) {
    resample_tile(p, Job(p, index), tile);
  }
  pad<kAnyAlignment>(p);
}

// Longer windows, which only filters that drop outside taps have. A block takes one column. A
// warp sums a source row across, a lane to every 32nd tap, and a thread sums an output row down.
// The sums are f64, so that a million taps lose nothing.

constexpr u32 kKeptWeights = 8192;
constexpr u32 kInFlight = 4;

struct Column {
  float weights[kKeptWeights];
  float rows[kGeneralThreads];
};

DEVICE void resample_column(const ResampleParams& p, const Job& job, Column& column) {
  const Source& source = p.sources[job.which];
  const View<5>& image = source.image;
  const Taps across = source.across().taps(job.left);
  const Taps down = source.down().taps(job.top + min(threadIdx.x, job.rows - 1));
  __shared__ u32 first_row, end_row;
  __syncthreads();
  if (threadIdx.x == 0) first_row = down.window.first;
  if (threadIdx.x == kGeneralThreads - 1) end_row = down.window.end();
  for (u32 k = threadIdx.x; k < min(across.window.count, kKeptWeights); k += kGeneralThreads) {
    column.weights[k] = source.across().weight(across, k);
  }
  __syncthreads();

  const u32 count = across.window.count;
  const auto weight_across = [&](u32 k) {
    return k < kKeptWeights ? column.weights[k] : source.across().weight(across, k);
  };
  double weights_across = 0;
#pragma unroll 1
  for (u32 k = lane_id(); k < count; k += kLanes) weights_across += weight_across(k);
  weights_across = warp_reduce(weights_across, Sum{});

  for (u32 channel = 0; channel < image.shape[4]; ++channel) {
    double sum = -0.0, weights = 0;
    u32 tap = threadIdx.x < job.rows ? 0 : down.window.count;
    for (u32 chunk = first_row; chunk < end_row; chunk += kGeneralThreads) {
      const u32 chunk_end = min(chunk + kGeneralThreads, end_row);
      for (u32 row = chunk + warp_id(); row < chunk_end; row += kGeneralWarps) {
        const u8* first = image.address(job.image, job.plane, row, across.window.first, channel);
        double row_sum = -0.0;
#pragma unroll 1
        for (u32 lap = lane_id(); lap < count; lap += kInFlight * kLanes) {
          u32 bits[kInFlight];
          const auto load = [&](u32 size) {
#pragma unroll
            for (u32 k = 0; k < kInFlight; ++k) {
              bits[k] =
                  load_bits(size, first + min(lap + k * kLanes, count - 1) * image.strides[3]);
            }
          };
          image.item_size == 1 ? load(1) : load(image.item_size);
#pragma unroll 1
          for (u32 tap = lap; tap < min(lap + kInFlight * kLanes, count); tap += kLanes) {
            const double weight = weight_across(tap);
            if (weight != 0) row_sum += weight * decode(image.dtype, bits[0]);
#pragma unroll
            for (u32 k = 0; k + 1 < kInFlight; ++k) bits[k] = bits[k + 1];
          }
        }
        const float mean = warp_reduce(row_sum, Sum{}) / weights_across;
        if (lane_id() == 0) {
          column.rows[row - chunk] = p.rounds_between ? rounded_between(image.dtype, mean) : mean;
        }
      }
      __syncthreads();
      for (; tap < down.window.count && down.window.first + tap < chunk_end; ++tap) {
        const double weight = source.down().weight(down, tap);
        if (weight != 0)
          sum += weight * column.rows[(down.window.first + tap - chunk) % kGeneralThreads];
        weights += weight;
      }
      __syncthreads();
    }
    if (threadIdx.x < job.rows) {
      const float mean = sum / weights;
      const u32 bits = encode(image.dtype, mean + sum_start(image.dtype));
      Writer<kAnyAlignment>(p, job, channel).write(threadIdx.x, 0, image.dtype, bits);
    }
  }
}

INB_KERNEL(resample_long, ResampleParams, kGeneralThreads, 4) {
  __shared__ Column column;
  for (u64 index = blockIdx.x; index < p.jobs; index += gridDim.x) {
    resample_column(p, Job(p, index), column);
  }
  pad<kAnyAlignment>(p);
}
