// Filters of two taps where staging the source does not pay. A lane takes one element of a few
// rows, with no shared memory and no barrier, and the parameter is small, which makes a launch
// cheaper.

#include "image/pixel_access.cuh"
#include "image/resample.cuh"

FOR_HOST constexpr u32 kWarps = 4;
FOR_HOST constexpr u32 kRows = 8;

// A warp's job is kRows rows of a lap of 32 elements.
struct DirectParams {
  View<4> out;
  Source source;
  Divisor laps, bands, planes, channels;
  u32 jobs, rounds_between;
};

INB_KERNEL(resample_direct, DirectParams, kWarps* kLanes, 8) {
  const View<5>& image = p.source.image;
  u32 index = blockIdx.x * kWarps + own_warp();
  if (index >= p.jobs) return;
  const u32 element = p.laps.take_from(index) * kLanes + lane_id();
  const u32 top = p.bands.take_from(index) * kRows, plane = p.planes.take_from(index);
  const u32 rows = min(kRows, p.source.down().to - top);
  const u32 elements = p.source.across().to * p.channels.value;
  u32 column = min(element, elements - 1);
  const u32 channel = p.channels.take_from(column);

  // Lane i weighs row i for the warp.
  float down[2], across[2];
  const Window row_window = p.source.down().weigh_few(top + min(lane_id(), rows - 1), 1.f, down);
  const Window window = p.source.across().weigh_few(column, 1.f, across);
  const u8* const left = image.address(index, plane, 0, window.first, channel);
  const i64 to_right = window.count > 1 ? image.strides[3] : 0;
  u8* out = p.out.address(index, top, column, plane + channel);

  with_pixels(image, [&](auto pixels) {
    constexpr u32 kAtOnce = decltype(pixels)::kIsQuick ? kRows : 1;
#pragma unroll 1
    for (u32 first = 0; first < rows; first += kAtOnce) {
      u32 bits[kAtOnce][2][2];
#pragma unroll
      for (u32 k = 0; k < kAtOnce; ++k) {
#pragma unroll
        for (u32 i = 0; i < 2; ++i) {
          const u32 row = from_lane(i ? row_window.end() - 1 : row_window.first, first + k);
          const u8* const pixel = left + row * image.strides[2];
          bits[k][i][0] = pixels.load(pixel), bits[k][i][1] = pixels.load(pixel + to_right);
        }
      }
#pragma unroll
      for (u32 k = 0; k < kAtOnce; ++k, out += p.out.strides[1]) {
        float sum = sum_start(pixels.dtype);
#pragma unroll
        for (u32 i = 0; i < 2; ++i) {
          float line = add_weighted(-0.f, across[0], pixels.widen(bits[k][i][0]));
          line = add_weighted(line, across[1], pixels.widen(bits[k][i][1]));
          if (is_integer(pixels.dtype) && p.rounds_between) {
            line = rounded_between(pixels.dtype, line);
          }
          sum = add_weighted(sum, from_lane(down[i], first + k), line);
        }
        if (first + k < rows && element < elements) {
          store_bits(pixels.item_size, out, pixels.narrow(sum));
        }
      }
    }
  });
}
