// The maps that lie, row by row, along the pixel axis of one tensor. Their table comes from the
// caller, so each block checks it.
#pragma once

#include "common/alarm.cuh"
#include "common/warp.cuh"

FOR_HOST constexpr u32 kMostLevels = kLanes;
// Beyond this, f32 positions would skip pixels.
FOR_HOST constexpr u32 kLongestSide = 1 << 24;
// Pixels are visited down the columns of bands this high, so that a run of them is a patch.
constexpr u32 kBandRows = 8;

struct LevelTable {
  View<2> shapes;  // If it is absent, all pixels are one level of `width`.
  View<1> starts;
  u32 pixels, width;
  Alarm stray;
};

struct alignas(16) Level {
  u32 start, height, width;

  DEVICE u32 pixels() const { return height * width; }
};

// A pixel, and where it lies. One outside every level has a width of 0.
struct Place {
  u32 pixel, x, y, width;
};

class Levels {
 public:
  // By a whole block, once. Ends with a barrier.
  DEVICE explicit Levels(const LevelTable& table)
      : count_(table.shapes.present() ? table.shapes.shape[0] : 1) {
    if (warp_id() == 0) load(table);
    __syncthreads();
  }

  // If not, every level is empty.
  DEVICE bool are_sound() const { return shared().are_sound; }
  DEVICE Level operator[](u32 level) const { return shared().levels[level]; }

  // Takes each pixel once as `turn` goes through them, in an order that keeps neighbours together.
  DEVICE Place place_in_turn(u32 turn) const {
#pragma unroll 1
    for (u32 i = 0; i < count_; ++i) {
      const Level level = (*this)[i];
      const u32 in_level = turn - level.start;
      if (in_level >= level.pixels()) continue;
      const u32 top = in_level / (kBandRows * level.width) * kBandRows;
      const u32 in_band = in_level - top * level.width, rows = min(level.height - top, kBandRows);
      const u32 x = in_band / rows, y = top + in_band % rows;
      return {level.start + y * level.width + x, x, y, level.width};
    }
    return {turn, 0, 0, 0};
  }

 private:
  struct Shared {
    Level levels[kMostLevels];
    bool are_sound;
  };

  DEVICE static Shared& shared() {
    __shared__ Shared shared;
    return shared;
  }

  DEVICE void load(const LevelTable& table) const {
    u64 start = 0, height = 0, width = 0;
    if (!table.shapes.present()) {
      if (lane_id() == 0) height = table.pixels / max(table.width, 1u), width = table.width;
    } else if (lane_id() < count_) {
      start = table.starts.get_integer(lane_id());
      height = table.shapes.get_integer(lane_id(), 0);
      width = table.shapes.get_integer(lane_id(), 1);
    }
    bool is_stray = height > kLongestSide || width > kLongestSide || start > table.pixels ||
                    start + height * width > table.pixels;
    const u32 begin = start, end = start + height * width;
#pragma unroll 1
    for (u32 other = 0; other < count_; ++other) {
      const u32 later_begin = max(begin, from_lane(begin, other)),
                earlier_end = min(end, from_lane(end, other));
      is_stray |= other != lane_id() && later_begin < earlier_end;
    }
    const bool are_sound = lanes_where(is_stray) == 0;
    shared().levels[lane_id()] =
        are_sound ? Level{begin, static_cast<u32>(height), static_cast<u32>(width)} : Level{};
    if (lane_id() != 0) return;
    shared().are_sound = are_sound;
    if (!are_sound && blockIdx.x == 0) table.stray.raise();
  }

  const u32 count_;
};
