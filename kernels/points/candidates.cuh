// For each point, a list in ascending order that holds all of its neighbours.
//
// Cells have a side of twice the radius, and a point is entered in each of the up to eight that its
// ball touches. A stable sort by the cell's hash then leaves every list ascending, so a search can
// stop at the n-th neighbour. Where lists are long, a tree of bounds over all of them lets a search
// skip the runs that are out of reach, as most are in a sorted cloud.
// src/ops/points/neighbors/cpu.rs has the same cells.
#pragma once

#include "common/buckets.cuh"
#include "common/sort.cuh"
#include "points/cloud.cuh"

// The cells in which a point is entered.
FOR_HOST constexpr u32 kCorners = 8;
// Lanes take this many steps of a list at once, to have their loads in flight together.
constexpr u32 kBatch = 4;
// Reading this many entries takes about as long as a walk down the tree.
constexpr u32 kLongList = 1024;

// A point in each lane and step, or kNone. They ascend by step, and then by lane.
struct Batch {
  u32 points[kBatch];
};

struct Candidates {
  Array<TreePoint> entries;
  Array<u32> marks;    // Of each entry: twice its bucket, plus 1 if that is the point's own.
  Array<Span> spans;   // Of each bucket that has an entry. A power of two of them, at least 8.
  Array<u32> queries;  // Each finite point's entry in its own bucket, ascending.
  Array<u32> query_count;
  BoundsTree<PointBounds> tree;  // Of the entries. It is built only if a list is long.
  double cells_per_unit;

  // The bucket of a cell that is the point's own, or next to it along the axes in `corner`. One
  // that its ball does not touch gets the number of buckets.
  DEVICE u32 bucket(const Cloud& cloud, u32 i, u32 corner) const {
    const float4 point = cloud.point(i);
    const float positions[] = {point.x, point.y, point.z};
    u32 hash = mix_wide(0, cloud.scenes.get_integer(i)), parities = 0;
    float squared_gap = is_finite(point) ? 0.f : 1.f;
#pragma unroll
    for (u32 axis = 0; axis < 3; ++axis) {
      const double scaled = positions[axis] * cells_per_unit;
      const bool is_far = !(fabs(scaled) < kFarCells);
      const float inside = is_far ? 0.f : static_cast<float>(scaled - floor(scaled));
      i32 cell = cell_at(positions[axis], cells_per_unit);
      if (corner >> axis & 1) {
        const float gap = is_far ? 1.f : fminf(inside, 1.f - inside);
        squared_gap += gap * gap;
        cell += is_far ? 0 : inside < 0.5f ? -1 : 1;
      }
      hash = mix(hash, cell);
      parities |= (cell & 1) << axis;
    }
    // With these low bits, no two cells of one point share a bucket.
    const u32 buckets = spans.length;
    return squared_gap < 0.25f ? (mix(hash, 0) * kCorners | parities) & (buckets - 1) : buckets;
  }

  // No barrier follows the last write.
  DEVICE void build(Grid& grid, const SortSpace& space, SortShared& shared, const Cloud& cloud,
                    const View<1>& warnings) const {
    const u32 count = cloud.size * kCorners, buckets = spans.length;
    sort(
        grid, space, shared, count, bit_length(buckets),
        [&](u32 item, u32) { return bucket(cloud, item / kCorners, item % kCorners); },
        [&](u32 position, u32 item, u32 key) {
          const bool is_own = item % kCorners == 0;
          marks[position] = 2 * key + (is_own && key != buckets);
          if (key == buckets && !is_own) return;
          const float4 point = cloud.point(item / kCorners);
          entries[position] = {point.x, point.y, point.z, item / kCorners};
          if (key == buckets) warn(warnings, kNotFinite);
        });
    grid.sync();
    // One scan counts the queries, and finds whether any list is long.
    const auto weight = [&](u32 position) {
      const u32 mark = marks[position], later = position + kLongList;
      return pack(mark / 2 != buckets && later < count && marks[later] / 2 == mark / 2, mark & 1);
    };
    const u64 found = grid.scan(count, weight, [&](u32 position, u64 before, u64 own) {
      if (low_of(own)) queries[low_of(before)] = position;
      const u32 key = marks[position] / 2;
      if (key == buckets) return;
      if (position == 0 || marks[position - 1] / 2 != key) spans[key].begin = position;
      if (position + 1 == count || marks[position + 1] / 2 != key) spans[key].end = position + 1;
    });
    if (grid.is_first_thread()) query_count[0] = low_of(found);
    if (high_of(found) == 0) return;
    tree.build(grid, count, [&](u32 position) {
      return marks[position] / 2 == buckets ? PointBounds::nothing()
                                            : PointBounds::of(entries[position]);
    });
  }
};

// One point and its list, the same in every lane of a warp.
struct Query {
  TreePoint own;
  Span list;
};

// Calls visit(query) with a whole warp for each finite point that is wanted(point, list length).
template <typename Wanted, typename Visit>
DEVICE void for_each_query(const Grid& grid, const Candidates& table, Wanted wanted, Visit visit) {
  const u32 count = table.query_count[0];
  // The warps of a block take consecutive queries, which mostly read the same list.
  for (u32 first = grid.block() * kBlockWarps + warp_id(); first < count;
       first += kLanes * grid.warps()) {
    const u32 index = first + lane_id() * grid.warps();
    Query mine{};
    if (index < count) {
      const u32 position = table.queries[index];
      mine = {table.entries[position], table.spans[table.marks[position] / 2]};
    }
    u32 lanes =
        lanes_where(index < count && wanted(mine.own.index, mine.list.end - mine.list.begin));
    for (; lanes != 0; lanes &= lanes - 1) {
      const auto shared = [&](auto value) { return from_lane(value, first_lane(lanes)); };
      visit(Query{
          {shared(mine.own.x), shared(mine.own.y), shared(mine.own.z), shared(mine.own.index)},
          {shared(mine.list.begin), shared(mine.list.end)}});
    }
  }
}

// Where in the rest of a long list the next neighbour can be, or else its end.
__device__ __noinline__ inline u32 skip_far_entries(BoundsTree<PointBounds> tree, TreePoint own,
                                                    float squared_radius, Span rest) {
  u32 next = rest.end;
  tree.walk_in_order(
      rest, [&](const PointBounds& bounds) { return cloud_gap(bounds, own) < squared_radius; },
      [&](u32 position, bool) {
        next = max(position - lane_id(), rest.begin);
        return true;
      });
  return next;
}

// The first entries of the rest of a list. Past its end, they are at no distance from anything.
DEVICE void load_batch(const Candidates& table, Span rest, TreePoint (&entries)[kBatch]) {
  if (rest.end - rest.begin >= kBatch * kLanes) {
    const TreePoint* const own = &table.entries[rest.begin + lane_id()];
#pragma unroll
    for (u32 k = 0; k < kBatch; ++k) entries[k] = own[k * kLanes];
    return;
  }
#pragma unroll
  for (u32 k = 0; k < kBatch; ++k) {
    const u32 position = rest.begin + k * kLanes + lane_id();
    entries[k] = position < rest.end ? table.entries[position] : TreePoint{NAN, 0, 0, 0};
  }
}

// Calls visit(batch) on the query's neighbours up to point `last`, until that returns true.
template <typename Visit>
DEVICE void for_each_neighbor(const Candidates& table, const Cloud& cloud, const Query& query,
                              u32 last, Visit visit) {
  const i64 scene = cloud.scenes.get_integer(query.own.index);
  // After a stretch with no neighbour, the tree skips ahead. Where that gains little, as in a
  // shuffled cloud, the stretches grow.
  u32 stretch = 2 * kLongList, stretch_end = query.list.begin + stretch, all_points = kNone;
  for (u32 first = query.list.begin; first < query.list.end;) {
    Batch batch;
    bool past_last = false;
    TreePoint others[kBatch];
    load_batch(table, {first, query.list.end}, others);
#pragma unroll
    for (u32 k = 0; k < kBatch; ++k) {
      const TreePoint other = others[k];
      const float distance =
          squared_length(query.own.x - other.x, query.own.y - other.y, query.own.z - other.z);
      past_last = other.index > last;
      batch.points[k] = !past_last & (distance < cloud.squared_radius) ? other.index : kNone;
      all_points &= batch.points[k];
    }
    if (cloud.scenes.present()) {
#pragma unroll
      for (u32& point : batch.points) {
        if (point != kNone && cloud.scenes.get_integer(point) != scene) point = kNone;
      }
    }
    if (visit(batch) || lanes_where(past_last)) return;
    first += kBatch * kLanes;
    if (first < stretch_end) continue;
    if (first < query.list.end && lanes_where(all_points != kNone) == 0) {
      const u32 before = first;
      first =
          skip_far_entries(table.tree, query.own, cloud.squared_radius, {first, query.list.end});
      stretch = first - before < kLongList ? 4 * min(stretch, 1u << 28) : kLongList;
    }
    stretch_end = first + stretch, all_points = kNone;
  }
}

// Calls visit(n, point) on the query's n-th neighbour, for each n below `most`, and returns their
// number.
template <typename Visit>
DEVICE u32 number_neighbors(const Candidates& table, const Cloud& cloud, const Query& query,
                            u32 most, Visit visit) {
  u32 found = 0;
  for_each_neighbor(table, cloud, query, kNone, [&](const Batch& batch) {
#pragma unroll
    for (const u32 point : batch.points) {
      const u32 votes = lanes_where(point != kNone), n = found + __popc(votes & lanes_below());
      if (point != kNone && n < most) visit(n, point);
      found += __popc(votes);
    }
    return found >= most;
  });
  return min(found, most);
}
