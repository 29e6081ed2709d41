// A tree of bounds over items that are in some useful order. A leaf is 32 neighbours in that order,
// and any other node has 32 children, so a warp takes a whole node at once.
#pragma once

#include "common/grid.cuh"

// Enough for 2^32 items.
FOR_HOST constexpr u32 kTreeLevels = 6;
constexpr u32 kLevelBits = 5;
constexpr u64 kNoKey = ~0ull;

// Rises with the value, and is never 0.
DEVICE u32 ordered_bits(float value) {
  const u32 bits = __float_as_uint(value + 0.f);
  return bits >> 31 ? ~bits : bits | 1u << 31;
}

DEVICE float from_ordered_bits(u32 bits) {
  return __uint_as_float(bits >> 31 ? bits & ~(1u << 31) : ~bits);
}

DEVICE float greatest_real_in_warp(float own) {
  return from_ordered_bits(warp_max(ordered_bits(own)));
}
DEVICE float least_real_in_warp(float own) {
  return from_ordered_bits(~warp_max(~ordered_bits(own)));
}

DEVICE u64 greatest_in_warp(u64 own) {
  const u32 high = warp_max(high_of(own));
  return pack(high, warp_max(high_of(own) == high ? low_of(own) : 0));
}

DEVICE u64 least_in_warp(u64 own) { return ~greatest_in_warp(~own); }

DEVICE u32 node_of(u32 position, u32 level) { return position >> kLevelBits * (level + 1); }

// Loads it in pieces of 16 bytes. The compiler would load each field that is used by itself.
template <typename T>
DEVICE T whole(const T& stored) {
  static_assert(alignof(T) % sizeof(uint4) == 0);
  uint4 pieces[sizeof(T) / sizeof(uint4)];
#pragma unroll
  for (u32 i = 0; i < sizeof(T) / sizeof(uint4); ++i) {
    const uint4 piece = reinterpret_cast<const uint4*>(&stored)[i];
    pieces[i] = {pinned(piece.x), pinned(piece.y), pinned(piece.z), pinned(piece.w)};
  }
  T value;
  memcpy(&value, pieces, sizeof(T));
  return value;
}

// `Bounds` has nothing(), and with_all_lanes(), whose result counts in the first lane.
template <typename Bounds>
struct BoundsTree {
  Array<Bounds> nodes;
  u32 first_nodes[kTreeLevels];  // Of each level, from the leaves up.

  // For one of the copies that `Arena::with_copies` carved.
  DEVICE Bounds& node(u32 level, u32 number, u32 copy = 0) const {
    return nodes.copy(copy)[first_nodes[level] + number];
  }

  // Starts with a barrier, and none follows.
  template <typename BoundsOf>
  DEVICE void build(const Grid& grid, u32 count, BoundsOf bounds_of, u32 copy = 0) const {
#pragma unroll 1
    for (u32 level = 0; level == 0 || count > kLanes; ++level) {
      grid.sync();
      const u32 parents = ceil_div(count, kLanes);
      grid.for_each_by_warp(parents, [&](u32 parent) {
        const u32 child = parent * kLanes + lane_id();
        Bounds own = Bounds::nothing();
        if (child < count) own = level == 0 ? bounds_of(child) : node(level - 1, child, copy);
        own = own.with_all_lanes();
        if (lane_id() == 0) node(level, parent, copy) = own;
      });
      count = parents;
    }
  }

  // One warp goes through the leaves that have some of `positions`, which is not empty. It takes
  // siblings by rising key_of(bounds), and leaves out any whose key is not below limit().
  // visit(position, whether it is among them) gets one in each lane.
  template <typename KeyOf, typename Limit, typename Visit>
  DEVICE void walk(Span positions, KeyOf key_of, Limit limit, Visit visit, u32 copy = 0) const {
    const auto first_node = [&](u32 level) { return node_of(positions.begin, level); };
    const auto last_node = [&](u32 level) { return node_of(positions.end - 1, level); };
    const auto key_at = [&](u32 level, u32 number) -> u64 {
      if (number < first_node(level) || number > last_node(level)) return kNoKey;
      return key_of(whole(node(level, number, copy)));
    };
    u32 top = 0;
    while (last_node(top) - first_node(top) >= kLanes) ++top;
    u32 level = top, first = first_node(top);
    u64 own = key_at(level, first + lane_id()), waiting[kTreeLevels];
    while (true) {
      const u64 least = least_in_warp(own);
      if (least >= limit()) {
        if (level == top) return;
        own = waiting[++level];
        first = level == top ? first_node(top) : first / kLanes / kLanes * kLanes;
        continue;
      }
      const u32 lane = first_lane(lanes_where(own == least)), child = (first + lane) * kLanes;
      if (lane_id() == lane) own = kNoKey;
      const u32 position = child + lane_id();
      if (level == 0) {
        visit(position, positions.begin <= position && position < positions.end);
      } else {
        waiting[level--] = own;
        first = child, own = key_at(level, position);
      }
    }
  }

  // The leaves that is_near(bounds), in order, until visit returns true in every lane. Returns
  // whether it reached the end.
  template <typename IsNear, typename Visit>
  DEVICE bool walk_in_order(Span positions, IsNear is_near, Visit visit, u32 copy = 0) const {
    bool has_stopped = false;
    walk(
        positions, [&](const Bounds& bounds) { return is_near(bounds) ? 0 : kNoKey; },
        [&] { return has_stopped ? 0 : kNoKey; },
        [&](u32 position, bool exists) { has_stopped = visit(position, exists); }, copy);
    return !has_stopped;
  }
};
