// The bins of `roi_pool`, and their samples. src/ops/sampling/roi_pool/bins.rs does the same
// arithmetic.
//
// A bin is a *window* of whole pixels, or has a grid of bilinear samples. Pairs are across, and
// then down. A window's samples are numbered as the map's pixels are.
#pragma once

#include "common/alarm.cuh"
#include "sampling/bilinear.cuh"
#include "sampling/crews.cuh"

// How a box becomes bins. The first three give windows.
enum BinRule : u32 { kRounded, kRoundedOpen, kUnrounded, kUnaligned, kHalfPixel, kRfcn };
enum Rotation : u32 { kUpright, kCounterClockwise, kClockwise };

// So that a sample's number fits an i32.
FOR_HOST constexpr u32 kMostBinSamples = 1 << 15;
// Beyond this, a position could overflow.
FOR_HOST constexpr double kFarthest = 1e30;
// A warp shares the channels of one bin.
FOR_HOST constexpr u32 kWarpChannels = kLanes * kLaneChannels;
// The bins of an RoI come in *runs* of one for each lane, and this many runs are a *band*.
FOR_HOST constexpr u32 kBandOfRuns = 32;

struct Rectangle {
  u32 first[2], end[2];

  DEVICE u32 length(u32 axis) const { return end[axis] - min(first[axis], end[axis]); }
  DEVICE bool is_empty() const { return length(0) == 0 || length(1) == 0; }
  DEVICE Rectangle within(const Rectangle& other) const {
    return {{max(first[0], other.first[0]), max(first[1], other.first[1])},
            {min(end[0], other.end[0]), min(end[1], other.end[1])}};
  }
};

// What some bins may reach.
struct Footprint {
  Rectangle pixels;
  u32 first_image, last_image;

  DEVICE static Footprint nothing() { return {{{kNone, kNone}, {0, 0}}, kNone, 0}; }
  DEVICE bool reaches(u32 image, const Rectangle& tile) const {
    return first_image <= image && image <= last_image && !pixels.within(tile).is_empty();
  }
};

// Where a sample lies along one axis of the map. Just outside, it takes the nearest pixel.
template <typename Real>
struct AxisSample {
  Real position, fraction = 0;
  u32 low = 0, high = 0;
  bool is_inside;

  DEVICE AxisSample(Real position, u32 length, BinRule rule) : position(position) {
    const Real margin = rule == kRfcn ? Real{0.5} : 1, last = static_cast<Real>(length) - 1;
    is_inside = position >= -margin && position <= last + margin && length != 0;
    if (!is_inside) return;
    const Real clamped = min(max(position, Real{0}), last);
    low = clamped, high = min(low + 1, length - 1), fraction = clamped - static_cast<Real>(low);
  }

  DEVICE Real share(u32 step) const { return step == 0 ? 1 - fraction : fraction; }
};

template <typename Real>
struct alignas(16) RoiBin {
  Real origin[2], size[2];  // Along the box's own axes, from its `centre`.
  Real centre[2], cos, sin;
  Real reach[2];  // How far an offset of 1 moves it.
  Real divisor;   // Of the mean.
  u32 samples[2];
  Rectangle on_map;  // The samples that may be, and one more on each side.
  u32 image, group;  // The image is kNone for padding.
  u32 is_lost;  // Whether its place is unknown. Then it gives NaN, as does its image's gradient.

  DEVICE Real along(u32 axis, u32 sample, BinRule rule) const {
    const Real phase = rule == kRfcn ? 0 : Real{0.5};
    return origin[axis] +
           (static_cast<Real>(sample) + phase) * size[axis] / static_cast<Real>(samples[axis]);
  }

  DEVICE void find_position(u32 column, u32 row, BinRule rule, Real (&position)[2]) const {
    const Real u = along(0, column, rule), v = along(1, row, rule);
    position[0] = v * sin + u * cos + centre[0];
    position[1] = v * cos - u * sin + centre[1];
  }

  // The samples that may reach some pixels. It is widened for rounding.
  DEVICE Rectangle samples_near(const Rectangle& pixels) const {
    Real middle[2], half[2];
#pragma unroll
    for (u32 axis = 0; axis < 2; ++axis) {
      half[axis] = static_cast<Real>(pixels.length(axis) + 1) * Real{0.5};
      middle[axis] = static_cast<Real>(pixels.first[axis]) - 1 + half[axis] - centre[axis];
    }
    const Real magnitude = fabs(middle[0]) + fabs(middle[1]) + fabs(centre[0]) + fabs(centre[1]) +
                           half[0] + half[1] + fabs(origin[0]) + fabs(origin[1]) + fabs(size[0]) +
                           fabs(size[1]);
    const Real turned[2] = {middle[0] * cos - middle[1] * sin, middle[0] * sin + middle[1] * cos};
    Rectangle near;
#pragma unroll
    for (u32 axis = 0; axis < 2; ++axis) {
      const Real count = samples[axis], density = count / size[axis];
      const Real extent = fabs(cos) * half[axis] + fabs(sin) * half[1 - axis];
      const Real at = (turned[axis] - origin[axis]) * density;
      const Real radius = (extent + magnitude * Real{0x1p-20}) * fabs(density);
      // For NaN, as from a bin of no size, these take every sample.
      near.first[axis] = min(max(floor(at - radius) - 1, Real{0}), count);
      near.end[axis] = max(min(ceil(at + radius) + 1, count), Real{0});
    }
    return near;
  }
};

// In pieces of 16 bytes.
FOR_HOST constexpr u32 kBinPieces = 5;
FOR_HOST constexpr u32 kWideBinPieces = 8;
static_assert(sizeof(RoiBin<float>) == 16 * kBinPieces);
static_assert(sizeof(RoiBin<double>) == 16 * kWideBinPieces);

struct RoiBins {
  Array<uint4> records;  // A `RoiBin` for each RoI, row and column.
  // Only for the map's gradient.
  Array<Footprint> of_bins, of_runs, of_bands;
  u32 rois, images;
  u32 shape[2], map[2];  // The bins of an RoI, and the pixels of the map.
  BinRule rule;
  bool takes_max, has_quirks;

  DEVICE u32 of_roi() const { return shape[0] * shape[1]; }
  DEVICE u32 count() const { return rois * of_roi(); }
  DEVICE u32 runs_of_roi() const { return ceil_div(of_roi(), kLanes); }
  DEVICE bool are_windows() const { return rule <= kUnrounded; }
  DEVICE Rectangle whole_map() const { return {{0, 0}, {map[0], map[1]}}; }

  // This lane's bin of a run, or kNone.
  DEVICE u32 in_run(u32 run) const {
    const u32 roi = run / runs_of_roi(), bin = run % runs_of_roi() * kLanes + lane_id();
    return roi < rois && bin < of_roi() ? roi * of_roi() + bin : kNone;
  }

  template <typename Real>
  DEVICE RoiBin<Real>& record(u32 bin) const {
    return reinterpret_cast<RoiBin<Real>&>(records[u64{bin} * (sizeof(RoiBin<Real>) / 16)]);
  }
};

template <typename Real>
struct BinSample {
  AxisSample<Real> x, y;

  DEVICE static BinSample of(const RoiBins& bins, const RoiBin<Real>& bin, u32 column, u32 row) {
    Real position[2];
    bin.find_position(column, row, bins.rule, position);
    return {{position[0], bins.map[0], bins.rule}, {position[1], bins.map[1], bins.rule}};
  }

  DEVICE bool is_inside() const { return x.is_inside && y.is_inside; }
  DEVICE Real share(u32 corner) const { return y.share(corner / 2) * x.share(corner % 2); }
  // Or kNone.
  DEVICE u32 pixel(u32 corner, u32 width) const {
    const u32 pixel = (corner / 2 ? y.high : y.low) * width + (corner % 2 ? x.high : x.low);
    return is_inside() ? pixel : kNone;
  }
};
