// Filters of many taps, on packed rows. A block walks down a strip, a few source rows at a time.
// It sums each across once, into a ring, and from there sums down the output rows that are
// complete. Across, a warp takes eight columns of four rows: 32 columns of one row would queue for
// the same few banks at many ratios.

#include "image/row_reader.cuh"

constexpr u32 kWideWarps = 4;
constexpr u32 kWideThreads = kWideWarps * kLanes;
constexpr u32 kPoolBytes = 36 << 10;
constexpr u32 kChunkRows = 8;
constexpr u32 kWarpColumns = 8, kWarpRows = 4;
constexpr u32 kGroup = 4;

// The shared memory, cut as `wide` in src/ops/image/resample/tiling.rs reckons it.
struct Tables {
  u8* slots;       // For two chunks of rows.
  float4* across;  // By group of taps, and then by column.
  Window *columns, *rows;
  float *down, *ring;
  u32 groups, strip, slot_bytes, taps_down, ring_rows, ring_pitch;

  DEVICE Tables(const Source& source, const Tiling& tiling, u8* pool)
      : slots(pool),
        groups(ceil_div(source.across().most_taps, kGroup)),
        strip(tiling.strip),
        slot_bytes(tiling.slot_bytes),
        taps_down(source.down().most_taps),
        ring_rows(tiling.ring_rows),
        ring_pitch(tiling.strip * source.image.shape[4] + 1) {
    across = reinterpret_cast<float4*>(pool + 2 * kChunkRows * slot_bytes);
    columns = reinterpret_cast<Window*>(across + groups * strip);
    rows = columns + strip;
    down = reinterpret_cast<float*>(rows + tiling.band);
    ring = down + tiling.band * taps_down;
    assert(reinterpret_cast<u8*>(ring + ring_rows * ring_pitch) <= pool + kPoolBytes);
  }
};

DEVICE void prepare(const Source& source, const Job& job, const Tables& tables) {
#pragma unroll 1
  for (u32 item = threadIdx.x; item < job.columns + job.rows; item += kWideThreads) {
    const bool across = item < job.columns;
    const u32 index = across ? item : item - job.columns;
    float* weights = across ? &tables.across[index].x : tables.down + index * tables.taps_down;
    const u32 stride = across ? tables.strip * kGroup : kGroup;
    const float gain = source.image.dtype == kU8 ? (across ? kByteGain : kByteLoss) : 1.f;
    (across ? tables.columns : tables.rows)[index] = source.axes[across].weigh(
        (across ? job.left : job.top) + index, across ? tables.groups * kGroup : tables.taps_down,
        false, gain, [=](u32 k) -> float& { return weights[k / kGroup * stride + k % kGroup]; });
  }
}

// One window of one staged row, and where its sums go.
struct Run {
  const u8* slots;
  u32 byte;
  const float4* weights;
  float* sums;
};

template <u32 kChannels>
DEVICE void sum_bytes(const ResampleParams& p, const Tables& tables, const Run& run) {
  float sums[kChannels] = {};
#pragma unroll 2
  for (u32 group = 0; group < tables.groups; ++group) {
    const float4 four = run.weights[group * tables.strip];
    const float weights[] = {four.x, four.y, four.z, four.w};
    float values[kGroup * kChannels];
    Bytes::read(run.slots + group * kGroup * kChannels, run.byte, values);
#pragma unroll
    for (u32 i = 0; i < kGroup * kChannels; ++i) {
      sums[i % kChannels] = fmaf(weights[i / kChannels], values[i], sums[i % kChannels]);
    }
  }
#pragma unroll
  for (u32 c = 0; c < kChannels; ++c) {
    run.sums[c] = p.rounds_between ? Bytes::rounded_between(sums[c]) : sums[c];
  }
}

template <typename Bits>
DEVICE void sum_elements(const ResampleParams& p, const Tables& tables, const Run& run, Dtype dtype,
                         u32 channels) {
#pragma unroll 1
  for (u32 c = 0; c < channels; ++c) {
    const Bits* values = reinterpret_cast<const Bits*>(run.slots + run.byte) + c;
    float sum = -0.f;
#pragma unroll 1
    for (u32 group = 0; group < tables.groups; ++group, values += kGroup * channels) {
      const float4 four = run.weights[group * tables.strip];
      const float weights[] = {four.x, four.y, four.z, four.w};
#pragma unroll
      for (u32 k = 0; k < kGroup; ++k) {
        sum = add_weighted(sum, weights[k], decode(dtype, values[k * channels]));
      }
    }
    run.sums[c] = p.rounds_between ? rounded_between(dtype, sum) : sum;
  }
}

DEVICE void sum_across(const ResampleParams& p, const Tables& tables, const Run& run, Dtype dtype,
                       u32 channels) {
  if (dtype == kF32) return sum_elements<u32>(p, tables, run, kF32, channels);
  if (dtype != kU8) return sum_elements<u16>(p, tables, run, dtype, channels);
  if (channels == 1) sum_bytes<1>(p, tables, run);
  if (channels == 2) sum_bytes<2>(p, tables, run);
  if (channels == 3) sum_bytes<3>(p, tables, run);
  if (channels == 4) sum_bytes<4>(p, tables, run);
}

// Finishes output rows `begin` to `end`. Source row `base` is at the top of the ring.
DEVICE void sum_down(const ResampleParams& p, const Job& job, const Tables& tables, u32 begin,
                     u32 end, u32 base) {
  const View<5>& image = p.sources[job.which].image;
  const u32 channels = image.shape[4];
#pragma unroll 1
  for (u32 element = threadIdx.x; element < job.columns * channels; element += kWideThreads) {
    const Writer<kAligned> writer(p, job, element % channels);
    const u32 column = element / channels;
#pragma unroll 1
    for (u32 row = begin; row < end; ++row) {
      const Window window = tables.rows[row];
      const float* weights = tables.down + row * tables.taps_down;
      u32 ring_row = window.first - base + (window.first < base ? tables.ring_rows : 0);
      float sum = sum_start(image.dtype);
#pragma unroll 1
      for (u32 tap = 0; tap < window.count; ring_row = 0) {
        assert(ring_row < tables.ring_rows);
        const float* value = tables.ring + ring_row * tables.ring_pitch + element;
        const u32 stop = min(window.count, tap + tables.ring_rows - ring_row);
#pragma unroll 4
        for (; tap < stop; ++tap, value += tables.ring_pitch) {
          sum = add_weighted(sum, weights[tap], *value);
        }
      }
      writer.write(row, column, image.dtype, encode(image.dtype, sum));
    }
  }
}

DEVICE void walk(const ResampleParams& p, const Job& job, const Tables& tables) {
  const Source& source = p.sources[job.which];
  const u32 channels = source.image.shape[4], pixel_bytes = channels * source.image.item_size;
  const RowReader reader(source, job, tables.columns[0].first,
                         tables.columns[job.columns - 1].end(), pixel_bytes,
                         Bytes::reach(tables.groups * kGroup * pixel_bytes), tables.slot_bytes);
  const u32 first_row = tables.rows[0].first, steps = tables.rows[job.rows - 1].end() - first_row;
  const auto slot_of = [&](u32 step) { return step % (2 * kChunkRows) * tables.slot_bytes; };
  const auto request = [&](u32 begin, u32 end) {
#pragma unroll 1
    for (u32 step = begin + warp_id(); step < min(end, steps); step += kWideWarps) {
      reader.copy<0>(first_row + step, tables.slots + slot_of(step));
    }
    group_copies();
  };
  request(0, kChunkRows);
  request(kChunkRows, 2 * kChunkRows);

  constexpr u32 kQuads = kChunkRows / kWarpRows;
  const u32 items = ceil_div(job.columns, kWarpColumns) * kQuads;
  // The ring holds whole chunks, the next of which goes to row `lap`.
  u32 finished = 0, lap = 0;
#pragma unroll 1
  for (u32 chunk = 0; chunk < steps; chunk += kChunkRows) {
    finish_copies<1>();
    __syncthreads();
#pragma unroll 1
    for (u32 item = warp_id(); item < items; item += kWideWarps) {
      const u32 row = item % kQuads * kWarpRows + lane_id() / kWarpColumns;
      const u32 column = item / kQuads * kWarpColumns + lane_id() % kWarpColumns;
      if (column >= job.columns || chunk + row >= steps) continue;
      const Run run = {
          tables.slots + slot_of(chunk + row),
          reader.shift_of(first_row + chunk + row) + reader.offset_of(tables.columns[column].first),
          tables.across + column,
          tables.ring + (lap + row) * tables.ring_pitch + column * channels};
      sum_across(p, tables, run, source.image.dtype, channels);
    }
    __syncthreads();
    request(chunk + 2 * kChunkRows, chunk + 3 * kChunkRows);

    const u32 begin = finished, reached = first_row + chunk + kChunkRows;
    while (finished < job.rows && tables.rows[finished].end() <= reached) ++finished;
    if (begin < finished) sum_down(p, job, tables, begin, finished, first_row + chunk - lap);
    lap = lap + kChunkRows < tables.ring_rows ? lap + kChunkRows : 0;
  }
}

INB_KERNEL(resample_wide, ResampleParams, kWideThreads, 6) {
  __shared__ uint4 pool[kPoolBytes / sizeof(uint4)];
  for (u64 index = blockIdx.x; index < p.jobs; index += gridDim.x) {
    const Job job(p, index);
    const Tables tables(p.sources[job.which], p.tilings[job.which], reinterpret_cast<u8*>(pool));
    __syncthreads();
    prepare(p.sources[job.which], job, tables);
    __syncthreads();
    walk(p, job, tables);
  }
  pad(p);
}
