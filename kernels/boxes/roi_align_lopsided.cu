// RoIAlign and its gradient on a map with far more rows than a box has bins down, and far fewer
// columns than it has bins across. Many bins then share a column, so the two axes are taken one
// after the other. Sums are in f64. src/ops/boxes/roi_align/lopsided.rs has the same order.

#include "boxes/roi_align_bins.cuh"

FOR_HOST constexpr u32 kThreads = 256;
// A block's results are a run of this many along their long axis. Each run repeats the sums along
// the other axis that it needs.
FOR_HOST constexpr u32 kRun = 3072;

struct Lopsided {
  Pooling pooling;
  // Whether the host has swapped the rows and columns of `map` and `pooled`.
  bool is_transposed;
  bool is_wide;

  template <typename Real>
  DEVICE Roi<Real> roi(u32 index) const {
    const Roi<Real> given = pooling.roi<Real>(index);
    Roi<Real> turned = given;
    if (is_transposed) turned.down = given.across, turned.across = given.down;
    return turned;
  }
};

struct Span {
  u32 begin, end;

  DEVICE Span within(Span other) const { return {max(begin, other.begin), min(end, other.end)}; }
  DEVICE bool is_empty() const { return begin >= end; }

  // Item i always goes to thread i % kThreads, so the order of a sum does not depend on the span.
  template <typename Visit>
  DEVICE void share(Visit visit) const {
#pragma unroll 1
    for (u32 i = begin + (threadIdx.x - begin) % kThreads; i < end; i += kThreads) visit(i);
  }
};

// Holds every bin that has weight in a column. The margin covers a sample's reach and its rounding.
template <typename Real>
DEVICE Span bins_near(const Extent<Real>& extent, u32 bins, u32 column) {
  const double start = extent.start, length = extent.length;
  const double margin = 2 + (fabs(start) + fabs(length)) * 0x1p-20;
  if (length == 0) return {0, fabs(column - start) < margin ? bins : 0};
  const double left = (column - margin - start) / length * bins;
  const double right = (column + margin - start) / length * bins;
  return {static_cast<u32>(clamped<double>(min(left, right) - 1, 0, bins)),
          static_cast<u32>(clamped<double>(max(left, right) + 1, 0, bins))};
}

// Includes barriers.
DEVICE double block_sum(double own) {
  __shared__ double parts[kThreads];
  __syncthreads();
  parts[threadIdx.x] = own;
  for (u32 half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
  }
  __syncthreads();
  return parts[0];
}

// The sums of a block's run. Each belongs to the thread that `Span::share` gives it to.
struct Run {
  Span span;

  DEVICE Run(u32 number, u32 length) : span{number * kRun, min((number + 1) * kRun, length)} {
    fill(0);
  }

  DEVICE double& operator[](u32 i) const {
    __shared__ double sums[kRun];
    return sums[i - span.begin];
  }

  DEVICE void fill(double value) const {
    span.share([&](u32 i) { (*this)[i] = value; });
  }
};
static_assert(kRun % kThreads == 0);

DEVICE double load(const View<4>& view, u32 a, u32 b, u32 c, u32 d) {
  return view.get_real<double>(a, b, c, d);
}

// Without weight, not even a NaN is added.
DEVICE void add_weighted(double& sum, double weight, double value) {
  if (weight != 0) sum = fma(weight, value, sum);
}

// A block takes a run of one row of bins, in one channel.
template <typename Real>
DEVICE void pool_run(const Lopsided& job, u64 index) {
  const Pooling& p = job.pooling;
  const u32 bins = p.pooled.shape[3];
  const Run run(take_digit(index, ceil_div(bins, kRun)), bins);
  const u32 row = take_digit(index, p.pooled.shape[2]);
  const u32 channel = take_digit(index, p.pooled.shape[1]);
  if (p.is_elsewhere(index)) return;
  const Roi<Real> roi = job.roi<Real>(index);
  if ((channel | row | run.span.begin | threadIdx.x) == 0) p.report(roi);
  if (roi.is_lost) run.fill(NAN);
  const Bin<Real> down = roi.is_pooled() ? p.bin(roi, 0, row) : Bin<Real>::empty();
  for (i32 x = 0; x < p.map_size(1) && down.taps() != 0; ++x) {
    const Span near = bins_near(roi.across, bins, x).within(run.span);
    if (near.is_empty()) continue;
    double part = 0;
    Span{0, down.taps()}.share([&](u32 i) {
      const Tap<Real> y = down.tap(i, p.map_size(0));
      add_weighted(part, y.weight, load(p.map, roi.image, channel, y.pixel, x));
    });
    const double column = block_sum(part);
    near.share(
        [&](u32 i) { add_weighted(run[i], p.bin(roi, 1, i).weight(x, p.map_size(1)), column); });
  }
  // Adding zero drops the sign of a zero, which depends on the zeros that were added.
  run.span.share([&](u32 i) { p.pooled.set_real(run[i] + 0, index, channel, row, i); });
}

// A block takes a run of one column of the gradient, in one channel, and adds the RoIs in order.
template <typename Real>
DEVICE void unpool_run(const Lopsided& job, u64 index) {
  const Pooling& p = job.pooling;
  const bool reports = (index | threadIdx.x) == 0;
  const u32 height = p.map_size(0);
  const Run run(take_digit(index, ceil_div(height, kRun)), height);
  const u32 x = take_digit(index, p.map.shape[3]), channel = take_digit(index, p.map.shape[1]);
  for (u32 number = 0; number < p.pooled.shape[0]; ++number) {
    const Roi<Real> roi = job.roi<Real>(number);
    if (reports) p.report(roi);
    if (!is_on_image(roi.image, index)) continue;
    if (roi.is_lost) {
      run.fill(NAN);
      continue;
    }
    const Span near = bins_near(roi.across, p.pooled.shape[3], x);
    for (u32 row = 0; row < p.pooled.shape[2] && !near.is_empty(); ++row) {
      const Bin<Real> down = p.bin(roi, 0, row);
      const Span reached = Span{u32(down.low), u32(down.high + 1)}.within(run.span);
      if (reached.is_empty()) continue;
      double part = 0;
      near.share([&](u32 i) {
        add_weighted(part, p.bin(roi, 1, i).weight(x, p.map_size(1)),
                     load(p.pooled, number, channel, row, i));
      });
      const double line = block_sum(part);
      reached.share([&](u32 y) { add_weighted(run[y], down.weight(y, height), line); });
    }
  }
  run.span.share([&](u32 y) { p.map.set_real(run[y] + 0, index, channel, y, x); });
}

struct LopsidedParams : Lopsided {
  u64 runs;
};

INB_KERNEL(roi_align_lopsided, LopsidedParams, kThreads, 2) {
  for (u64 i = blockIdx.x; i < p.runs; i += gridDim.x) {
    p.is_wide ? pool_run<double>(p, i) : pool_run<float>(p, i);
  }
}

INB_KERNEL(roi_align_backward_lopsided, LopsidedParams, kThreads, 2) {
  for (u64 i = blockIdx.x; i < p.runs; i += gridDim.x) {
    p.is_wide ? unpool_run<double>(p, i) : unpool_run<float>(p, i);
  }
}
