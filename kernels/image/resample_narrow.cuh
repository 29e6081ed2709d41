// Filters of up to eight taps, on packed rows. A block stages all that its tile reads at
// once, so that the memory sees many requests and the loops hold only arithmetic. Each warp then
// walks down a quarter of the rows. It sums each source row across once, into registers that hold
// the last few.
#pragma once

#include "image/narrow_bytes.cuh"
#include "image/narrow_elements.cuh"

// The pixels that a lane takes of packed bytes, by their channels.
FOR_HOST constexpr u32 kPixelsOfOne = 8, kPixelsOfTwoOrThree = 4, kPixelsOfFour = 2;

template <u32 kTaps>
DEVICE void resample_tile(const ResampleParams& p, const Job& job, Tile<kTaps>& tile) {
  prefetch_tile(p, job);
  weigh_tile(p, job, tile);
  __syncthreads();
  const Staging<kTaps> staging(p, job, tile);

  const View<5>& image = p.sources[job.which].image;
  const u32 byte_channels =
      image.dtype == kU8 && p.tilings[job.which].stores_rows ? image.shape[4] : 0;
  // To keep the code small, only the commonest pixels take turns. With a turn for each of over
  // four taps, the loop would wait for the instruction cache.
  constexpr u32 kTurns = kTaps <= 4 ? kTaps : 2;
  if (byte_channels == 3)
    return resample_bytes<3, kPixelsOfTwoOrThree, kTurns>(p, job, tile, staging);
  if (byte_channels == 1) return resample_bytes<1, kPixelsOfOne, 1>(p, job, tile, staging);
  if (byte_channels == 2) return resample_bytes<2, kPixelsOfTwoOrThree, 1>(p, job, tile, staging);
  if (byte_channels == 4) return resample_bytes<4, kPixelsOfFour, 1>(p, job, tile, staging);
  resample_elements(p, job, tile, staging);
}

template <u32 kTaps>
DEVICE void resample_narrow(const ResampleParams& p) {
  Tile<kTaps>& tile = *dynamic_shared<Tile<kTaps>>();
  if (blockIdx.x < p.jobs) resample_tile(p, Job(p, blockIdx.x), tile);
  pad<kAligned>(p);
}
