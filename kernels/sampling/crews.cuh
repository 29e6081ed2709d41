// A *crew* is eight lanes that share the channels of one pixel or row, four to a lane. A kernel is
// compiled for each way of moving those four: as one aligned vector of a known type, or one by one.
#pragma once

#include "common/view.cuh"
#include "common/warp.cuh"

FOR_HOST constexpr u32 kCrewLanes = 8;
FOR_HOST constexpr u32 kLaneChannels = 4;
FOR_HOST constexpr u32 kCrewChannels = kCrewLanes * kLaneChannels;
// Neighbouring crews read neighbouring pixels, so a large block finds more of them in its cache.
FOR_HOST constexpr u32 kBlockCrews = 64;
constexpr u32 kCrewThreads = kBlockCrews * kCrewLanes;

DEVICE u32 crew_id() { return thread_id() / kCrewLanes; }
DEVICE u32 member_id() { return thread_id() % kCrewLanes; }

template <typename T>
DEVICE T from_member(T value, u32 member) {
  return from_lane(value, lane_id() - member_id() + member);
}

// One lane's channels in the rows of an [image, row, group, channel] tensor. `Stored` is the type
// of an aligned vector's elements, or void for any dtype and layout.
template <typename Sum, typename Stored>
class LaneRows {
 public:
  using Real = Sum;
  using Reals = Real[kLaneChannels];

 private:
  static constexpr bool kIsLoose = std::is_void_v<Stored>;
  using Packed = Format<std::conditional_t<kIsLoose, Real, Stored>>;

 public:
  // Loading is separate from widening, so that several loads can be in flight.
  using Loaded = BitsVector<Packed, kLaneChannels>;

  // A chunk has the channels of `lanes` lanes. The tensor may have no rows, and the lane no
  // channels.
  DEVICE LaneRows(const View<4>& view, u32 image, u32 group, u32 chunk, u32 lanes = kCrewLanes)
      : view_(view) {
    const u32 first = (chunk * lanes + thread_id() % lanes) * kLaneChannels;
    channels_ = min(static_cast<u32>(view.shape[3]) - min(first, static_cast<u32>(view.shape[3])),
                    kLaneChannels);
    rows_ = pinned(channels_ == 0 ? 0 : static_cast<u32>(view.shape[1]));
    pitch_ = pinned(static_cast<Pitch>(view.strides[1]));
    start_ = pinned(
        reinterpret_cast<uintptr_t>(view.data) + image * static_cast<u64>(view.strides[0]) +
        group * static_cast<u64>(view.strides[2]) + first * static_cast<u64>(view.strides[3]));
  }

  // A row that does not exist, such as kNone, is zeros.
  DEVICE Loaded load(u32 row) const {
    Loaded loaded = {};
    if (row >= rows_) return loaded;
    if constexpr (kIsLoose) {
#pragma unroll
      for (u32 i = 0; i < kLaneChannels; ++i) {
        if (i < channels_)
          loaded.values[i] = Packed::narrow(out_of_line<load_real<Real>>(at(row, i), view_.dtype));
      }
      return loaded;
    } else {
      using Words = std::conditional_t<sizeof(Loaded) == sizeof(uint4), uint4, uint2>;
      return bit_cast<Loaded>(__ldg(reinterpret_cast<const Words*>(at(row, 0))));
    }
  }

  DEVICE static Real channel(const Loaded& loaded, u32 i) {
    return Packed::widen(loaded.values[i]);
  }

  DEVICE static void add(Reals& sums, Real weight, const Loaded& loaded) {
#pragma unroll
    for (u32 i = 0; i < kLaneChannels; ++i) sums[i] = fma(weight, channel(loaded, i), sums[i]);
  }

  DEVICE void store(u32 row, const Reals& reals) const {
    if (row >= rows_) return;
    if constexpr (kIsLoose) {
#pragma unroll
      for (u32 i = 0; i < kLaneChannels; ++i) {
        if (i < channels_) out_of_line<store_real<Real>>(at(row, i), view_.dtype, reals[i]);
      }
    } else {
      store_vector(Packed{}, at(row, 0), narrow_vector(Packed{}, reals));
    }
  }

 private:
  // The host has checked that the stride of aligned rows fits.
  using Pitch = std::conditional_t<kIsLoose, u64, u32>;

  DEVICE u8* at(u32 row, u32 i) const {
    return reinterpret_cast<u8*>(start_ + u64{row} * pitch_ +
                                 i * static_cast<u64>(view_.strides[3]));
  }

  const View<4>& view_;
  uintptr_t start_;
  Pitch pitch_;
  u32 rows_, channels_;
};

// A crew's task in a launch of independent blocks.
struct CrewTask {
  u32 image, group, chunk;
  u32 row;  // It may be past the last one.
};

// By a whole block. Calls visit(task) for each row of a tensor's shape and each of `chunks`.
template <typename Visit>
DEVICE void for_each_row(const View<4>& view, u32 chunks, Visit visit) {
  const u32 blocks = ceil_div(static_cast<u32>(view.shape[1]), kBlockCrews), groups = view.shape[2];
  // The host has checked that the tasks are fewer than 2^31.
  const u32 tasks = static_cast<u32>(view.shape[0]) * groups * chunks * blocks;
#pragma unroll 1
  for (u32 task = blockIdx.x; task < tasks; task += gridDim.x) {
    const u32 outer = task / blocks, plane = outer / chunks;
    visit(CrewTask{plane / groups, plane % groups, outer % chunks,
                   task % blocks * kBlockCrews + crew_id()});
  }
}

DEVICE u32 chunks_of(const View<4>& view) {
  return ceil_div(static_cast<u32>(view.shape[3]), kCrewChannels);
}
