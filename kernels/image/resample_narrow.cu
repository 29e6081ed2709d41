// Filters of up to two or four taps, on packed u8 or f32 rows. A block of one warp walks down a
// strip. It sums each source row across once, into registers that hold the last few, and each
// output row leaves through shared memory in aligned 16-byte pieces.

#include "image/row_reader.cuh"

// Rows are copied three ahead of their use.
constexpr u32 kSlots = 4;
constexpr u32 kSlotBytes = 1280;
constexpr u32 kMostBand = 128;
constexpr u32 kMostSteps = 160;
constexpr u32 kMostStrip = 256;
constexpr u32 kMostLaneWords = 3;

template <u32 kTaps>
struct Workbench {
  union {
    __align__(16) u8 slots[kSlots * kSlotBytes];
    // Until the lanes have taken them into registers.
    struct {
      float weights[kTaps][kMostStrip];
      u32 firsts[kMostStrip];
    } columns;
  };
  __align__(16) u32 finished[kLanes * kMostLaneWords + 1];
  // The newest source row has the last weight.
  __align__(16) float down[kMostBand][kTaps];
  // A step sums one of these source rows.
  u32 source_rows[kMostSteps];
  u8 steps_before[kMostBand];
};

// Fills the tables, and returns where the strip's last window ends.
template <u32 kTaps>
DEVICE u32 prepare(const Source& source, const Job& job, Workbench<kTaps>& bench) {
  const bool bytes = source.image.dtype == kU8;
  const u32 row_laps = ceil_div(job.rows, kLanes);
  u32 steps = 0, last_end = 0;
#pragma unroll 1
  for (u32 lap = 0; lap < row_laps + ceil_div(job.columns, kLanes); ++lap) {
    const bool across = lap >= row_laps;
    const u32 index = (across ? lap - row_laps : lap) * kLanes + threadIdx.x;
    const u32 pixel =
        across ? job.left + min(index, job.columns - 1) : job.top + min(index, job.rows - 1);
    float weights[kTaps];
    const float gain = bytes ? (across ? kByteGain : kByteLoss) : 1.f;
    const Window window = source.axes[across].weigh_few(pixel, gain, weights);
    const u32 above = __shfl_up_sync(kAllLanes, window.end(), 1);
    const u32 fresh = min(window.end() - (threadIdx.x == 0 ? last_end : above), window.count);
    last_end = from_lane(window.end(), kLanes - 1);
    if (across) {
      bench.columns.firsts[index] = window.first;
#pragma unroll
      for (u32 k = 0; k < kTaps; ++k) bench.columns.weights[k][index] = weights[k];
      continue;
    }
    // The host's bands fit; the limit is a second guard.
    const u32 through = min(steps + warp_inclusive_sum(fresh), kMostSteps);
    steps = from_lane(through, kLanes - 1);
    assert(steps < kMostSteps);
    bench.steps_before[index] = through;
#pragma unroll
    for (u32 k = 0; k < kTaps; ++k) {
      bench.down[index][(k - window.count) % kTaps] = weights[k];
      if (k < fresh) bench.source_rows[through - 1 - k] = window.end() - 1 - k;
    }
  }
  __syncwarp();
  return last_end;
}

// For a row that does not start and end with a piece. `from` has a spare word.
DEVICE void store_ragged_row(u8* to, const u32* from, u32 bytes) {
  const u32 head = min(-misalignment(to) % kPiece, bytes), pieces = (bytes - head) / kPiece;
  if (threadIdx.x < pieces) {
    const u32* words = from + (head + threadIdx.x * kPiece) / 4;
    const auto word = [=](u32 k) { return __funnelshift_r(words[k], words[k + 1], head * 8); };
    reinterpret_cast<uint4*>(to + head)[threadIdx.x] =
        make_uint4(word(0), word(1), word(2), word(3));
  }
  // Half of the lanes take the bytes before the whole pieces, and half those after.
  const bool before = threadIdx.x < kPiece;
  const u32 byte = before ? threadIdx.x : head + pieces * kPiece + threadIdx.x - kPiece;
  if (byte < (before ? head : bytes)) to[byte] = reinterpret_cast<const u8*>(from)[byte];
}

// A lane's `kPixels` consecutive columns: their windows, and their sums in the last few rows.
template <typename T, u32 kChannels, u32 kPixels, u32 kTaps>
class LaneColumns {
 public:
  static constexpr u32 kValues = kPixels * kChannels, kWords = kValues * sizeof(T) / 4;
  static_assert(kWords <= kMostLaneWords && kLanes * kPixels <= kMostStrip);

  DEVICE LaneColumns(const Job& job, const Workbench<kTaps>& bench, const RowReader& reader) {
#pragma unroll
    for (u32 k = 0; k < kPixels; ++k) {
      const u32 column = min(threadIdx.x * kPixels + k, job.columns - 1);
      const u32 offset = reader.offset_of(bench.columns.firsts[column]);
      words_[k] = reinterpret_cast<const u32*>(bench.slots) + offset / 4;
      bits_[k] = offset % 4 * 8;
#pragma unroll
      for (u32 tap = 0; tap < kTaps; ++tap) weights_[k][tap] = bench.columns.weights[tap][column];
    }
  }

  // Takes in the source row that starts at this byte of the slots.
  DEVICE void sum_across(u32 start, bool rounds_between) {
    if (kIsByte && start % 4 != phase_) {
#pragma unroll
      for (u32 k = 0; k < kPixels; ++k) {
        const i32 bits = bits_[k] + 8 * (start % 4 - phase_);
        words_[k] += bits >> 5, bits_[k] = bits & 31;
      }
      phase_ = start % 4;
    }
#pragma unroll
    for (u32 i = 0; i < (kTaps - 1) * kValues; ++i) {
      held_[i / kValues][i % kValues] = held_[i / kValues + 1][i % kValues];
    }
    float (&newest)[kValues] = held_[kTaps - 1];
#pragma unroll
    for (u32 k = 0; k < kPixels; ++k) {
      const u32* words = words_[k] + start / 4;
      float values[kTaps * kChannels];
      if (kIsByte) read_bytes(words, bits_[k], values);
#pragma unroll
      for (u32 i = 0; i < kTaps * kChannels; ++i) {
        float& sum = newest[k * kChannels + i % kChannels];
        sum = add(i < kChannels ? -0.f : sum, weights_[k][i / kChannels],
                  kIsByte ? values[i] : __uint_as_float(words[i]));
      }
    }
    if (kIsByte && rounds_between) {
#pragma unroll
      for (float& sum : newest) sum = tiny_rounded_between(sum);
    }
  }

  DEVICE void sum_down(const float (&down)[kTaps], u32* words) const {
    float weights[kTaps];
#pragma unroll
    for (u32 tap = 0; tap < kTaps; ++tap) weights[tap] = down[tap];
    const auto sum = [&](u32 i) {
      float total = sum_start(kIsByte ? kU8 : kF32);
#pragma unroll
      for (u32 tap = 0; tap < kTaps; ++tap) total = add(total, weights[tap], held_[tap][i]);
      return total;
    };
#pragma unroll
    for (u32 k = 0; k < kWords; ++k) {
      if constexpr (kIsByte) {
        words[k] = to_bytes(sum(4 * k), sum(4 * k + 1), sum(4 * k + 2), sum(4 * k + 3));
      } else {
        words[k] = __float_as_uint(sum(k));
      }
    }
  }

 private:
  static constexpr bool kIsByte = sizeof(T) == 1;

  static DEVICE float add(float sum, float weight, float value) {
    return kIsByte ? fmaf(weight, value, sum) : add_weighted(sum, weight, value);
  }

  // Where each window starts in a row whose own start is `phase_` bytes into a word.
  const u32* words_[kPixels];
  u32 bits_[kPixels], phase_ = 0;
  float weights_[kPixels][kTaps], held_[kTaps][kValues] = {};
};

template <typename T, u32 kChannels, u32 kPixels, u32 kTaps>
DEVICE void walk(const ResampleParams& p, const Job& job, Workbench<kTaps>& bench, u32 end) {
  constexpr u32 kPixelBytes = kChannels * sizeof(T);
  assert(job.columns <= kLanes * kPixels);
  RowReader reader(p.sources[job.which], job, bench.columns.firsts[0], end, kPixelBytes, kTaps,
                   bench.slots, kSlotBytes);
  LaneColumns<T, kChannels, kPixels, kTaps> columns(job, bench, reader);
  __syncwarp();

  // To keep the code small, only the usual inputs of a letterbox may have other outputs.
  constexpr bool kAlwaysPacked = kPixelBytes % 2 == 0;
  assert(p.tilings[job.which].stores_rows || !kAlwaysPacked);
  const bool packed = kAlwaysPacked || p.tilings[job.which].stores_rows;
  const u32 bytes = job.columns * kPixelBytes, own = threadIdx.x * kPiece;
  u8* destination = pinned(p.out.address(job.image, job.top, job.left, job.plane) + own);
  const bool whole = packed && (misalignment(destination) | p.out.strides[1] | bytes) % kPiece == 0;
  const bool stores_piece = whole && own < bytes;

  // Copies start at step 0, and sums kSlots - 1 steps later.
  u32 step = 0, shifts = 0;
  const u32 all_steps = bench.steps_before[job.rows - 1];
  const auto copy_next = [&] {
    shifts <<= 8;
    if (step < all_steps) {
      shifts |= reader.copy<kSlotBytes>(bench.source_rows[step], step % kSlots * kSlotBytes);
    } else {
      reader.settle();
    }
    group_copies();
    ++step;
  };
#pragma unroll 1
  while (step < kSlots - 1) copy_next();
#pragma unroll 1
  for (u32 row = 0; row < job.rows; ++row, destination += p.out.strides[1]) {
#pragma unroll 1
    for (const u32 steps = bench.steps_before[row] + kSlots - 1; step < steps;) {
      finish_copies<kSlots - 2>();
      __syncwarp();
      copy_next();
      columns.sum_across(step % kSlots * kSlotBytes + (shifts >> 8 * (kSlots - 1)),
                         p.rounds_between);
    }
    __syncwarp();
    columns.sum_down(bench.down[row], bench.finished + threadIdx.x * columns.kWords);
    __syncwarp();
    if (stores_piece) {
      *reinterpret_cast<uint4*>(destination) =
          reinterpret_cast<uint4*>(bench.finished)[threadIdx.x];
    }
    if (whole) continue;
    if (packed) store_ragged_row(destination - own, bench.finished, bytes);
#pragma unroll 1
    for (u32 c = 0; c < kChannels && !packed; ++c) {
      const u8* finished = reinterpret_cast<const u8*>(bench.finished) + c;
      Writer<kAligned>(p, job, c).write_bytes(row, job.columns, finished, kChannels);
    }
  }
  __syncwarp();
}

template <u32 kTaps>
DEVICE void resample_narrow(const ResampleParams& p) {
  __shared__ Workbench<kTaps> bench;
  for (u64 index = blockIdx.x; index < p.jobs; index += gridDim.x) {
    const Job job(p, index);
    const Source& source = p.sources[job.which];
    const u32 end = prepare(source, job, bench), channels = source.image.shape[4];
    if (source.image.dtype == kF32) {
      if (channels == 1) walk<float, 1, 3>(p, job, bench, end);
      if (channels == 3) walk<float, 3, 1>(p, job, bench, end);
    } else {
      if (channels == 1) walk<u8, 1, 8>(p, job, bench, end);
      if (channels == 2) walk<u8, 2, 4>(p, job, bench, end);
      if (channels == 3) walk<u8, 3, 4>(p, job, bench, end);
      if (channels == 4) walk<u8, 4, 3>(p, job, bench, end);
    }
  }
  pad<kAligned>(p);
}

// With more blocks, registers spill, and their reloads take a third of the time.
INB_KERNEL(resample_two_taps, ResampleParams, kLanes, 20) { resample_narrow<2>(p); }
INB_KERNEL(resample_four_taps, ResampleParams, kLanes, 16) { resample_narrow<4>(p); }
