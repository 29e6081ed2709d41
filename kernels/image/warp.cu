// Warps and remaps of any dtype and strides, and the maps of a warp. A thread takes a pixel at a
// time, and gathers its taps from global memory. warp_tiled.cu is quicker for most u8 images.

#include "image/warp_mapping.cuh"
#include "image/warp_sampler.cuh"

constexpr u32 kThreads = 256;
FOR_HOST constexpr u32 kTileSide = 32;

struct Tiles {
  u64 count;
  u32 across, down;

  // Calls `visit(image, x, y, lane, point)` for each pixel, from 2^lane_bits threads.
  template <typename Visit>
  DEVICE void for_each_pixel(const Mapping& mapping, u32 height, u32 width, u32 lane_bits,
                             Visit visit) const {
    __shared__ Matrix matrix;
    for (u64 index = blockIdx.x; index < count; index += gridDim.x) {
      const u64 strip = index / across;
      const u32 image = strip / down;
      const u32 left = (index - strip * across) * kTileSide;
      const u32 top = (strip - u64{image} * down) * kTileSide;
      __syncthreads();
      if (warp_id() == 0) mapping.find_matrix(image, matrix);
      __syncthreads();
      const u32 items = min(kTileSide, height - top) * kTileSide << lane_bits;
#pragma unroll 1
      for (u32 item = threadIdx.x; item < items; item += kThreads) {
        const u32 pixel = item >> lane_bits, lane = item - (pixel << lane_bits);
        const u32 x = left + pixel % kTileSide, y = top + pixel / kTileSide;
        if (x < width) visit(image, x, y, lane, mapping.point(matrix, image, x, y));
      }
    }
  }
};

struct WarpParams {
  View<4> image, out;
  Mapping mapping;
  Sampling sampling;
  View<1> warnings;
  Tiles tiles;
  u32 lane_bits;  // 2^lane_bits threads share a pixel's channels.
  u32 is_aligned;
};

// One kernel, so that the code which finds a pixel's point is there once.
INB_KERNEL(warp_general, WarpParams, kThreads, 3) {
  const auto visit = [&](u32 image, u32 x, u32 y, u32 lane, float2 point) {
    warn_unless_finite(p.warnings, point);
    const Target target{image, y, x, lane, static_cast<u32>(p.out.shape[3]), 1u << p.lane_bits};
    const auto as = [&](auto pixels) { sample(p.image, p.out, p.sampling, pixels, target, point); };
    const Dtype dtype = p.image.dtype;
    if (dtype == kU8) return as(AlignedPixels<u8, kU8>{});
    if (p.is_aligned && dtype == kF32) return as(AlignedPixels<u32, kF32>{});
    if (p.is_aligned && dtype == kF16) return as(AlignedPixels<u16, kF16>{});
    as(AnyPixels{dtype, p.image.item_size});
  };
  p.tiles.for_each_pixel(p.mapping, p.out.shape[1], p.out.shape[2], p.lane_bits, visit);
}

struct WarpMapsParams {
  Mapping mapping;
  View<3> map_x, map_y;
  View<1> warnings;
  Tiles tiles;
};

INB_KERNEL(warp_maps, WarpMapsParams, kThreads, 4) {
  const auto visit = [&](u32 image, u32 x, u32 y, u32, float2 point) {
    warn_unless_finite(p.warnings, point);
    p.map_x.set(point.x, image, y, x);
    p.map_y.set(point.y, image, y, x);
  };
  p.tiles.for_each_pixel(p.mapping, p.map_x.shape[1], p.map_x.shape[2], 0, visit);
}
