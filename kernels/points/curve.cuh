// Orders items along a Hilbert curve through their places, each *group* of them by itself.
//
// A group is sorted by its items' cells in a grid over its bounds. If a cell is crowded, as beside
// a far outlier, every cell becomes a group and is sorted again. So the order is as good for clouds
// of any density, and even ones take one round.
#pragma once

#include "common/sort.cuh"
#include "points/point_bounds.cuh"

constexpr u32 kCrowdedCell = 256;
// For each axis, the ordered bits of the greatest coordinate, and the complement of the least's.
constexpr u32 kExtentWords = 6;
// The scratch for each item, or for each group if those are more.
FOR_HOST constexpr u32 kCurveWords = 7;

// Puts two zeros after each of ten bits.
DEVICE u32 spread_bits(u32 value) {
  value = (value | value << 16) & 0x030000FF;
  value = (value | value << 8) & 0x0300F00F;
  value = (value | value << 4) & 0x030C30C3;
  return (value | value << 2) & 0x09249249;
}

// A cell's place along the Hilbert curve, by Skilling's method. That curve has no jumps, so its
// runs have tighter bounds than those of Z-order, and a search reads half as many.
DEVICE u32 hilbert_index(u32 (&cell)[3], u32 bits) {
#pragma unroll 1
  for (u32 bit = 1 << (bits - 1); bit > 1; bit /= 2) {
#pragma unroll
    for (u32& own : cell) {
      const bool is_set = own & bit;
      const u32 swapped = is_set ? 0 : (cell[0] ^ own) & (bit - 1);
      cell[0] ^= is_set ? bit - 1 : swapped;
      own ^= swapped;
    }
  }
  u32 index = spread_bits(cell[0]) << 2 | spread_bits(cell[1]) << 1 | spread_bits(cell[2]);
#pragma unroll
  for (u32 shift = 1; shift < 32; shift *= 2) index ^= index >> shift;
  return index;
}

class Curve {
 public:
  DEVICE explicit Curve(const Array<u64>& room)
      : room_(room.data), most_(room.length / kCurveWords) {}

  // The caller sets each item, and then its group or its class.
  DEVICE u32& item(u32 i) const { return part<u32>(4)[i]; }
  DEVICE u32& group(u32 i) const { return part<u32>(5)[i]; }
  DEVICE u64& item_class(u32 i) const { return cell(i); }
  DEVICE u32& sorted_item(u32 position) const { return part<u32>(6)[position]; }

  // For groups that ascend with the items. place(item) gives a TreePoint. Ends with a barrier.
  template <typename Place>
  DEVICE void order_groups(Grid& grid, const SortSpace& space, SortShared& shared, u32 count,
                           u32 groups, Place place) const {
    order(grid, space, shared, count, groups, 0, place);
  }

  // Likewise after a barrier, for groups that are the classes, which have this many bits.
  template <typename Place>
  DEVICE void order_classes(Grid& grid, const SortSpace& space, SortShared& shared, u32 count,
                            u32 bits, Place place) const {
    order(grid, space, shared, count, 0, bits, place);
  }

 private:
  template <typename T>
  DEVICE Array<T> part(u32 words_before, u32 each = 1) const {
    return {reinterpret_cast<T*>(reinterpret_cast<u32*>(room_) + words_before * most_),
            each * most_};
  }

  // Each has its group in the highest bits.
  DEVICE u64& cell(u32 i) const { return part<u64>(0)[i]; }
  DEVICE u64& sorted_cell(u32 position) const { return part<u64>(2)[position]; }
  DEVICE u32& extent(u64 word) const { return part<u32>(7, kExtentWords)[word]; }

  template <typename Place>
  DEVICE void order(Grid& grid, const SortSpace& space, SortShared& shared, u32 count, u32 groups,
                    u32 bits, Place place) const {
#pragma unroll 1
    for (;; groups = make_cells_groups(grid, count)) {
      if (groups != 0) bits = find_cells(grid, count, groups, place);
      sort(
          grid, space, shared, count, bits,
          [&](u32 i, u32 word) { return static_cast<u32>(cell(i) >> 32 * word); },
          [&](u32 position, u32 i, u32) {
            sorted_item(position) = item(i), sorted_cell(position) = cell(i);
          });
      grid.sync();
      if (count <= kCrowdedCell || (groups != 0 && !has_crowded_cell(grid, count, place))) return;
    }
  }

  // Thousands of atomics on one address would queue. So each block takes a run of the items, and
  // joins the extents of its first few groups in shared memory.
  template <typename Place>
  DEVICE void find_extents(const Grid& grid, u32 count, Place place) const {
    constexpr u32 kNearWords = 8 * kExtentWords;
    __shared__ u32 near[kNearWords];
    const u32 share = ceil_div(count, grid.blocks()), begin = grid.block() * share;
    if (begin >= count) return;
    const u32 end = min(begin + share, count);
    const u64 first_word = u64{group(begin)} * kExtentWords;
    if (thread_id() < kNearWords) near[thread_id()] = 0;
    __syncthreads();
    for (u32 i = begin + thread_id(); i - lane_id() < end; i += kBlockThreads) {
      const u32 own_group = group(min(i, end - 1));
      PointBounds own = i < end ? PointBounds::of(place(item(i))) : PointBounds::nothing();
      if (lanes_where(own_group != from_lane(own_group, 0)) == 0) {
        own = own.with_all_lanes();
        if (lane_id() != 0) continue;
      }
      const u64 word = u64{own_group} * kExtentWords;
      u32* const words = word - first_word < kNearWords ? &near[word - first_word] : &extent(word);
#pragma unroll
      for (u32 axis = 0; axis < 3; ++axis) {
        atomicMax(words + axis, ordered_bits(own.high[axis]));
        atomicMax(words + 3 + axis, ~ordered_bits(own.low[axis]));
      }
    }
    __syncthreads();
    if (thread_id() < kNearWords && near[thread_id()] != 0)
      atomicMax(&extent(first_word + thread_id()), near[thread_id()]);
  }

  // Returns their bits. Ends with a barrier.
  template <typename Place>
  DEVICE u32 find_cells(const Grid& grid, u32 count, u32 groups, Place place) const {
    grid.for_each(u64{groups} * kExtentWords, [&](u64 word) { extent(word) = 0; });
    grid.sync();
    find_extents(grid, count, place);
    grid.sync();
    // Short keys sort faster. Three bytes leave few items in a cell of a small group.
    const u32 group_bits = bit_length(groups - 1), short_bits = (24 - min(group_bits, 21u)) / 3;
    const bool is_short = count / groups < 1 << 16;
    const u32 axis_bits = is_short && short_bits >= 7 ? short_bits : max((32 - group_bits) / 3, 8u);
    grid.for_each(count, [&](u32 i) {
      cell(i) = u64{group(i)} << 3 * axis_bits | cell_in_group(place(item(i)), group(i), axis_bits);
    });
    grid.sync();
    return group_bits + 3 * axis_bits;
  }

  // Cells are cubes. In f64, no extent overflows or vanishes.
  DEVICE u32 cell_in_group(const TreePoint& point, u32 group, u32 axis_bits) const {
    if (!is_finite(point)) return 0;
    double offsets[3] = {point.x, point.y, point.z}, longest = 0;
#pragma unroll
    for (u32 axis = 0; axis < 3; ++axis) {
      const u64 word = u64{group} * kExtentWords + axis;
      const double low = from_ordered_bits(~extent(word + 3));
      offsets[axis] -= low;
      longest = fmax(longest, from_ordered_bits(extent(word)) - low);
    }
    const double scale = longest == 0 ? 0 : ((1 << axis_bits) - 0.5) / longest;
    u32 cell[3] = {u32(offsets[0] * scale), u32(offsets[1] * scale), u32(offsets[2] * scale)};
    return hilbert_index(cell, axis_bits);
  }

  // Only places that differ count, so each round shrinks the crowded cells, and the rounds end.
  template <typename Place>
  DEVICE bool has_crowded_cell(Grid& grid, u32 count, Place place) const {
    u32 is_crowded = false;
    grid.for_each(count - kCrowdedCell, [&](u32 i) {
      if (sorted_cell(i) != sorted_cell(i + kCrowdedCell)) return;
      const TreePoint a = place(sorted_item(i)), b = place(sorted_item(i + kCrowdedCell));
      is_crowded |= is_finite(a) && is_finite(b) && (a.x != b.x || a.y != b.y || a.z != b.z);
    });
    return grid.reduce(is_crowded, Max{});
  }

  // Returns their number. No barrier follows.
  DEVICE u32 make_cells_groups(Grid& grid, u32 count) const {
    return grid.scan(
        count, [&](u32 i) -> u32 { return i == 0 || sorted_cell(i) != sorted_cell(i - 1); },
        [&](u32 i, u32 before, u32 starts) {
          group(i) = before + starts - 1, item(i) = sorted_item(i);
        });
  }

  u64* room_;
  u64 most_;
};
