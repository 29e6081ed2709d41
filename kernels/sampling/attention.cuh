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
  CrewTasks tasks;
  Divisor points;
  bool has_open_border;

  DEVICE u32 queries() const { return weights.shape[1]; }
  DEVICE u32 samples() const { return u32(weights.shape[3]) * u32(weights.shape[4]); }

  // An encoder has a query for each pixel. Those are best taken as pixels are.
  DEVICE u32 query_in_turn(const Levels& own, u32 turn) const {
    return queries() == levels.pixels ? own.place_in_turn(turn).pixel : turn;
  }
};

// One query's and head's part of a tensor whose next axes are level and point, and which has a
// dtype of its own. Unless the kernel is loose, the host has checked that it is aligned.
template <typename Rows, int kRank>
class OfSamples {
 public:
  using Real = typename Rows::Real;
  using Bits = std::conditional_t<Rows::kIsLoose, Real, u32>;

  DEVICE OfSamples(const View<kRank>& view, const CrewTask& task, u32 query)
      : view_(view),
        start_(pinned(reinterpret_cast<uintptr_t>(view.data) + task.image * stride(0) +
                      query * stride(1) + task.group * stride(2))) {}

  DEVICE Bits load(u32 level, u32 point, u32 axis = 0) const {
    const u8* const from = at(level, point, axis);
    if constexpr (Rows::kIsLoose) {
      return out_of_line<load_real<Real>>(from, view_.dtype);
    } else {
      return view_.dtype == kF32 ? Format<float>::load_read_only(from)
                                 : HalfFormat::load_read_only(from);
    }
  }

  DEVICE Real widen(Bits bits) const {
    if constexpr (Rows::kIsLoose) {
      return bits;
    } else {
      return SmallFormat{view_.dtype}.widen(bits);
    }
  }

  DEVICE void store(Real real, u32 level, u32 point, u32 axis = 0) const {
    u8* const to = at(level, point, axis);
    if constexpr (Rows::kIsLoose) {
      out_of_line<store_real<Real>>(to, view_.dtype, real);
    } else {
      with_format(view_.dtype, [&](auto format) { format.store(to, format.narrow(real)); });
    }
  }

 private:
  DEVICE u64 stride(u32 axis) const { return view_.strides[axis]; }
  DEVICE u8* at(u32 level, u32 point, u32 axis) const {
    return reinterpret_cast<u8*>(start_ + level * stride(3) + point * stride(4) +
                                 axis * stride(kRank - 1));
  }

  const View<kRank>& view_;
  const uintptr_t start_;
};

// One sample of a query. A query or a sample past the last one has no corner, and no weight.
template <typename Real>
struct Sample {
  bool exists;
  u32 index, level_number, point;
  Level level;
  Real weight;
  Bilinear<Real> at;
};

// By a whole warp. Calls use(sample) with one of the query's samples in each lane of a crew.
template <typename Rows, typename Use>
DEVICE void for_each_sample(const Attention& p, const Levels& levels, const CrewTask& task,
                            u32 query, Use use) {
  using Real = typename Rows::Real;
  const u32 samples = p.samples(), own_query = min(query, p.queries() - 1);
  const OfSamples<Rows, 6> locations(p.locations, task, own_query);
  const OfSamples<Rows, 5> weights(p.weights, task, own_query);
  typename OfSamples<Rows, 6>::Bits x_bits, y_bits, weight_bits;
  const auto fetch = [&](u32 index) {
    if (index - member_id() >= samples) return;
    u32 number = min(index, samples - 1);
    const u32 point = p.points.take_from(number);
    x_bits = locations.load(number, point, 0), y_bits = locations.load(number, point, 1);
    weight_bits = weights.load(number, point);
  };
  fetch(member_id());
#pragma unroll 1
  for (u32 index = member_id(); index - member_id() < samples; index += kCrewLanes) {
    u32 number = min(index, samples - 1);
    const u32 point = p.points.take_from(number);
    const bool exists = query == own_query && index < samples;
    Level level = levels[number];
    if (!exists) level.height = 0;
    const Real x = locations.widen(x_bits), y = locations.widen(y_bits);
    const auto position = [](Real location, u32 length) {
      return fma(location, static_cast<Real>(length), Real{-0.5});
    };
    Bilinear<Real> at(position(x, level.width), position(y, level.height), level,
                      p.has_open_border);
    const bool counts = p.has_open_border ? at.is_inside : exists;
    if (counts && !(isfinite(x) && isfinite(y))) at.across = at.down = NAN;
    const Real weight = counts ? weights.widen(weight_bits) : 0;
    fetch(index + kCrewLanes);
    use(Sample<Real>{exists, index, number, point, level, weight, at});
  }
}

// The pixel at each corner, or kNone.
DEVICE Vector<u32, kCorners>& corner_pixels(u32 member) { return on_board<u32, kCorners>(member); }

// By a whole warp, which must then wait for all its lanes.
template <typename Real>
DEVICE void post_corners(const Sample<Real>& sample) {
  Vector<u32, kCorners> pixels;
#pragma unroll
  for (u32 corner = 0; corner < kCorners; ++corner)
    pixels.values[corner] = sample.at.pixel(corner, sample.level);
  corner_pixels(member_id()) = pixels;
}
