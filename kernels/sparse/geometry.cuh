// Grids of cells, and the window that links a fine grid with a coarse one.
//
// Along each axis, tap j of the window links the coarse cell c with the fine cell
// c * stride - padding + j * dilation. The host has checked that this fits an i32. A grid of fewer
// than four axes has leading axes of length 1.
#pragma once

#include "common/alarm.cuh"

FOR_HOST constexpr u32 kAxes = 4;

// A batch item and a position. An item of -1 stands for no cell.
struct Cell {
  i32 item;
  i32 at[kAxes];
};

constexpr u64 kNoKey = ~u64{0};

struct CellGrid {
  u32 unused_axes;
  u32 batch;
  u32 lengths[kAxes];

  // A row of padding has no cell. Neither has a row outside the grid, which raises `stray`.
  DEVICE Cell read(const View<2>& cells, u32 row, const Alarm& stray) const {
    const i64 item = cells.get_integer(row, 0);
    Cell cell = {static_cast<i32>(item)};
    bool is_inside = static_cast<u64>(item) < batch;
#pragma unroll
    for (u32 axis = 0; axis < kAxes; ++axis) {
      const i64 at = axis < unused_axes ? 0 : cells.get_integer(row, axis - unused_axes + 1);
      is_inside &= static_cast<u64>(at) < lengths[axis];
      cell.at[axis] = static_cast<i32>(at);
    }
    if (!is_inside && item != -1) stray.raise();
    return is_inside ? cell : Cell{-1};
  }

  // A cell's key is its position in the dense tensor, so keys ascend as cells do.
  DEVICE u64 key_of(const Cell& cell) const {
    return cell.item < 0 ? kNoKey : linear_key(cell.item, cell.at);
  }

  // The same sum for any position, even outside the grid, where it may wrap around.
  DEVICE u64 linear_key(i32 item, const i32 (&at)[kAxes]) const {
    u64 key = static_cast<u32>(item);
#pragma unroll
    for (u32 axis = 0; axis < kAxes; ++axis) key = key * lengths[axis] + i64{at[axis]};
    return key;
  }

  template <typename Key>
  DEVICE void write(const View<2>& cells, u32 row, Key key) const {
#pragma unroll
    for (u32 axis = kAxes; axis-- > 0;) {
      if (axis < unused_axes) break;
      cells.set_integer(key % lengths[axis], row, axis - unused_axes + 1);
      key /= lengths[axis];
    }
    cells.set_integer(key, row, 0);
  }
};

// One term of the position that a tap reaches from a cell: the cell's, or the tap's. From a fine
// cell, a tap reaches a coarse one only if both terms leave the same remainder of the stride.
struct Term {
  i32 steps;
  u32 remainder;
};

// A window as seen from one of its two grids.
struct Window {
  u32 kernel[kAxes], stride[kAxes], padding[kAxes], dilation[kAxes];
  bool starts_fine;

  DEVICE Term of_cell(u32 axis, u32 at) const {
    if (!starts_fine) return {static_cast<i32>(at * stride[axis] - padding[axis]), 0};
    const u32 padded = at + padding[axis];
    return {static_cast<i32>(padded / stride[axis]), padded % stride[axis]};
  }

  DEVICE Term of_tap(u32 axis, u32 tap) const {
    const u32 offset = tap * dilation[axis];
    if (!starts_fine) return {static_cast<i32>(offset), 0};
    return {-static_cast<i32>(offset / stride[axis]), offset % stride[axis]};
  }
};
