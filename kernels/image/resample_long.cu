// Windows too long for the general kernel, which only filters that drop outside taps have. A block
// takes one column. A line is one channel of one source row: a warp sums it across, a lane to every
// 32nd tap, and then a thread sums an output element down. A *stretch* of a line is summed in f32,
// since most GPUs are slow at f64. The other sums are f64, so that a million taps lose nothing.

#include "common/shared_memory.cuh"
#include "image/pixel_access.cuh"
#include "image/resample.cuh"

FOR_HOST constexpr u32 kWarps = 8;
constexpr u32 kThreads = kWarps * kLanes;
FOR_HOST constexpr u32 kResidentBlocks = 3;
constexpr u32 kChannelsAtOnce = 4;
// A thread sums each element of a job's column down.
FOR_HOST constexpr u32 kMostBand = kThreads / kChannelsAtOnce;
// A warp sums this many lines at once, so that they share each load of a weight.
constexpr u32 kWarpLines = 4;
FOR_HOST constexpr u32 kStretchTaps = 32 * kLanes;
// A stretch whose sum is not below this is summed again in f64, as its mean might overflow.
FOR_HOST constexpr float kHugeSum = 0x1p100f;

struct LongParams : ResampleParams {
  // The first weights of a window are kept in dynamic shared memory. Any others are found anew.
  u32 kept_weights;

  DEVICE float weight(const Axis& axis, const Taps& taps, u32 k) const {
    return k < kept_weights ? dynamic_shared<float>()[k] : axis.weight(taps, k);
  }
};

struct Column {
  // Of a chunk of lines.
  double sums[kThreads];
  float means[kThreads];
  u32 first_row, end_row;
};

// Of the stretch from tap `start`. `lines` point at their first taps. Lane k gets the sum of line
// k.
template <typename Real>
DEVICE Real sum_stretch(const LongParams& p, const Source& source, const Taps& taps, u32 start,
                        const u8* (&lines)[kWarpLines]) {
  const u32 end = min(start + kStretchTaps, taps.window.count);
  Real sums[kWarpLines], own = 0;
#pragma unroll
  for (Real& sum : sums) sum = -0.f;
  with_pixels(source.image, [&](auto pixels) {
    constexpr u32 kAtOnce = decltype(pixels)::kIsQuick ? 4 : 1;
#pragma unroll 1
    for (u32 first = start + lane_id(); first < end; first += kAtOnce * kLanes) {
      u32 bits[kAtOnce][kWarpLines];
#pragma unroll
      for (u32 j = 0; j < kAtOnce; ++j) {
        const i64 offset = min(first + j * kLanes, end - 1) * source.image.strides[3];
#pragma unroll
        for (u32 k = 0; k < kWarpLines; ++k) bits[j][k] = pixels.load(lines[k] + offset);
      }
#pragma unroll 1
      for (u32 tap = first; tap < min(first + kAtOnce * kLanes, end); tap += kLanes) {
        const float weight = p.weight(source.across(), taps, tap);
#pragma unroll
        for (u32 k = 0; k < kWarpLines; ++k) {
          if (weight != 0) sums[k] = fma(Real{weight}, Real{pixels.widen(bits[0][k])}, sums[k]);
#pragma unroll
          for (u32 j = 0; j + 1 < kAtOnce; ++j) bits[j][k] = bits[j + 1][k];
        }
      }
    }
  });
#pragma unroll
  for (u32 k = 0; k < kWarpLines; ++k) {
    const Real sum = warp_reduce(sums[k], Sum{});
    if (lane_id() == k) own = sum;
  }
  return own;
}

// Likewise of the whole window.
DEVICE double sum_across(const LongParams& p, const Source& source, const Taps& taps,
                         const u8* (&lines)[kWarpLines]) {
  double total = -0.0;
#pragma unroll 1
  for (u32 start = 0; start < taps.window.count; start += kStretchTaps) {
    const float single = sum_stretch<float>(p, source, taps, start, lines);
    const bool is_huge = !(fabsf(single) < kHugeSum);
    const double wide =
        lanes_where(is_huge) ? sum_stretch<double>(p, source, taps, start, lines) : 0;
    total += is_huge ? wide : single;
  }
  return total;
}

DEVICE void resample_column(const LongParams& p, const Job& job, Column& column) {
  const Source& source = p.sources[job.which];
  const View<5>& image = source.image;
  const u32 group = min(static_cast<u32>(image.shape[4]), kChannelsAtOnce);
  const u32 own_row = small_quotient(threadIdx.x, group),
            own_channel = threadIdx.x - own_row * group;
  const Taps across = source.across().taps(job.left);
  const Taps down = source.down().taps(job.top + min(own_row, job.rows - 1));
  assert(job.rows * group <= kThreads);
  __syncthreads();
  if (threadIdx.x == 0) column.first_row = down.window.first;
  if (threadIdx.x == kThreads - 1) column.end_row = down.window.end();
#pragma unroll 1
  for (u32 k = threadIdx.x; k < min(across.window.count, p.kept_weights); k += kThreads) {
    dynamic_shared<float>()[k] = source.across().weight(across, k);
  }
  __syncthreads();

  double weights_across = 0;
#pragma unroll 1
  for (u32 k = lane_id(); k < across.window.count; k += kLanes) {
    weights_across += p.weight(source.across(), across, k);
  }
  weights_across = warp_reduce(weights_across, Sum{});

  const u32 chunk_rows = small_quotient(kThreads, group), last_channel = image.shape[4] - 1;
  for (u32 first_channel = 0; first_channel <= last_channel; first_channel += group) {
    const bool has_output = own_row < job.rows && first_channel + own_channel <= last_channel;
    double sum = -0.0, weights = 0;
    u32 tap = has_output ? 0 : down.window.count;
    for (u32 start = column.first_row; start < column.end_row; start += chunk_rows) {
      const u32 end = min(start + chunk_rows, column.end_row), count = (end - start) * group;
      for (u32 first = warp_id() * kWarpLines; first < count; first += kWarps * kWarpLines) {
        const u8* lines[kWarpLines];
#pragma unroll
        for (u32 k = 0; k < kWarpLines; ++k) {
          const u32 line = min(first + k, count - 1), row = small_quotient(line, group);
          const u32 channel = min(first_channel + line - row * group, last_channel);
          lines[k] = image.address(job.image, job.plane, start + row, across.window.first, channel);
        }
        const double own = sum_across(p, source, across, lines);
        if (lane_id() < kWarpLines) column.sums[first + lane_id()] = own;
      }
      __syncthreads();
      if (threadIdx.x < count) {
        const float mean = column.sums[threadIdx.x] / weights_across;
        column.means[threadIdx.x] = p.rounds_between ? rounded_between(image.dtype, mean) : mean;
      }
      __syncthreads();
      source.down().with_filter([&](auto filter) {
#pragma unroll 1
        for (; tap < down.window.count && down.window.first + tap < end; ++tap) {
          const double weight = filter(source.down().distance(down, tap));
          const u32 line = (down.window.first + tap - start) * group + own_channel;
          if (weight != 0) sum = fma(weight, double{column.means[line]}, sum);
          weights += weight;
        }
      });
    }
    if (has_output) {
      const float mean = sum / weights;
      const u32 bits = encode(image.dtype, mean + sum_start(image.dtype));
      Writer<kAnyAlignment>(p, job, first_channel + own_channel)
          .write(own_row, 0, image.dtype, bits);
    }
  }
}

INB_KERNEL(resample_long, LongParams, kThreads, kResidentBlocks) {
  __shared__ Column column;
  for (u64 index = blockIdx.x; index < p.jobs; index += gridDim.x) {
    resample_column(p, Job(p, index), column);
  }
  pad<kAnyAlignment>(p);
}
