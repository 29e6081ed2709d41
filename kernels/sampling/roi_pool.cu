// Pools the bins of sampling/roi_bins.cuh, and finds the gradient of their offsets.
//
// A warp takes 128 channels of one bin through its samples, row by row. The results of a block's
// bins pass through shared memory, so that they are written in the output's order.

#include "sampling/roi_bins.cuh"

FOR_HOST constexpr u32 kBlockBins = 16;
constexpr u32 kPoolThreads = kBlockBins * kLanes;

struct PoolParams : RoiBins {
  View<4> input;  // By image, pixel, group and channel.
  View<4> out, argmax;
  View<4> gradient, grad_offsets;  // The former has a row for each bin.

  DEVICE u32 chunks() const { return ceil_div<u32>(input.shape[3], kWarpChannels); }
};

// Goes through a rectangle, row by row.
struct Cursor {
  const Rectangle& all;
  u32 column, row;

  DEVICE explicit Cursor(const Rectangle& all)
      : all(all), column(all.first[0]), row(all.is_empty() ? all.end[1] : all.first[1]) {}

  DEVICE bool exists() const { return row < all.end[1]; }
  DEVICE void advance() {
    if (++column == all.end[0]) column = all.first[0], ++row;
  }
};

template <typename Real>
struct Reduction {
  Real values[kLaneChannels];
  u32 numbers[kLaneChannels];

  DEVICE explicit Reduction(const RoiBins& p) {
    const Real least = p.has_quirks ? -FLT_MAX : -INFINITY;
#pragma unroll
    for (u32 i = 0; i < kLaneChannels; ++i) values[i] = p.takes_max ? least : 0, numbers[i] = kNone;
  }

  // The first greatest sample wins, or else the first NaN.
  DEVICE void add(const RoiBins& p, u32 i, Real value, u32 number) {
    if (!p.takes_max) {
      values[i] += value;
    } else if (value > values[i] || (!p.has_quirks && isnan(value) && !isnan(values[i]))) {
      values[i] = value, numbers[i] = number;
    }
  }
};

template <typename Rows, typename Real>
DEVICE void add_window(const RoiBins& p, const Rectangle& window, const Rows& rows,
                       Reduction<Real>& reduction) {
  constexpr u32 kAtOnce = 4;
#pragma unroll 1
  for (Cursor at(window); at.exists();) {
    u32 pixels[kAtOnce];
    typename Rows::Loaded loaded[kAtOnce];
#pragma unroll
    for (u32 k = 0; k < kAtOnce; ++k, at.advance()) {
      pixels[k] = at.exists() ? at.row * p.map[0] + at.column : kNone;
      loaded[k] = rows.load(pixels[k]);
    }
#pragma unroll
    for (u32 k = 0; k < kAtOnce; ++k) {
      if (pixels[k] == kNone) break;
#pragma unroll
      for (u32 i = 0; i < kLaneChannels; ++i)
        reduction.add(p, i, Rows::channel(loaded[k], i), pixels[k]);
    }
  }
}

// By a whole warp. Each lane works out one sample of 32, and then use(sample's lane, loaded
// corners) is called for each.
template <typename Rows, typename Real, typename Prepare, typename Use>
DEVICE void for_each_sample(const RoiBins& p, const RoiBin<Real>& bin, const Rows& rows,
                            Prepare prepare, Use use) {
  constexpr u32 kAtOnce = 2;
  const u32 across = bin.on_map.length(0), count = across * bin.on_map.length(1);
#pragma unroll 1
  for (u32 first = 0; first < count; first += kLanes) {
    const u32 own = first + lane_id();
    const u32 column = bin.on_map.first[0] + own % across, row = bin.on_map.first[1] + own / across;
    const auto sample = BinSample<Real>::of(p, bin, column, row);
    const bool is_inside = own < count && sample.is_inside();
    prepare(sample, is_inside ? row * bin.samples[0] + column : kNone);
#pragma unroll 1
    for (u32 lane = 0; lane < min(count - first, kLanes); lane += kAtOnce) {
      typename Rows::Loaded loaded[kAtOnce][kCorners];
#pragma unroll
      for (u32 i = 0; i < kAtOnce * kCorners; ++i) {
        const u32 pixel = is_inside ? sample.pixel(i % kCorners, p.map[0]) : kNone;
        loaded[i / kCorners][i % kCorners] = rows.load(from_lane(pixel, lane + i / kCorners));
      }
#pragma unroll
      for (u32 k = 0; k < kAtOnce; ++k) {
        if (first + lane + k < count) use(lane + k, loaded[k]);
      }
    }
  }
}

template <typename Rows, typename Real>
DEVICE void add_samples(const RoiBins& p, const RoiBin<Real>& bin, const Rows& rows,
                        Reduction<Real>& reduction) {
  Real shares[kCorners];
  u32 own_number;
  const auto prepare = [&](const BinSample<Real>& sample, u32 number) {
#pragma unroll
    for (u32 corner = 0; corner < kCorners; ++corner) shares[corner] = sample.share(corner);
    own_number = number;
  };
  for_each_sample(p, bin, rows, prepare, [&](u32 lane, const auto& loaded) {
    Real values[kLaneChannels] = {};
#pragma unroll
    for (u32 corner = 0; corner < kCorners; ++corner)
      Rows::add(values, from_lane(shares[corner], lane), loaded[corner]);
    const u32 number = from_lane(own_number, lane);
#pragma unroll
    for (u32 i = 0; i < kLaneChannels; ++i) reduction.add(p, i, values[i], number);
  });
}

template <typename Rows>
DEVICE Reduction<typename Rows::Real> pool_bin(const PoolParams& p, u32 number, u32 chunk) {
  using Real = typename Rows::Real;
  const RoiBin<Real>& bin = p.record<Real>(number);
  Reduction<Real> reduction(p);
  if (!bin.is_lost && !bin.on_map.is_empty()) {
    const Rows rows(p.input, bin.image, bin.group, chunk, kLanes);
    p.are_windows() ? add_window(p, bin.on_map, rows, reduction)
                    : add_samples(p, bin, rows, reduction);
  }
  // Upstream leaves its starting value in a bin that has no samples.
  const bool keeps_start = p.has_quirks && !p.are_windows() && bin.image != kNone &&
                           bin.samples[0] * bin.samples[1] == 0;
#pragma unroll
  for (Real& value : reduction.values) {
    if (!p.takes_max) value /= bin.divisor;
    if (bin.on_map.is_empty() && !keeps_start) value = 0;
    if (bin.is_lost) value = NAN;
  }
  return reduction;
}

// By bin, and then channel. The padding spreads the bins over the banks.
template <typename T>
using Results = T[kBlockBins][kWarpChannels + 2];

template <typename T>
DEVICE Results<T>& results() {
  __shared__ Results<T> results;
  return results;
}

template <typename Rows>
DEVICE void pool_bins(const PoolParams& p) {
  using Real = typename Rows::Real;
  const u32 blocks = ceil_div(p.count(), kBlockBins);
#pragma unroll 1
  for (u32 task = blockIdx.x; task < blocks * p.chunks(); task += gridDim.x) {
    const u32 first = task % blocks * kBlockBins, chunk = task / blocks;
    if (first + warp_id() < p.count()) {
      const auto reduction = pool_bin<Rows>(p, first + warp_id(), chunk);
#pragma unroll
      for (u32 i = 0; i < kLaneChannels; ++i) {
        results<Real>()[warp_id()][i * kLanes + lane_id()] = reduction.values[i];
        results<u32>()[warp_id()][i * kLanes + lane_id()] = reduction.numbers[i];
      }
    }
    __syncthreads();
    const u32 own = thread_id() % kBlockBins, lane = thread_id() / kBlockBins;
    const u32 roi = (first + own) / p.of_roi(), bin = (first + own) % p.of_roi();
    const u32 row = bin / p.shape[0], column = bin % p.shape[0];
#pragma unroll 1
    for (u32 i = 0; i < kLaneChannels && roi < p.rois; ++i) {
      const u32 channel = chunk * kWarpChannels + lane * kLaneChannels + i;
      if (channel >= p.out.shape[1]) break;
      p.out.set_real(results<Real>()[own][i * kLanes + lane], roi, channel, row, column);
      if (p.argmax.present())
        p.argmax.set(results<u32>()[own][i * kLanes + lane], roi, channel, row, column);
    }
    __syncthreads();
  }
}

INB_KERNEL(pool_bins_f32, PoolParams, kPoolThreads, 2) { pool_bins<LaneRows<float, float>>(p); }
INB_KERNEL(pool_bins_f16, PoolParams, kPoolThreads, 2) { pool_bins<LaneRows<float, f16>>(p); }
INB_KERNEL(pool_bins_bf16, PoolParams, kPoolThreads, 2) { pool_bins<LaneRows<float, bf16>>(p); }
INB_KERNEL(pool_bins_loose, PoolParams, kPoolThreads, 1) { pool_bins<LaneRows<float, void>>(p); }
INB_KERNEL(pool_bins_f64, PoolParams, kPoolThreads, 1) { pool_bins<LaneRows<double, void>>(p); }

// The weight of one line of a sample's corners in its slope along the other axis. mmcv's quirk is
// to take it from the position before that is clamped.
template <typename Real>
DEVICE Real line_weight(const RoiBins& p, const AxisSample<Real>& along,
                        const AxisSample<Real>& other, u32 step) {
  if (p.has_quirks && p.rule != kRfcn) {
    return step == 0 ? static_cast<Real>(other.high) - other.position
                     : other.position - static_cast<Real>(other.low);
  }
  const bool moves = p.rule == kRfcn ? along.fraction != 0 : along.position >= 0;
  return moves ? other.share(step) : 0;
}

template <typename Rows, typename Real>
DEVICE void add_slopes(const PoolParams& p, const RoiBin<Real>& bin, u32 number, u32 chunk,
                       Real (&slopes)[2]) {
  const auto gradient = Rows(p.gradient, 0, 0, chunk, kLanes).load(number);
  Real weights[2][2];
  bool is_inside;
  const auto prepare = [&](const BinSample<Real>& sample, u32 own_number) {
#pragma unroll
    for (u32 step = 0; step < 2; ++step) {
      weights[0][step] = line_weight(p, sample.x, sample.y, step);
      weights[1][step] = line_weight(p, sample.y, sample.x, step);
    }
    is_inside = own_number != kNone;
  };
  const Rows rows(p.input, bin.image, bin.group, chunk, kLanes);
  for_each_sample(p, bin, rows, prepare, [&](u32 lane, const auto& loaded) {
    if (!(lanes_where(is_inside) >> lane & 1)) return;
    Real at[kCorners] = {};
#pragma unroll
    for (u32 k = 0; k < kCorners * kLaneChannels; ++k) {
      const u32 corner = k / kLaneChannels, i = k % kLaneChannels;
      at[corner] = fma(Rows::channel(gradient, i), Rows::channel(loaded[corner], i), at[corner]);
    }
    const auto weight = [&](u32 axis, u32 step) { return from_lane(weights[axis][step], lane); };
    slopes[0] += weight(0, 0) * (at[1] - at[0]) + weight(0, 1) * (at[3] - at[2]);
    slopes[1] += weight(1, 0) * (at[2] - at[0]) + weight(1, 1) * (at[3] - at[1]);
  });
}

// A warp takes a bin. Each lane sums over its channels, and the lanes' sums are then added.
template <typename Rows>
DEVICE void move_bins(const PoolParams& p) {
  using Real = typename Rows::Real;
#pragma unroll 1
  for (u32 number = blockIdx.x * kBlockBins + warp_id(); number < p.count();
       number += gridDim.x * kBlockBins) {
    const RoiBin<Real>& bin = p.record<Real>(number);
    Real slopes[2] = {};
#pragma unroll 1
    for (u32 chunk = 0; chunk < p.chunks() && !bin.is_lost && !bin.on_map.is_empty(); ++chunk)
      add_slopes<Rows>(p, bin, number, chunk, slopes);
    const u32 roi = number / p.of_roi(), own = number % p.of_roi();
#pragma unroll
    for (u32 axis = 0; axis < 2; ++axis) {
      const Real slope = warp_reduce(slopes[axis], Sum{}) * bin.reach[axis] / bin.divisor;
      if (lane_id() != 0) continue;
      p.grad_offsets.set_real(bin.is_lost ? NAN : slope, roi, axis, own / p.shape[0],
                              own % p.shape[0]);
    }
  }
}

INB_KERNEL(move_bins_f32, PoolParams, kPoolThreads, 2) { move_bins<LaneRows<float, float>>(p); }
INB_KERNEL(move_bins_f16, PoolParams, kPoolThreads, 2) { move_bins<LaneRows<float, f16>>(p); }
INB_KERNEL(move_bins_bf16, PoolParams, kPoolThreads, 2) { move_bins<LaneRows<float, bf16>>(p); }
INB_KERNEL(move_bins_loose, PoolParams, kPoolThreads, 1) { move_bins<LaneRows<float, void>>(p); }
INB_KERNEL(move_bins_f64, PoolParams, kPoolThreads, 1) { move_bins<LaneRows<double, void>>(p); }
