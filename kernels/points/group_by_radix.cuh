// Grouping any number of points, with coordinates of any width, by the grid's radix sort. Keys are
// only as wide as the coordinates need, so a batch of lidar scans takes four passes.
#pragma once

#include "points/grouping.cuh"

DEVICE bool differ(const View<2>& coords, u32 point, u32 other) {
#pragma unroll 1
  for (u32 c = 0; c < coords.shape[1]; ++c) {
    const i64 own = coords.get_integer<kInlineNone>(point, c);
    if (own != coords.get_integer<kInlineNone>(other, c)) return true;
  }
  return false;
}

// A key is the columns side by side, first one highest, under one bit that marks a dropped point.
struct KeyLayout {
  u32 widths;  // One byte a column.

  DEVICE u32 width(u32 column) const { return widths >> (8 * column) & 255; }
  DEVICE u32 bits() const { return width(0) + width(1) + width(2) + width(3) + 1; }
  DEVICE bool is_dropped(u32 last_word) const { return last_word >> ((bits() - 1) % 32); }

  DEVICE u32 word(const Voxel& voxel, u32 index) const {
    if (voxel.dropped()) return index == (bits() - 1) / 32 ? 1u << ((bits() - 1) % 32) : 0;
    u32 word = 0;
    i32 shift = -32 * static_cast<i32>(index);
#pragma unroll
    for (i32 c = kMostColumns - 1; c >= 0; --c) {
      const u64 value = voxel.columns[c];
      if (-64 < shift && shift < 32) word |= low_of(shift >= 0 ? value << shift : value >> -shift);
      shift += width(c);
    }
    return word;
  }
};

DEVICE KeyLayout measure_keys(Grid& grid, const GroupParams& p) {
  u32 widths = 0;
  for_each_rolled(grid, static_cast<u32>(p.coords.shape[0]), [&](u32 point) {
    const Voxel voxel = p.voxel_of(point);
    u32 own = 0;
#pragma unroll
    for (u32 c = 0; c < kMostColumns; ++c) own |= bit_length(voxel.columns[c]) << (8 * c);
    if (!voxel.dropped()) widths = __vmaxu4(widths, own);
  });
  return {grid.reduce(widths, MaxOfEachByte{})};
}

DEVICE void group_by_radix(Grid& grid, const GroupParams& p, SortShared& shared) {
  const u32 points = p.coords.shape[0];
  const KeyLayout layout = measure_keys(grid, p);
  if (points > 0) {
    sorting::by_radix(
        grid, p.scratch.sort, shared, points, layout.bits(),
        [&](u32 point, u32 index) { return layout.word(p.voxel_of(point), index); },
        [&](u32 position, u32 point, u32 key) { p.scratch.words[position] = pack(key, point); });
  }
  grid.sync();

  // Dropped points come last. A weight counts a voxel's start, and a kept point.
  const auto weight = [&](u32 i) -> u64 {
    const u64 word = p.scratch.words[i];
    if (layout.is_dropped(high_of(word))) return 0;
    bool starts = i == 0 || high_of(word) != high_of(p.scratch.words[i - 1]);
    if (!starts && layout.bits() > 32) {
      starts = differ(p.coords, low_of(word), low_of(p.scratch.words[i - 1]));
    }
    return pack(starts, 1);
  };
  const u64 total = grid.scan(points, weight, [&](u32 i, u64 before, u64 own) {
    const u32 point = low_of(p.scratch.words[i]), voxel = high_of(before + own) - 1;
    p.point_to_voxel.set_integer(own == 0 ? -1 : i64{voxel}, point);
    if (own != 0) p.list_point(i, point, voxel);
    if (high_of(own) == 0) return;
    p.scratch.lists.starts[voxel] = i;
    if (!p.voxel_coords.present()) return;
#pragma unroll 1
    for (u32 c = 0; c < p.coords.shape[1]; ++c) {
      const i64 coordinate = p.coords.get_integer<kInlineNone>(point, c);
      p.voxel_coords.set_integer<kInlineNone>(coordinate, voxel, c);
    }
  });
  if (grid.is_first_thread()) p.write_totals(high_of(total), low_of(total));
}
