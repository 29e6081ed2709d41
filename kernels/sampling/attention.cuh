// Multi-scale deformable attention: what its two directions share.
//
// A crew takes one query of one head. Its lanes each work out one sample, and then all read the
// corners of each of those eight in turn. A block's crews have the same head and neighbouring
// queries, so most corners come from its L1 cache.
#pragma once

#include "sampling/bilinear.cuh"
#include "sampling/crews.cuh"

struct Attention {
  View<4> values;
  View<6> locations;
  View<5> weights;
  LevelTable levels;
  bool has_open_border;

  DEVICE u32 queries() const { return weights.shape[1]; }
  DEVICE u32 points() const { return weights.shape[4]; }
  DEVICE u32 samples() const { return weights.shape[3] * points(); }

  // An encoder has a query for each pixel. Those are best taken as pixels are.
  DEVICE u32 query_in_turn(const Levels& own, u32 turn) const {
    return queries() == levels.pixels ? own.place_in_turn(turn).pixel : turn;
  }
};

// One sample of a query. A query or a sample past the last one has no corner, and no weight.
template <typename Real>
struct Sample {
  bool exists;
  u32 level_number, point;
  Level level;
  Real weight;
  Bilinear<Real> at;

  DEVICE static Sample read(const Attention& p, const Levels& levels, const CrewTask& task,
                            u32 query, u32 index) {
    const bool exists = query < p.queries() && index < p.samples();
    const u32 number = exists ? index / p.points() : 0, point = index - number * p.points();
    const Level level = exists ? levels[number] : Level{};
    Real x = 0, y = 0, weight = 0;
    if (exists) {
      x = p.locations.get_real<Real>(task.image, query, task.group, number, point, 0);
      y = p.locations.get_real<Real>(task.image, query, task.group, number, point, 1);
      weight = p.weights.get_real<Real>(task.image, query, task.group, number, point);
    }
    const auto position = [](Real location, u32 length) {
      return fma(location, static_cast<Real>(length), Real{-0.5});
    };
    Bilinear<Real> at(position(x, level.width), position(y, level.height), level,
                      p.has_open_border);
    if (p.has_open_border && !at.is_inside) weight = 0;
    if (!p.has_open_border && !(isfinite(x) && isfinite(y))) at.across = at.down = NAN;
    return {exists, number, point, level, weight, at};
  }
};

// What a crew's lanes tell each other about their samples. A warp's crews read side by side.
template <typename T>
struct CrewBoard {
  Vector<T, kCorners> corners[kCrewThreads / kLanes][kCrewLanes][kLanes / kCrewLanes];

  DEVICE Vector<T, kCorners>& operator[](u32 member) {
    return corners[warp_id()][member][lane_id() / kCrewLanes];
  }
};

// The pixel at each corner, or kNone.
DEVICE CrewBoard<u32>& corner_pixels() {
  __shared__ CrewBoard<u32> board;
  return board;
}

// By a whole warp, which must then wait for all its lanes.
template <typename Real>
DEVICE void post_corners(const Sample<Real>& sample) {
  Vector<u32, kCorners> pixels;
#pragma unroll
  for (u32 corner = 0; corner < kCorners; ++corner)
    pixels.values[corner] = sample.at.pixel(corner, sample.level);
  corner_pixels()[member_id()] = pixels;
}
