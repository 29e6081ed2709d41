// Filters of many taps, on packed rows. A block walks down a strip, a few source rows at a time.
// It sums each across once, into a ring, and from there sums down the output rows that are
// complete. Across, a warp takes eight columns of four rows: 32 columns of one row would queue for
// the same few banks at many ratios.

#include "image/row_copier.cuh"

constexpr u32 kPoolBytes = 36 << 10;
constexpr u32 kWarpColumns = 8, kWarpRows = 4, kThreadRows = 2;
constexpr u32 kChunkRows = kWarpRows * kThreadRows;
constexpr u32 kGroup = 4;

// The shared memory, cut as `wide` in src/ops/image/resample/tiling.rs reckons it.
struct Tables {
  u8* slots;       // For two chunks of rows.
  float4* across;  // By group of taps, and then by column.
  Window *columns, *rows;
  float *down, *ring;
  u32 groups, strip, chunk_bytes, taps_down, ring_rows, ring_pitch;

  DEVICE Tables(const Source& source, const Tiling& tiling, u8* pool)
      : slots(pool),
        groups(ceil_div(source.across().most_taps, kGroup)),
        strip(tiling.strip),
        chunk_bytes((ceil_div(kChunkRows * tiling.slot_bytes, kPiece) + 1) * kPiece),
        taps_down(source.down().most_taps),
        ring_rows(tiling.ring_rows),
        ring_pitch(tiling.strip * source.image.shape[4] + kGroup) {
    u32 used = 2 * chunk_bytes;
    const auto take = [&](u32 bytes) { return pool + ((used += bytes) - bytes); };
    across = reinterpret_cast<float4*>(take(groups * strip * sizeof(float4)));
    ring = reinterpret_cast<float*>(take(ring_rows * ring_pitch * sizeof(float)));
    columns = reinterpret_cast<Window*>(take(strip * sizeof(Window)));
    rows = reinterpret_cast<Window*>(take(tiling.band * sizeof(Window)));
    down = reinterpret_cast<float*>(take(tiling.band * taps_down * sizeof(float)));
    assert(reinterpret_cast<u8*>(down + tiling.band * taps_down) <= pool + kPoolBytes);
  }
};

DEVICE void prepare(const Source& source, const Job& job, const Tables& tables) {
#pragma unroll 1
  for (u32 item = threadIdx.x; item < job.columns + job.rows; item += kTunedThreads) {
    const bool across = item < job.columns;
    const u32 index = across ? item : item - job.columns;
    float* weights = across ? &tables.across[index].x : tables.down + index * tables.taps_down;
    const u32 stride = across ? tables.strip * kGroup : kGroup;
    const float gain = source.image.dtype == kU8 ? (across ? kByteGain : kByteLoss) : 1.f;
    (across ? tables.columns : tables.rows)[index] = source.axes[across].weigh(
        (across ? job.left : job.top) + index, across ? tables.groups * kGroup : tables.taps_down,
        gain, [=](u32 k) -> float& { return weights[k / kGroup * stride + k % kGroup]; });
  }
}

// A thread's rows of a chunk: where each starts in the slots, and where its sums go in the ring.
struct OwnRows {
  u32 starts[kThreadRows];
  float* sums;
};

// Calls `sum` with each of this thread's columns, and where its window starts in a row.
template <typename Sum>
DEVICE void each_column(const Job& job, const Tables& tables, const RowCopier& copier, Sum sum) {
  u32 column = warp_id() * kWarpColumns + lane_id() % kWarpColumns;
#pragma unroll 1
  for (; column < job.columns; column += kTunedWarps * kWarpColumns) {
    sum(column, copier.offset_of(tables.columns[column].first, tables.groups * kGroup));
  }
}

template <u32 kChannels>
DEVICE void sum_bytes(const ResampleParams& p, const Job& job, const Tables& tables,
                      const RowCopier& copier, const OwnRows& rows) {
  each_column(job, tables, copier, [&](u32 column, u32 offset) {
    float sums[kThreadRows][kChannels] = {};
    const u32* words[kThreadRows];
#pragma unroll
    for (u32 r = 0; r < kThreadRows; ++r) {
      words[r] = reinterpret_cast<const u32*>(tables.slots) + (rows.starts[r] + offset) / 4;
    }
    const float4 *four = tables.across + column,
                 *end = tables.across + tables.groups * tables.strip;
#pragma unroll 1
    do {
      const float weights[] = {four->x, four->y, four->z, four->w};
#pragma unroll
      for (u32 r = 0; r < kThreadRows; ++r) {
        float values[kGroup * kChannels];
        read_bytes(words[r], rows.starts[r] + offset, values);
        words[r] += kChannels;
#pragma unroll
        for (u32 i = 0; i < kGroup * kChannels; ++i) {
          sums[r][i % kChannels] = fmaf(weights[i / kChannels], values[i], sums[r][i % kChannels]);
        }
      }
    } while ((four += tables.strip) < end);
    const auto place = [&](u32 i) -> float& {
      return rows
          .sums[i / kChannels * kWarpRows * tables.ring_pitch + column * kChannels + i % kChannels];
    };
#pragma unroll
    for (u32 i = 0; i < kThreadRows * kChannels; ++i) place(i) = sums[i / kChannels][i % kChannels];
    // A loop, since unrolled it would be predicated, and take its time for every convention.
#pragma unroll 1
    for (u32 i = 0; p.rounds_between && i < kThreadRows * kChannels; ++i) {
      place(i) = tiny_rounded_between(place(i));
    }
  });
}

template <typename Bits>
DEVICE void sum_elements(const ResampleParams& p, const Tables& tables, const OwnRows& rows,
                         u32 column, u32 offset, Dtype dtype, u32 channels) {
#pragma unroll 1
  for (u32 c = 0; c < channels; ++c) {
    float sums[kThreadRows] = {-0.f, -0.f};
#pragma unroll 1
    for (u32 group = 0; group < tables.groups; ++group) {
      const float4 four = tables.across[group * tables.strip + column];
      const float weights[] = {four.x, four.y, four.z, four.w};
#pragma unroll
      for (u32 i = 0; i < kThreadRows * kGroup; ++i) {
        const u32 r = i / kGroup, k = i % kGroup;
        const Bits* values = reinterpret_cast<const Bits*>(tables.slots + rows.starts[r] + offset);
        const float value = decode(dtype, values[(group * kGroup + k) * channels + c]);
        sums[r] = add_weighted(sums[r], weights[k], value);
      }
    }
#pragma unroll
    for (u32 r = 0; r < kThreadRows; ++r) {
      rows.sums[r * kWarpRows * tables.ring_pitch + column * channels + c] =
          is_integer(dtype) && p.rounds_between ? rounded_between(dtype, sums[r]) : sums[r];
    }
  }
}

// Rows past the job's last are summed too, from whatever their slots hold, and never used.
DEVICE void sum_across(const ResampleParams& p, const Job& job, const Tables& tables,
                       const RowCopier& copier, const OwnRows& rows, Dtype dtype, u32 channels) {
  const auto elements = [&](auto bits, Dtype known) {
    each_column(job, tables, copier, [&](u32 column, u32 offset) {
      sum_elements<decltype(bits)>(p, tables, rows, column, offset, known, channels);
    });
  };
  if (dtype == kU8) {
    if (channels == 3) return sum_bytes<3>(p, job, tables, copier, rows);
    if (channels == 1) return sum_bytes<1>(p, job, tables, copier, rows);
    if (channels == 2) return sum_bytes<2>(p, job, tables, copier, rows);
    return sum_bytes<4>(p, job, tables, copier, rows);
  }
  if (dtype == kF32) return elements(u32{}, kF32);
  if (dtype == kF16) return elements(u16{}, kF16);
  elements(u16{}, dtype);
}

// Writes four consecutive elements of a row, or as many as are left.
DEVICE void write_four(const ResampleParams& p, const Job& job, u8* corner, u32 row, u32 element,
                       float4 sums, Dtype dtype, u32 channels) {
  const u32 count = min(job.columns * channels - element, kGroup), size = p.out.item_size;
  const bool packed = p.tilings[job.which].stores_rows;
  u8* to = corner + (row * p.out.strides[1] + element * size);
  if (packed && dtype == kU8) {
    const u32 word = to_bytes(sums.x, sums.y, sums.z, sums.w);
    if (count == kGroup && misalignment(to) % 4 == 0) return store_element<u32, kAligned>(to, word);
#pragma unroll
    for (u32 k = 0; k < kGroup; ++k) {
      if (k < count) to[k] = word >> 8 * k;
    }
    return;
  }
#pragma unroll 1
  for (u32 k = 0; k < count; ++k, sums = make_float4(sums.y, sums.z, sums.w, 0.f)) {
    const u32 bits = encode(dtype, sums.x);
    if (packed) {
      store_bits<kAligned>(size, to + k * size, bits);
    } else {
      const Writer<kAligned> writer(p, job, (element + k) % channels);
      writer.write(row, (element + k) / channels, dtype, bits);
    }
  }
}

// Finishes output rows `begin` to `end`. Source row `base` is at the top of the ring.
DEVICE void sum_down(const ResampleParams& p, const Job& job, const Tables& tables, u8* corner,
                     u32 begin, u32 end, u32 base, Dtype dtype, u32 channels) {
  const u32 fours = ceil_div(job.columns * channels, kGroup);
  const u32 ring_floats = tables.ring_rows * tables.ring_pitch;
#pragma unroll 1
  for (u32 item = threadIdx.x; item < (end - begin) * fours; item += kTunedThreads) {
    const u32 below = small_quotient(item, fours);
    const u32 row = begin + below, element = (item - below * fours) * kGroup;
    const Window window = tables.rows[row];
    const float *weight = tables.down + row * tables.taps_down, *last = weight + window.count;
    const u32 ring_row = window.first - base + (window.first < base ? tables.ring_rows : 0);
    assert(ring_row < tables.ring_rows);
    const float start = sum_start(dtype);
    float4 sums = make_float4(start, start, start, start);
    u32 place = ring_row * tables.ring_pitch + element;
#pragma unroll 1
    do {
      const float4 four = *reinterpret_cast<const float4*>(tables.ring + place);
      sums.x = add_weighted(sums.x, *weight, four.x),
      sums.y = add_weighted(sums.y, *weight, four.y);
      sums.z = add_weighted(sums.z, *weight, four.z),
      sums.w = add_weighted(sums.w, *weight, four.w);
      place += tables.ring_pitch;
      place = min(place, place - ring_floats);
    } while (++weight < last);
    write_four(p, job, corner, row, element, sums, dtype, channels);
  }
}

DEVICE void walk(const ResampleParams& p, const Job& job, const Tables& tables) {
  const Source& source = p.sources[job.which];
  const Dtype dtype = source.image.dtype;
  const u32 channels = source.image.shape[4];
  // In registers, the compiler would work these out again for every chunk.
  __shared__ RowCopier copier;
  __shared__ i64 corner;
  if (threadIdx.x == 0) {
    copier = RowCopier(p, job, tables.columns[0].first, tables.columns[job.columns - 1].end(),
                       2 * tables.chunk_bytes);
    corner = p.out.address(job.image, job.top, job.left, job.plane) - p.out.data;
  }
  __syncthreads();
  const Share share = copier.own_share();
  const u32 first_row = tables.rows[0].first, steps = tables.rows[job.rows - 1].end() - first_row;
  const auto run_of = [&](u32 chunk) {
    return Run{first_row + chunk, min(max(steps, chunk) - chunk, kChunkRows),
               chunk / kChunkRows % 2 * tables.chunk_bytes + copier.shift_of(first_row + chunk)};
  };
  const auto request = [&](u32 chunk) {
    const Run run = run_of(chunk);
    copier.start(tables.slots, share, run);
    group_copies();
    if (copier.cuts_any()) copier.prefetch_ends(run);
  };
#pragma unroll 1
  for (u32 chunk = 0; chunk < 2 * kChunkRows; chunk += kChunkRows) request(chunk);

  // The ring holds whole chunks, the next of which goes to row `lap`.
  u32 finished = 0, lap = 0;
#pragma unroll 1
  for (u32 chunk = 0; chunk < steps; chunk += kChunkRows) {
    const Run run = run_of(chunk);
    static_assert(kChunkRows == kLooseRows);
#pragma unroll 1
    for (RowEnd end = kHead; copier.cuts_any() && end <= kTail; end = RowEnd(end + 1)) {
      if (copier.cuts(end)) copier.load_loose(run, threadIdx.x / kPiece, end).store(tables.slots);
    }
    finish_copies<1>();
    __syncthreads();
    const u32 own_row = lane_id() / kWarpColumns;
    OwnRows rows = {{}, tables.ring + (lap + own_row) * tables.ring_pitch};
#pragma unroll
    for (u32 r = 0; r < kThreadRows; ++r) {
      rows.starts[r] = run.start + (own_row + r * kWarpRows) * copier.slot_bytes();
    }
    sum_across(p, job, tables, copier, rows, dtype, channels);
    __syncthreads();
    request(chunk + 2 * kChunkRows);

    const u32 begin = finished, reached = first_row + chunk + kChunkRows;
    for (u32 more = kLanes; more == kLanes; finished += more) {
      const u32 row = finished + lane_id();
      more = __popc(lanes_where(row < job.rows && tables.rows[row].end() <= reached));
    }
    sum_down(p, job, tables, p.out.data + corner, begin, finished, first_row + chunk - lap, dtype,
             channels);
    lap = lap + kChunkRows < tables.ring_rows ? lap + kChunkRows : 0;
  }
}

INB_KERNEL(resample_wide, ResampleParams, kTunedThreads, 6) {
  __shared__ uint4 pool[kPoolBytes / sizeof(uint4)];
  if (blockIdx.x < p.jobs) {
    const Job job(p, blockIdx.x);
    const Tables tables(p.sources[job.which], p.tilings[job.which], reinterpret_cast<u8*>(pool));
    prepare(p.sources[job.which], job, tables);
    __syncthreads();
    walk(p, job, tables);
  }
  pad<kAligned>(p);
}
