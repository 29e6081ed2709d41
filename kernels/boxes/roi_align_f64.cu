// RoIAlign and its gradient where the features or the boxes are f64. Everything is computed in f64,
// in the order of roi_align.cu and roi_align_backward.cu, with no scratch and any strides.

#include "boxes/roi_align_bins.cuh"

FOR_HOST constexpr u32 kSide = 16;
FOR_HOST constexpr u32 kThreads = kSide * kSide;
// The channels that a thread takes in the backward pass.
FOR_HOST constexpr u32 kSlice = 8;

DEVICE void store(const View<4>& view, double value, u32 a, u32 b, u32 c, u32 d) {
  if (view.dtype == kF64) return view.set(value, a, b, c, d);
  view.set_real<kInlineNone>(static_cast<float>(value), a, b, c, d);
}

DEVICE double load(const View<4>& view, u32 a, u32 b, u32 c, u32 d) {
  return view.get_real<double, kInlineUsual>(a, b, c, d);
}

DEVICE double pool_bin(const Pooling& p, u32 image, u32 channel, const Bin<double>& down,
                       const Bin<double>& across) {
  double total = 0;
  for (u32 top = 0; top < down.taps(); top += kGroup) {
    Tap<double> rows[kGroup];
#pragma unroll
    for (u32 i = 0; i < kGroup; ++i) rows[i] = down.tap(top + i, p.map_size(0));
    const auto term = [&](u32 column) {
      const Tap<double> x = across.tap(column, p.map_size(1));
      double sum = 0;
#pragma unroll
      for (const Tap<double>& y : rows) {
        if (x.weight == 0 || y.weight == 0) continue;
        sum = fma(y.weight, load(p.map, image, channel, y.pixel, x.pixel), sum);
      }
      return x.weight * sum;
    };
    for (u32 left = 0; left < across.taps(); left += kGroup) {
      double terms[kGroup];
#pragma unroll 1
      for (u32 j = 0; j < kGroup; ++j) terms[j] = term(left + j);
      total += (terms[0] + terms[1]) + (terms[2] + terms[3]);
    }
  }
  return total;
}

// A thread takes one element of the result.
INB_KERNEL(roi_align_f64, Pooling, kThreads, 1) {
  const i64* shape = p.pooled.shape;
  const u64 elements = shape[0] * shape[1] * shape[2] * shape[3];
  for (u64 i = u64{blockIdx.x} * kThreads + threadIdx.x; i < elements;
       i += u64{gridDim.x} * kThreads) {
    u64 index = i;
    const u32 column = take_digit(index, shape[3]), row = take_digit(index, shape[2]);
    const u32 channel = take_digit(index, shape[1]);
    if (p.is_elsewhere(index)) continue;
    const Roi<double> roi = p.roi<double>(index);
    if ((channel | row | column) == 0) p.report(roi);
    double value = roi.is_lost ? NAN : 0;
    if (roi.is_pooled()) {
      value = pool_bin(p, roi.image, channel, p.bin(roi, 0, row), p.bin(roi, 1, column));
    }
    store(p.pooled, value, index, channel, row, column);
  }
}

// A square of the gradient, with a thread for each pixel.
struct Tile {
  u32 image, first_channel;
  i32 corner[2];  // Top, then left.

  DEVICE Tile(const View<4>& map, u64 index) {
    corner[1] = take_digit(index, ceil_div<u32>(map.shape[3], kSide)) * kSide;
    corner[0] = take_digit(index, ceil_div<u32>(map.shape[2], kSide)) * kSide;
    image = take_digit(index, map.shape[0]);
    first_channel = index * kSlice;
  }

  // False only if no sample has weight here. The margin covers a sample's second pixel, its being
  // clamped to the map, and the rounding of its place.
  DEVICE bool may_meet(const Extent<double>& extent, u32 axis) const {
    const double end = extent.start + extent.length;
    const double margin = 2 + (fabs(extent.start) + fabs(extent.length)) * 0x1p-48;
    return !(max(extent.start, end) + margin < corner[axis] ||
             min(extent.start, end) - margin > corner[axis] + kSide);
  }
};

// The weight of each of a patch's bins at each of a tile's pixels, down and then across.
using Weights = double[2][kPatchSide][kSide];
static_assert(sizeof(Weights) == kThreads * sizeof(double));

DEVICE void add_patch(const Pooling& p, const Tile& tile, const Patch& patch,
                      const Weights& weights, double (&sums)[kSlice]) {
  const u32 y = threadIdx.x / kSide, x = threadIdx.x % kSide;
  for (u32 row = 0; row < patch.rows; ++row) {
    if (weights[0][row][y] == 0) continue;
    double line[kSlice] = {};
    for (u32 column = 0; column < patch.columns; ++column) {
      if (weights[1][column][x] == 0) continue;
#pragma unroll
      for (u32 k = 0; k < kSlice; ++k) {
        if (tile.first_channel + k >= p.map.shape[1]) break;
        const double gradient =
            load(p.pooled, patch.roi, tile.first_channel + k, patch.top + row, patch.left + column);
        line[k] = fma(weights[1][column][x], gradient, line[k]);
      }
    }
#pragma unroll
    for (u32 k = 0; k < kSlice; ++k) sums[k] = fma(weights[0][row][y], line[k], sums[k]);
  }
}

// Includes barriers.
DEVICE void add_roi(const Pooling& p, const Tile& tile, u32 number, double (&sums)[kSlice]) {
  __shared__ Weights weights;
  const Roi<double> roi = p.roi<double>(number);
  const u64 patches = u64{p.patches.along[0]} * p.patches.along[1];
  const u32 axis = threadIdx.x / (kPatchSide * kSide), bin = threadIdx.x / kSide % kPatchSide;
  const i32 pixel = (axis ? tile.corner[1] : tile.corner[0]) + threadIdx.x % kSide;
  for (u64 i = 0; i < patches; ++i) {
    u64 digits = number * patches + i;
    const Patch patch = Patch::take(p, digits);
    __syncthreads();
    weights[axis][bin][threadIdx.x % kSide] =
        patch.bin_of_gradient(p, roi, axis, bin).weight(pixel, p.map_size(axis));
    __syncthreads();
    add_patch(p, tile, patch, weights, sums);
  }
}

// A block takes a tile for a slice of the channels, and adds the RoIs that reach it in order.
INB_KERNEL(roi_align_backward_f64, Pooling, kThreads, 1) {
  __shared__ u32 hits[kThreads / kLanes];
  const View<4>& map = p.map;
  const u32 rois = p.patches.along[0] == 0 || p.patches.along[1] == 0 ? 0 : p.pooled.shape[0];
  const u64 tiles = map.shape[0] * ceil_div<i64>(map.shape[1], kSlice) *
                    ceil_div<i64>(map.shape[2], kSide) * ceil_div<i64>(map.shape[3], kSide);
  for (u64 index = blockIdx.x; index < tiles; index += gridDim.x) {
    const Tile tile(map, index);
    double sums[kSlice] = {};
    for (u32 first = 0; first < rois; first += kThreads) {
      bool reaches = false;
      if (first + threadIdx.x < rois) {
        const Roi<double> roi = p.roi<double>(first + threadIdx.x);
        if (index == 0) p.report(roi);
        reaches = is_on_image(roi.image, tile.image) &&
                  (roi.is_lost || (tile.may_meet(roi.down, 0) && tile.may_meet(roi.across, 1)));
      }
      const u32 lanes = lanes_where(reaches);
      __syncthreads();
      if (lane_id() == 0) hits[warp_id()] = lanes;
      __syncthreads();
#pragma unroll 1
      for (u32 word = 0; word < kThreads / kLanes; ++word) {
        for (u32 bits = hits[word]; bits != 0; bits &= bits - 1) {
          add_roi(p, tile, first + word * kLanes + first_lane(bits), sums);
        }
      }
    }
    const i32 y = tile.corner[0] + threadIdx.x / kSide, x = tile.corner[1] + threadIdx.x % kSide;
    if (y >= p.map_size(0) || x >= p.map_size(1)) continue;
#pragma unroll
    for (u32 k = 0; k < kSlice; ++k) {
      // Adding zero drops the sign of a zero, which depends on where tiles end.
      if (tile.first_channel + k < map.shape[1]) {
        store(map, sums[k] + 0, tile.image, tile.first_channel + k, y, x);
      }
    }
  }
}
