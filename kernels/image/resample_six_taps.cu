// The filter of resample_narrow.cuh, for up to six taps.

#include "image/resample_narrow.cuh"

// With the newer PTX, a later GPU keeps the asynchronous copies.
INB_TARGETS(sm_60, sm_70, sm_80, sm_87, sm_90, sm_100, sm_120, compute_60, compute_80);

FOR_HOST constexpr u32 kTableBytes = 12304, kMostBand = 128;
static_assert(kTableBytes == sizeof(Tile<6>) && kMostBand == Tile<6>::kRows);
// The best pool, and the blocks that then fit one multiprocessor of an H100.
FOR_HOST constexpr u32 kPoolBytes = 55 << 10, kResidentBlocks = 4;

INB_KERNEL(resample_six_taps, ResampleParams, kTunedThreads, kResidentBlocks) {
  resample_narrow<6>(p);
}
