// Reading a table of links, and the order of its rows. Both come from the caller, so both are
// checked where they are used.
#pragma once

#include "common/alarm.cuh"
#include "common/warp.cuh"

struct Links {
  View<2> table;
  u32 input_rows;
  bool is_usual;  // Whether the table is aligned, and its rows' stride fits a u32.
  Alarm stray;

  DEVICE u32 rows() const { return table.shape[0]; }
  DEVICE u32 taps() const { return table.shape[1]; }
  DEVICE u32 unchecked(u32 row, u32 tap) const { return table.get<u32>(row, tap); }

  DEVICE bool is_row(u32 link) const { return link < input_rows; }
  DEVICE bool is_stray(u32 link) const { return link + 1 > input_rows; }

  // By a whole warp, whose first `kRows` lanes each bring a row, and whose lanes each bring a tap.
  // Calls take(i, link) with the unchecked link of lane i's row at this lane's tap. A tap past the
  // last one has none.
  template <u32 kRows, typename Take>
  DEVICE void load(u32 own_row, u32 tap, Take take) const {
    const bool exists = tap < taps();
    if (!is_usual) {
#pragma unroll 1
      for (u32 i = 0; i < kRows; ++i) {
        const u32 row = from_lane(own_row, i);
        take(i, exists ? unchecked(row, tap) : kNone);
      }
      return;
    }
    const u32 pitch = pinned(static_cast<u32>(table.strides[0]));
    const u8* const column = pinned(table.address(0, exists ? tap : 0));
    u32 links[kRows];
#pragma unroll
    for (u32 i = 0; i < kRows; ++i) {
      links[i] = SizedFormat<4>::load_read_only(column + u64{from_lane(own_row, i)} * pitch);
    }
#pragma unroll
    for (u32 i = 0; i < kRows; ++i) take(i, exists ? links[i] : kNone);
  }

  // Gives an input row, or kNone. A link that is out of range is none, and sets `is_broken`.
  DEVICE u32 checked(u32 link, bool& is_broken) const {
    if (!is_stray(link)) return link;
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

  // One column's entry, or kNone if that is out of range.
  DEVICE u32 claimed(u32 from, u32 column) const {
    if (!table.present()) return from;
    const u32 to = table.get<u32>(from, column);
    return to < table.shape[0] ? to : kNone;
  }

  // What the other column has there, which should be `from` again.
  DEVICE u32 claimed_back(u32 to, u32 column) const {
    return to == kNone || !table.present() ? to : table.get<u32>(to, 1 - column);
  }

  DEVICE bool check_placed(u32 row) const {
    const bool is_placed = claimed_back(claimed(row, 1), 1) == row;
    if (!is_placed) misplaced.raise();
    return is_placed;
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
