// Gives each RoI its level of a pyramid, and writes the result of those that have none.
// src/ops/boxes/roi_align/pyramid.rs does the same arithmetic.

#include "common/alarm.cuh"
#include "common/warp.cuh"

FOR_HOST constexpr u32 kMostMaps = 8;
FOR_HOST constexpr u32 kChoosingThreads = 128;

struct LevelChoice {
  View<2> boxes;
  View<1> given, levels;
  View<4> out;
  Alarm stray;
  double least_areas[kMostMaps];
  u32 maps;
  bool counts_last_pixel;
};

template <typename Real>
DEVICE i64 level_by_area(const LevelChoice& p, u32 roi) {
  const auto side = [&](u32 axis) {
    const Real length = p.boxes.get_real<Real, kInlineUsual>(roi, 3 + axis) -
                        p.boxes.get_real<Real, kInlineUsual>(roi, 1 + axis);
    return p.counts_last_pixel ? length + 1 : length;
  };
  const double area = side(0) * side(1);
  if (isnan(area)) return p.least_areas[0] == -INFINITY ? 0 : -1;
  i64 level = -1;
#pragma unroll
  for (u32 i = 0; i < kMostMaps; ++i) level += i < p.maps && area >= p.least_areas[i];
  return level;
}

// A warp takes an RoI.
INB_KERNEL(choose_levels, LevelChoice, kChoosingThreads, 1) {
  constexpr u32 kWarps = kChoosingThreads / kLanes;
  for (u32 roi = blockIdx.x * kWarps + warp_id(); roi < p.boxes.shape[0];
       roi += gridDim.x * kWarps) {
    const i64 level = p.given.present()       ? p.given.get_integer(roi)
                      : p.boxes.dtype == kF64 ? level_by_area<double>(p, roi)
                                              : level_by_area<float>(p, roi);
    const bool is_stray = level < -1 || level >= p.maps;
    if (lane_id() == 0) p.levels.set(is_stray ? -1 : static_cast<i32>(level), roi);
    if (is_stray) p.stray.raise();
    if (level != -1 && !is_stray) continue;
    const u64 rows = p.out.shape[2], columns = p.out.shape[3];
    for (u64 i = lane_id(); i < p.out.shape[1] * rows * columns; i += kLanes) {
      p.out.set_real(is_stray ? NAN : 0.f, roi, i / columns / rows, i / columns % rows,
                     i % columns);
    }
  }
}
