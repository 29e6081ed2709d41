// The gradient of the offsets of sampling/roi_bins.cuh. A warp takes a bin through its samples, row
// by row, for 128 channels at a time.

#include "sampling/roi_bins.cuh"

FOR_HOST constexpr u32 kMovedBins = 16;
constexpr u32 kMovingThreads = kMovedBins * kLanes;

struct MoveParams : RoiBins {
  View<4> input;     // By image, pixel, group and channel.
  View<4> gradient;  // It has a row for each bin.
  View<4> grad_offsets;

  DEVICE u32 chunks() const { return ceil_div<u32>(input.shape[3], kWarpChannels); }
};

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
DEVICE void add_slopes(const MoveParams& p, const RoiBin<Real>& bin, u32 number, u32 chunk,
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

// Each lane sums over its channels, and the lanes' sums are then added.
template <typename Rows>
DEVICE void move_bins(const MoveParams& p) {
  using Real = typename Rows::Real;
#pragma unroll 1
  for (u32 number = blockIdx.x * kMovedBins + warp_id(); number < p.count();
       number += gridDim.x * kMovedBins) {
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

INB_KERNEL(move_bins_f32, MoveParams, kMovingThreads, 2) { move_bins<LaneRows<float, float>>(p); }
INB_KERNEL(move_bins_f16, MoveParams, kMovingThreads, 2) { move_bins<LaneRows<float, f16>>(p); }
INB_KERNEL(move_bins_bf16, MoveParams, kMovingThreads, 2) { move_bins<LaneRows<float, bf16>>(p); }
INB_KERNEL(move_bins_loose, MoveParams, kMovingThreads, 1) { move_bins<LaneRows<float, void>>(p); }
INB_KERNEL(move_bins_f64, MoveParams, kMovingThreads, 1) { move_bins<LaneRows<double, void>>(p); }
