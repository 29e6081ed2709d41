// Linear and cubic warps and remaps of floating-point rows with a few packed channels, with the
// bits of warp.cu. A thread walks down one column of elements, not of pixels. So a warp reads fewer
// lines of the cache, which is what bounds a warp, and writes whole ones.

#include "image/warp_mapping.cuh"
#include "image/warp_sampler.cuh"

FOR_HOST constexpr u32 kTileElements = 96, kTileRows = 32;
constexpr u32 kThreads = 2 * kTileElements;
constexpr u32 kOwnRows = kTileRows / 2, kLoadsInFlight = 16;

struct ElementWarpParams {
  // The host has checked that both are aligned, and that the offsets within an image fit 32 bits.
  View<4> image, out;
  Mapping mapping;
  Sampling sampling;
  View<1> warnings;
  Divisor tiles_across, tiles_down, channels;
};

// Writes `rows` elements from a target down. Returns a bit for each that needs the border's logic,
// and so must be written again.
template <typename Pixels, u32 kTaps, typename PointOf>
DEVICE u32 walk_down(const ElementWarpParams& p, const Target& target, u32 rows, PointOf point_of) {
  constexpr u32 kRowsInFlight = kLoadsInFlight / (kTaps * kTaps);
  const Pixels pixels;
  const u32 height = p.image.shape[1], width = p.image.shape[2];
  const u32 pitch = p.image.strides[1], step = p.image.strides[2];
  const u8* const source = opaque_global(p.image.address(target.image, 0, 0, target.first_channel));
  u8* to = opaque_global(p.out.address(target.image, target.y, target.x, target.first_channel));
  const bool has_fill = p.sampling.border == kConstant;
  const u32 fill = has_fill ? p.sampling.fill_bits(Pixels::dtype, target.first_channel) : 0;
  const u32 before = taps_before(kTaps);
  u32 left_out = 0;
#pragma unroll 1
  for (u32 row = 0; row < rows; row += kRowsInFlight) {
    float2 points[kRowsInFlight];
    u32 taps[kRowsInFlight][kTaps][kTaps];
    bool is_within[kRowsInFlight];
#pragma unroll
    for (u32 k = 0; k < kRowsInFlight; ++k) {
      points[k] = point_of(target.y + min(row + k, rows - 1));
      const u32 x = __float2int_rd(points[k].x) - before, y = __float2int_rd(points[k].y) - before;
      // A NaN would pass for 0.
      is_within[k] =
          (x <= width - kTaps) & (y <= height - kTaps) & !isnan(points[k].x + points[k].y);
      const u32 corner = is_within[k] ? y * pitch + x * step : 0;
#pragma unroll
      for (u32 j = 0; j < kTaps; ++j) {
        const u8* const first = source + (corner + j * pitch);
#pragma unroll
        for (u32 i = 0; i < kTaps; ++i) taps[k][j][i] = pixels.load_read_only(first + i * step);
      }
    }
#pragma unroll
    for (u32 k = 0; k < kRowsInFlight; ++k, to += p.out.strides[1]) {
      const float x = points[k].x, y = points[k].y;
      const auto value = [&](u32 j, u32 i) { return pixels.widen(taps[k][j][i]); };
      u32 bits = blended<kTaps>(pixels, p.sampling, y - floorf(y), x - floorf(x), value);
      if (!is_within[k]) {
        const bool is_outside =
            fminf(x, y) < -0.5f * kTaps || x > width + before || y > height + before;
        left_out |= u32{!(has_fill && is_outside && isfinite(x + y))} << (row + k);
        bits = fill;
      }
      if (row + k < rows) pixels.store(to, bits);
    }
  }
  return left_out % (1 << rows);
}

template <typename Pixels, u32 kTaps>
DEVICE void warp_elements(const ElementWarpParams& p) {
  __shared__ Matrix matrix;
  u32 image = blockIdx.x;
  u32 x = p.tiles_across.take_from(image) * kTileElements + threadIdx.x % kTileElements;
  const u32 top =
      p.tiles_down.take_from(image) * kTileRows + threadIdx.x / kTileElements * kOwnRows;
  const u32 channel = p.channels.take_from(x), height = p.out.shape[1];
  if (warp_id() == 0) p.mapping.find_matrix(image, matrix);
  __syncthreads();
  if (x >= p.out.shape[2] || top >= height) return;

  Target target{image, top, x, channel, channel + 1, 1};
  const u32 rows = min(height - top, kOwnRows);
  const auto any_point = [&](u32 y) { return p.mapping.point(matrix, image, x, y); };
  const auto affine_point = [column = Column(matrix, x)](u32 y) { return column.affine_point(y); };
  u32 left_out = p.mapping.kind == kAffine ? walk_down<Pixels, kTaps>(p, target, rows, affine_point)
                                           : walk_down<Pixels, kTaps>(p, target, rows, any_point);
#pragma unroll 1
  for (; left_out != 0; left_out &= left_out - 1) {
    target.y = top + first_lane(left_out);
    const float2 point = any_point(target.y);
    warn_unless_finite(p.warnings, point);
    const Taps<kTaps> down(p.sampling, point.y), across(p.sampling, point.x);
    Sampler<kTaps, Pixels>{p.image, p.out, p.sampling, {}, target, down, across}.write_anywhere();
  }
}

INB_KERNEL(warp_linear_f32, ElementWarpParams, kThreads, 5) {
  warp_elements<AlignedPixels<u32, kF32>, kLinear>(p);
}
INB_KERNEL(warp_linear_f16, ElementWarpParams, kThreads, 5) {
  warp_elements<AlignedPixels<u16, kF16>, kLinear>(p);
}
INB_KERNEL(warp_cubic_f32, ElementWarpParams, kThreads, 5) {
  warp_elements<AlignedPixels<u32, kF32>, kCubic>(p);
}
INB_KERNEL(warp_cubic_f16, ElementWarpParams, kThreads, 5) {
  warp_elements<AlignedPixels<u16, kF16>, kCubic>(p);
}
