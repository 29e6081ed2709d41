// The filter of resample_narrow.cuh, for up to eight taps.

#include "image/resample_narrow.cuh"

// With the newer PTX, a later GPU keeps the asynchronous copies.
INB_TARGETS(sm_60, sm_70, sm_80, sm_87, sm_90, sm_100, sm_120, compute_60, compute_80);

FOR_HOST constexpr u32 kTableBytes = 21520, kMostBand = 256;
static_assert(kTableBytes == sizeof(Tile<8>) && kMostBand == Tile<8>::kRows);
// The best pool, and the blocks that then fit one multiprocessor of an H100.
FOR_HOST constexpr u32 kPoolBytes = 72 << 10, kResidentBlocks = 3;

INB_KERNEL(resample_eight_taps, ResampleParams, kTunedThreads, kResidentBlocks) {
  resample_narrow<8>(p);
}
