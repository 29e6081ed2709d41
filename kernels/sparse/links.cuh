// Reading a table of links, and the order of its rows. Both come from the caller, so both are
// checked where they are used.
#pragma once

#include "common/alarm.cuh"
#include "common/warp.cuh"

struct Links {
  View<2> table;
  u32 input_rows;
  Alarm stray;

  DEVICE u32 rows() const { return table.shape[0]; }
  DEVICE u32 taps() const { return table.shape[1]; }
  DEVICE u32 unchecked(u32 row, u32 tap) const { return table.get<u32>(row, tap); }

  // Gives an input row, or kNone. A link that is out of range is none, and sets `is_broken`.
  DEVICE u32 checked(u32 link, bool& is_broken) const {
    if (link < input_rows || link == kNone) return link;
    is_broken = true;
    stray.raise();
    return kNone;
  }

  // By a whole warp. Calls visit(tap, input row) for each link of a row in turn, and returns
  // whether all are in range.
  template <typename Visit>
  DEVICE bool for_each(u32 row, Visit visit) const {
    bool is_broken = false;
    for (u32 first_tap = 0; first_tap < taps(); first_tap += kLanes) {
      const u32 tap = first_tap + lane_id();
      const u32 link = tap < taps() ? checked(unchecked(row, tap), is_broken) : kNone;
      for (u32 lanes = lanes_where(link != kNone); lanes != 0; lanes &= lanes - 1) {
        visit(first_tap + first_lane(lanes), from_lane(link, first_lane(lanes)));
      }
    }
    return lanes_where(is_broken) == 0;
  }
};

// Column 0 has the row at each position, and column 1 the position of each row. A row is *placed*
// if the two agree on it. So a thread can tell alone that it is a row's only writer.
struct RowOrder {
  View<2> table;
  Alarm misplaced;

  // The placed row at a position, or kNone.
  DEVICE u32 row_at(u32 position) const { return table.present() ? follow(position, 0) : position; }

  DEVICE bool check_placed(u32 row) const {
    const bool is_placed = !table.present() || follow(row, 1) != kNone;
    if (!is_placed) misplaced.raise();
    return is_placed;
  }

 private:
  DEVICE u32 follow(u32 from, u32 column) const {
    const u32 to = table.get<u32>(from, column);
    return to < table.shape[0] && table.get<u32>(to, 1 - column) == from ? to : kNone;
  }
};

// By a whole warp of a launch of independent blocks. Calls visit(row, channel) with a channel for
// each lane, which may lie past the last one. Rows without channels are visited too.
template <typename Visit>
DEVICE void for_each_row_and_channel(u32 rows, u32 channels, Visit visit) {
  const u32 runs = max(ceil_div(channels, kLanes), 1u), warps = blockDim.x / kLanes;
  for (u64 task = u64{blockIdx.x} * warps + warp_id(); task < u64{rows} * runs;
       task += u64{gridDim.x} * warps) {
    visit(static_cast<u32>(task / runs), static_cast<u32>(task % runs) * kLanes + lane_id());
  }
}
