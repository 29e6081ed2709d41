// Joining cells that hold a pair of neighbours. No edge is stored, and a search stops at its first
// pair. The work goes to a thread, a warp or the whole grid, by the number of pairs.
#pragma once

#include "common/sort.cuh"
#include "points/cells.cuh"
#include "points/forest.cuh"

// Neighbours lie at most two cells apart: half of a 5 by 5 by 5 cube, the other half being
// mirrored.
constexpr u32 kOffsets = 62;
constexpr u32 kPairsForThread = 16;
constexpr u32 kPairsForWarp = 1 << 16;
// Before a crowded pair is put off, a warp tries this many, which is nearly always enough.
constexpr u32 kPairsToSample = 1024;

struct Bounds {
  float4 low, high;
};

struct Crowded {
  // A crowded pair has a cell of over 256 points, which has 124 partners: fewer than N / 2 in all.
  Array<uint2> pairs;
  Array<u32> first_jobs;  // Of each pair. A job is 32 points of its first cell.
  Array<u32> count;
  // Of each 32 consecutive points, and of each 32 of those.
  Array<Bounds> tiles, sheets;
};

DEVICE Bounds warp_bounds(Bounds own) {
  const auto least = [](float v) {
    return warp_reduce(v, [](float a, float b) { return fminf(a, b); });
  };
  return {make_float4(least(own.low.x), least(own.low.y), least(own.low.z), 0.f),
          make_float4(-least(-own.high.x), -least(-own.high.y), -least(-own.high.z), 0.f)};
}

// Rounding is monotonic, so no two points inside the bounds get a smaller squared distance.
DEVICE float squared_gap(const Bounds& a, const Bounds& b) {
  const auto gap = [](float one, float other) { return fmaxf(fmaxf(one, other), 0.f); };
  return squared_length(gap(a.low.x - b.high.x, b.low.x - a.high.x),
                        gap(a.low.y - b.high.y, b.low.y - a.high.y),
                        gap(a.low.z - b.high.z, b.low.z - a.high.z));
}

class Linker {
 public:
  DEVICE Linker(const Cloud& cloud, const Cells& cells, const Forest& forest,
                const Crowded& crowded)
      : cloud_(cloud), cells_(cells), forest_(forest), crowded_(crowded) {}

  // The forest starts as single points, and the crowded count at zero. Ends with a barrier.
  DEVICE void run(Grid& grid, const SortSpace& space, SortShared& shared, u32 cell_count) const {
    // Cells that share a face come first. They join most of a blob, so most other pairs need no
    // test.
    constexpr u32 kFaces = 3;
    link_offsets<kFaces>(grid, cell_count, [](u32 k) { return k == 0 ? 0u : k == 1 ? 4u : 24u; });
    grid.for_each(cell_count, [&](u32 cell) {
      const u32 leader = cells_.leaders[cell];
      store_fresh(forest_.parents[leader], forest_.root(leader));
    });
    grid.sync();
    link_offsets<kOffsets - kFaces>(grid, cell_count,
                                    [](u32 k) { return k + 1 + (k >= 3) + (k >= 22); });

    const u32 put_off = crowded_.count[0];
    if (put_off == 0) return;
    const auto jobs_of = [&](u32 i) {
      const uint2 pair = crowded_.pairs[i];
      const Span left = cells_.buckets.span(pair.x);
      return forest_.joined(pair.x, pair.y) ? 0 : ceil_div(left.end - left.begin, kLanes);
    };
    const u32 jobs = grid.scan(put_off, jobs_of,
                               [&](u32 i, u32 before, u32) { crowded_.first_jobs[i] = before; });
    if (jobs == 0) return;
    bound_points(grid, space, shared);
    link_crowded(grid, put_off, jobs);
  }

 private:
  DEVICE bool near(float4 a, float4 b) const {
    return squared_distance(a, b) < cloud_.squared_radius;
  }

  // The leader of the cell at one of the kOffsets from this one, or kNone.
  DEVICE u32 partner(u32 leader, u32 offset) const {
    CellKey key = cells_.keys[leader];
    if (!key.finite) return kNone;
    const i32 place = offset + kOffsets + 1;
    key.x += place % 5 - 2, key.y += place / 5 % 5 - 2, key.z += place / 25 - 2;
    return cells_.find(key);
  }

  template <u32 kCount, typename OffsetOf>
  DEVICE void link_offsets(const Grid& grid, u32 cell_count, OffsetOf offset_of) const {
    grid.for_each_in_step(u64{cell_count} * kCount, [&](u64 job, bool valid) {
      const u32 a = valid ? cells_.leaders[job / kCount] : kNone;
      const u32 b = valid ? partner(a, offset_of(job % kCount)) : kNone;
      const bool open = b != kNone && !forest_.known_joined(a, b) && !settle_by_thread(a, b);
      for (u32 lanes = lanes_where(open); lanes != 0; lanes &= lanes - 1) {
        settle_by_warp(from_lane(a, first_lane(lanes)), from_lane(b, first_lane(lanes)));
      }
    });
    grid.sync();
  }

  // One thread tries a few pairs of points. Returns whether that settled if the cells are joined.
  DEVICE bool settle_by_thread(u32 a, u32 b) const {
    const Span left = cells_.buckets.span(a), right = cells_.buckets.span(b);
    u32 tried = 0;
    for (u32 i = left.begin; i < left.end; ++i) {
      const float4 point = cells_.points[i];
      for (u32 j = right.begin; j < right.end; ++j) {
        if (tried++ == kPairsForThread) return forest_.joined(a, b);
        if (near(point, cells_.points[j])) {
          forest_.join(a, b);
          return true;
        }
      }
    }
    return true;
  }

  DEVICE void settle_by_warp(u32 a, u32 b) const {
    Span few = cells_.buckets.span(a), many = cells_.buckets.span(b);
    if (few.end - few.begin > many.end - many.begin) {
      const Span larger = few;
      few = many;
      many = larger;
    }
    const u32 few_size = few.end - few.begin;
    const bool crowded = u64{few_size} * (many.end - many.begin) > kPairsForWarp;
    if (crowded) {
      few.end = few.begin + min(few_size, kPairsToSample / kLanes);
      many.end = many.begin + kLanes;
    }
    for (u32 j = many.begin; j < many.end; j += kLanes) {
      if (any_near(cells_.points[min(j + lane_id(), many.end - 1)], few)) {
        if (lane_id() == 0) forest_.join(a, b);
        return;
      }
    }
    if (crowded && lane_id() == 0)
      crowded_.pairs[atomicAdd(&crowded_.count[0], 1u)] = make_uint2(a, b);
  }

  // Whether any lane's point is near any of the others.
  DEVICE bool any_near(float4 point, Span others) const {
    for (u32 first = others.begin; first < others.end; first += 8) {
      bool found = false;
#pragma unroll
      for (u32 k = 0; k < 8; ++k)
        found |= near(point, cells_.points[min(first + k, others.end - 1)]);
      if (lanes_where(found)) return true;
    }
    return false;
  }

  // Orders each cell's points along a Morton curve, and bounds runs of them.
  DEVICE void bound_points(const Grid& grid, const SortSpace& space, SortShared& shared) const {
    constexpr u32 kAxisBits = 10, kCurveBits = 3 * kAxisBits;
    const u32 size = cloud_.size;
    const auto along = [&](float position) {
      const double scaled = position * cloud_.cells_per_unit;
      const u32 step = __float2int_rd((scaled - floor(scaled)) * (1 << kAxisBits));
      u32 spread = 0;
      for (u32 bit = 0; bit < kAxisBits; ++bit) spread |= (step >> bit & 1) << (3 * bit);
      return spread;
    };
    const auto key = [&](u32 i, u32 word) {
      const float4 point = cloud_.point(i);
      const u32 curve = along(point.x) | along(point.y) << 1 | along(point.z) << 2;
      return low_of((u64{cells_.leader_of[i]} << kCurveBits | curve) >> (32 * word));
    };
    sort(grid, space, shared, size, kCurveBits + bit_length(size), key,
         [&](u32 position, u32 i, u32) { cells_.points[position] = cloud_.point(i); });
    grid.sync();

    const u32 tiles = ceil_div(size, kLanes);
    grid.for_each_by_warp(tiles, [&](u32 tile) {
      const float4 point = cells_.points[min(tile * kLanes + lane_id(), size - 1)];
      const Bounds bounds = warp_bounds({point, point});
      if (lane_id() == 0) crowded_.tiles[tile] = bounds;
    });
    grid.sync();
    grid.for_each_by_warp(ceil_div(tiles, kLanes), [&](u32 sheet) {
      const Bounds bounds = warp_bounds(crowded_.tiles[min(sheet * kLanes + lane_id(), tiles - 1)]);
      if (lane_id() == 0) crowded_.sheets[sheet] = bounds;
    });
    grid.sync();
  }

  // Calls visit(i) for each i of `range` whose bounds are within reach, until one returns true.
  template <typename Visit>
  DEVICE bool any_in_reach(const Bounds& own, const Array<Bounds>& bounds, Span range,
                           Visit visit) const {
    for (u32 first = range.begin; first < range.end; first += kLanes) {
      const u32 i = first + lane_id();
      const bool reached = i < range.end && squared_gap(own, bounds[i]) < cloud_.squared_radius;
      for (u32 lanes = lanes_where(reached); lanes != 0; lanes &= lanes - 1) {
        if (visit(first + first_lane(lanes))) return true;
      }
    }
    return false;
  }

  // The groups of 32 that cover a range, and the part of one group inside a range.
  static DEVICE Span groups_of(Span range) {
    return {range.begin / kLanes, ceil_div(range.end, kLanes)};
  }
  static DEVICE Span within(Span range, u32 group) {
    return {max(range.begin, group * kLanes), min(range.end, (group + 1) * kLanes)};
  }

  // A warp takes 32 points of one cell at a time down the other's two levels of bounds.
  DEVICE void link_crowded(const Grid& grid, u32 pairs, u32 jobs) const {
    grid.for_each_by_warp(jobs, [&](u32 job) {
      u32 index = 0;
      for (u32 step = 1u << bit_length(pairs); step > 0; step /= 2) {
        if (index + step < pairs && crowded_.first_jobs[index + step] <= job) index += step;
      }
      const uint2 pair = crowded_.pairs[index];
      if (lanes_where(lane_id() == 0 && forest_.joined(pair.x, pair.y))) return;
      const Span left = cells_.buckets.span(pair.x), right = cells_.buckets.span(pair.y);
      const u32 first = left.begin + (job - crowded_.first_jobs[index]) * kLanes;
      const float4 point = cells_.points[min(first + lane_id(), left.end - 1)];
      const Bounds own = warp_bounds({point, point});
      const Span tiles = groups_of(right);
      const bool found = any_in_reach(own, crowded_.sheets, groups_of(tiles), [&](u32 sheet) {
        return any_in_reach(own, crowded_.tiles, within(tiles, sheet),
                            [&](u32 tile) { return any_near(point, within(right, tile)); });
      });
      if (found && lane_id() == 0) forest_.join(pair.x, pair.y);
    });
    grid.sync();
  }

  const Cloud& cloud_;
  const Cells& cells_;
  const Forest& forest_;
  const Crowded& crowded_;
};
