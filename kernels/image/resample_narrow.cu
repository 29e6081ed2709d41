// Filters of up to two or four taps, on packed u8 or f32 rows. A block of one warp walks down a
// strip. It sums each source row across once, into registers that hold the last few, and each
// output row leaves through shared memory in aligned 16-byte pieces.

#include "image/row_reader.cuh"

// Rows are copied three ahead of their use.
constexpr u32 kSlots = 4;
constexpr u32 kSlotBytes = 1280;
constexpr u32 kMostBand = 64;
constexpr u32 kMostStrip = 192;
constexpr u32 kMostRowBytes = 384;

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
  __align__(16) u8 finished[kMostRowBytes + kPiece];
  // The newest source row has the last weight.
  __align__(16) float down[kMostBand][kTaps];
  // The source rows that the band needs, and how many of them each output row waits for.
  u32 source_rows[kMostBand * kTaps];
  u16 steps_before[kMostBand];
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
    const u32 length = across ? job.columns : job.rows;
    float* weights = across ? &bench.columns.weights[0][0] + index : bench.down[index];
    const u32 stride = across ? kMostStrip : 1;
    const float gain = bytes ? (across ? kByteGain : kByteLoss) : 1.f;
    const Window window = source.axes[across].weigh(
        (across ? job.left : job.top) + min(index, length - 1), kTaps, !across, gain,
        [=](u32 k) -> float& { return weights[k * stride]; });
    if (across) {
      bench.columns.firsts[index] = window.first;
    } else {
      const u32 above = __shfl_up_sync(kAllLanes, window.end(), 1);
      const u32 fresh = min(window.end() - (threadIdx.x == 0 ? last_end : above), window.count);
      const u32 through = steps + warp_inclusive_sum(fresh);
#pragma unroll 1
      for (u32 k = 1; k <= fresh; ++k) bench.source_rows[through - k] = window.end() - k;
      bench.steps_before[index] = through;
      steps = from_lane(through, kLanes - 1);
    }
    last_end = from_lane(window.end(), kLanes - 1);
  }
  __syncwarp();
  return last_end;
}

// `from` holds the bytes at the misalignment of `to`.
DEVICE void store_row(u8* to, const u8* from, u32 bytes) {
  const u32 shift = misalignment(to), end = shift + bytes, own = threadIdx.x * kPiece;
  to -= shift;
  if (shift <= own && own + kPiece <= end) {
    *reinterpret_cast<uint4*>(to + own) = *reinterpret_cast<const uint4*>(from + own);
  }
  if ((shift | end) % kPiece == 0) return;
  // Half of the lanes take the bytes of the first piece, and half those of the last.
  const u32 byte =
      threadIdx.x < kPiece ? threadIdx.x : end / kPiece * kPiece + threadIdx.x - kPiece;
  if (shift <= byte && byte < end && (shift > 0 || threadIdx.x >= kPiece)) to[byte] = from[byte];
}

// A lane takes `kPixels` columns, a warp's width apart.
template <typename Pixels, u32 kChannels, u32 kPixels, u32 kTaps>
DEVICE void walk(const ResampleParams& p, const Job& job, Workbench<kTaps>& bench, u32 end) {
  using Element = typename Pixels::Element;
  constexpr u32 kPixelBytes = kChannels * sizeof(Element), kValues = kPixels * kChannels;
  static_assert(kLanes * kPixels * kPixelBytes <= kMostRowBytes && kLanes * kPixels <= kMostStrip);
  assert(job.columns <= kLanes * kPixels);
  const Source& source = p.sources[job.which];
  const RowReader reader(source, job, bench.columns.firsts[0], end, kPixelBytes,
                         Pixels::reach(kTaps * kChannels), kSlotBytes);
  u32 offsets[kPixels];
  float across[kPixels][kTaps];
#pragma unroll
  for (u32 k = 0; k < kPixels; ++k) {
    const u32 column = min(k * kLanes + threadIdx.x, job.columns - 1);
    offsets[k] = reader.offset_of(bench.columns.firsts[column]);
#pragma unroll
    for (u32 tap = 0; tap < kTaps; ++tap) across[k][tap] = bench.columns.weights[tap][column];
  }
  __syncwarp();
  const u32 all_steps = bench.steps_before[job.rows - 1];
  const auto slot_of = [](u32 step) { return step % kSlots * kSlotBytes; };
  u32 shifts = 0;  // Of the rows under way, a byte each.
#pragma unroll 1
  for (u32 step = 0; step < kSlots - 1; ++step) {
    shifts <<= 8;
    if (step < all_steps) {
      shifts |= reader.copy<0>(bench.source_rows[step], bench.slots + slot_of(step));
    }
    group_copies();
  }

  // To keep the code small, only the usual inputs of a letterbox may have other outputs.
  constexpr bool kAlwaysPacked = kPixelBytes % 2 == 0;
  assert(p.tilings[job.which].stores_rows || !kAlwaysPacked);
  const bool packed = kAlwaysPacked || p.tilings[job.which].stores_rows;
  u8* destination = pinned(p.out.address(job.image, job.top, job.left, job.plane));
  float held[kTaps][kValues] = {};
#pragma unroll 1
  for (u32 row = 0, step = 0; row < job.rows; ++row, destination += p.out.strides[1]) {
#pragma unroll 1
    for (const u32 steps = bench.steps_before[row]; step < steps; ++step) {
      finish_copies<kSlots - 2>();
      __syncwarp();
      shifts <<= 8;
      if (const u32 ahead = step + kSlots - 1; ahead < all_steps) {
        shifts |= reader.copy<kSlotBytes>(bench.source_rows[ahead], bench.slots + slot_of(ahead));
      }
      group_copies();
      const u32 start = slot_of(step) + (shifts >> 8 * (kSlots - 1));
#pragma unroll
      for (u32 i = 0; i < kValues; ++i) {
#pragma unroll
        for (u32 tap = 0; tap + 1 < kTaps; ++tap) held[tap][i] = held[tap + 1][i];
      }
      float (&newest)[kValues] = held[kTaps - 1];
#pragma unroll
      for (u32 k = 0; k < kPixels; ++k) {
        float values[kTaps * kChannels];
        Pixels::read(bench.slots, start + offsets[k], values);
#pragma unroll
        for (u32 i = 0; i < kTaps * kChannels; ++i) {
          float& sum = newest[k * kChannels + i % kChannels];
          sum = Pixels::add(i < kChannels ? -0.f : sum, across[k][i / kChannels], values[i]);
        }
      }
      if (p.rounds_between) {
#pragma unroll
        for (float& sum : newest) sum = Pixels::rounded_between(sum);
      }
    }

    float down[kTaps];
#pragma unroll
    for (u32 tap = 0; tap < kTaps; ++tap) down[tap] = bench.down[row][tap];
    Element* finished = reinterpret_cast<Element*>(bench.finished + misalignment(destination));
    __syncwarp();
#pragma unroll
    for (u32 i = 0; i < kValues; ++i) {
      float sum = Pixels::kSumStart;
#pragma unroll
      for (u32 tap = 0; tap < kTaps; ++tap) sum = Pixels::add(sum, down[tap], held[tap][i]);
      finished[threadIdx.x * kChannels + i / kChannels * kLanes * kChannels + i % kChannels] =
          Pixels::encode(sum);
    }
    __syncwarp();
    if (packed) store_row(destination, bench.finished, job.columns * kPixelBytes);
#pragma unroll 1
    for (u32 c = 0; c < kChannels && !packed; ++c) {
      const Writer<kAligned> writer(p, job, c);
#pragma unroll 1
      for (u32 column = threadIdx.x; column < job.columns; column += kLanes) {
        writer.write(row, column, kU8, finished[column * kChannels + c]);
      }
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
      if (channels == 1) walk<Floats, 1, 3>(p, job, bench, end);
      if (channels == 3) walk<Floats, 3, 1>(p, job, bench, end);
    } else {
      if (channels == 1) walk<Bytes, 1, 6>(p, job, bench, end);
      if (channels == 2) walk<Bytes, 2, 4>(p, job, bench, end);
      if (channels == 3) walk<Bytes, 3, 4>(p, job, bench, end);
      if (channels == 4) walk<Bytes, 4, 3>(p, job, bench, end);
    }
  }
  pad(p);
}

INB_KERNEL(resample_two_taps, ResampleParams, kLanes, 24) { resample_narrow<2>(p); }
INB_KERNEL(resample_four_taps, ResampleParams, kLanes, 16) { resample_narrow<4>(p); }
