// A *crew* is eight lanes, or for wide rows a warp, that share the channels of one pixel or row,
// four to a lane. A kernel is compiled for each way of moving those four: as one aligned vector of
// a known type, or one by one.
#pragma once

#include "common/divisor.cuh"
#include "common/view.cuh"
#include "common/warp.cuh"

FOR_HOST constexpr u32 kCrewLanes = 8;
FOR_HOST constexpr u32 kLaneChannels = 4;
FOR_HOST constexpr u32 kCrewChannels = kCrewLanes * kLaneChannels;
// Neighbouring crews read neighbouring pixels, so a large block finds more of them in its cache.
FOR_HOST constexpr u32 kBlockCrews = 64;
FOR_HOST constexpr u32 kCrewThreads = kBlockCrews * kCrewLanes;

DEVICE u32 crew_id() { return thread_id() / kCrewLanes; }
DEVICE u32 member_id() { return thread_id() % kCrewLanes; }

template <u32 kMembers = kCrewLanes, typename T>
DEVICE T from_member(T value, u32 member) {
  return __shfl_sync(kAllLanes, value, member, kMembers);
}

// What one lane of this crew tells the others. Each type has a board of its own, on which a warp's
// crews read side by side.
template <typename T, u32 kCount, u32 kThreads = kCrewThreads>
DEVICE Vector<T, kCount>& on_board(u32 member) {
  __shared__ Vector<T, kCount> board[kThreads / kLanes][kCrewLanes][kLanes / kCrewLanes];
  return board[warp_id()][member][lane_id() / kCrewLanes];
}

// One lane's channels in the rows of an [image, row, group, channel] tensor. `Stored` is the type
// of an aligned vector's elements, or void for any dtype and layout.
template <typename Sum, typename Stored>
class LaneRows {
 public:
  using Real = Sum;
  using Reals = Real[kLaneChannels];
  static constexpr bool kIsLoose = std::is_void_v<Stored>;

 private:
  using Packed = Format<std::conditional_t<kIsLoose, Real, Stored>>;

 public:
  // Loading is separate from widening, so that several loads can be in flight. Halves stay in
  // words, since the compiler would pick each one out of a load that may not happen.
  using Loaded = Vector<BitsOfSize<sizeof(Real)>, kLaneChannels * Packed::item_size / sizeof(Real)>;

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
    if constexpr (kIsLoose) {
#pragma unroll
      for (u32 i = 0; i < kLaneChannels; ++i) {
        if (i < channels_ && row < rows_)
          loaded.values[i] = Packed::narrow(out_of_line<load_real<Real>>(at(row, i), view_.dtype));
      }
    } else {
      using Words = std::conditional_t<sizeof(Loaded) == sizeof(uint4), uint4, uint2>;
      // Inside the condition, the address would take five instructions instead of one.
      const uintptr_t address = pinned(start_ + u64{row} * pinned(pitch_));
      if (row < rows_) loaded = bit_cast<Loaded>(__ldg(reinterpret_cast<const Words*>(address)));
    }
    return loaded;
  }

  DEVICE bool has_channels() const { return channels_ != 0; }

  // Saves instructions, for a row that exists in a lane that has channels.
  DEVICE Loaded load_existing(u32 row) const {
    __builtin_assume(row < rows_);
    return load(row);
  }

  DEVICE static Real channel(const Loaded& loaded, u32 i) {
    if constexpr (Packed::item_size != 2) {
      return Packed::widen(loaded.values[i]);
    } else if constexpr (std::is_same_v<Stored, bf16>) {
      return __uint_as_float(i % 2 == 0 ? loaded.values[i / 2] << 16
                                        : loaded.values[i / 2] & 0xFFFF0000);
    } else {
      return Packed::widen(bit_cast<Vector<u16, 2>>(pinned(loaded.values[i / 2])).values[i % 2]);
    }
  }

  DEVICE static void add(Reals& sums, Real weight, const Loaded& loaded) {
#pragma unroll
    for (u32 i = 0; i < kLaneChannels; ++i) sums[i] = fma(weight, channel(loaded, i), sums[i]);
  }

  // One element of any tensor that has the rows' dtype.
  DEVICE static void store_one(u8* address, Dtype dtype, Real real) {
    kIsLoose ? out_of_line<store_real<Real>>(address, dtype, real)
             : store_element(address, Packed::narrow(real));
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

// Each row of a tensor's shape, with each of some chunks. A block's crews take neighbouring rows.
struct CrewTasks {
  Divisor blocks, chunks, groups;
  u32 count;

  // By a whole block, whose crews have `kMembers` lanes.
  template <u32 kMembers = kCrewLanes, typename Visit>
  DEVICE void for_each(Visit visit) const {
#pragma unroll 1
    for (u32 task = blockIdx.x; task < count; task += gridDim.x) {
      u32 rest = task;
      const u32 block = blocks.take_from(rest), chunk = chunks.take_from(rest);
      const u32 group = groups.take_from(rest);
      visit(
          CrewTask{rest, group, chunk, block * (kCrewThreads / kMembers) + thread_id() / kMembers});
    }
  }
};

DEVICE u32 chunks_of(const View<4>& view) {
  return ceil_div(static_cast<u32>(view.shape[3]), kCrewChannels);
}
