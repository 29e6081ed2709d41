// Radius neighbour lists, and the clusters that follow from lists which are cut short or given.
//
// One launch files the candidates, and the next reads them with a warp for each point. No edge is
// stored unless the lists themselves are asked for.

#define INB_REREAD_THREAD_ID

#include "common/alarm.cuh"
#include "points/reach.cuh"

// The scratch in which candidates are filed.
struct Filing {
  GridSpace grid;
  SortSpace sort;
  Candidates table;
};

struct FilingParams {
  Cloud cloud;
  View<1> warnings;
  Filing filing;
};

INB_KERNEL(file_candidates, FilingParams, kBlockThreads, 1) {
  __shared__ SortShared shared;
  Grid grid(p.filing.grid);
  p.filing.table.build(grid, p.filing.sort, shared, p.cloud, p.warnings);
}

struct NeighborsParams {
  Cloud cloud;
  View<1> neighbors, count;
  View<2> spans;
  GridSpace grid;
  Candidates table;
  Array<u32> lengths;
  Array<u64> starts;
  u32 most;
};

// The lists are written by a launch of their own, so that they can be allocated in between.
INB_KERNEL(count_neighbors, NeighborsParams, kBlockThreads, 1) {
  Grid grid(p.grid);
  // A point that is not finite has no query.
  grid.for_each(p.cloud.size, [&](u32 i) {
    if (!is_finite(p.cloud.point(i))) p.lengths[i] = 0;
  });
  const auto always = [](u32, u32) { return true; };
  for_each_query(grid, p.table, always, [&](const Query& query) {
    const u32 length = number_neighbors(p.table, p.cloud, query, p.most, [](u32, u32) {});
    if (lane_id() == 0) p.lengths[query.own.index] = length;
  });
  grid.sync();

  const u64 latest_start = p.spans.item_size == 4 ? INT32_MAX : INT64_MAX;
  const auto length_of = [&](u32 i) -> u64 { return p.lengths[i]; };
  const u64 total = grid.scan(p.cloud.size, length_of, [&](u32 i, u64 before, u64 length) {
    p.starts[i] = before;
    p.spans.set_integer(min(before, latest_start), i, 0);
    p.spans.set_integer(length, i, 1);
  });
  if (grid.is_first_thread()) p.count.set_integer(total, 0);
}

INB_KERNEL(list_neighbors, NeighborsParams, kBlockThreads, 1) {
  const Grid grid(p.grid);
  const u64 room = p.neighbors.shape[0];
  const auto fits = [&](u32 i, u32) { return p.starts[i] < room; };
  for_each_query(grid, p.table, fits, [&](const Query& query) {
    const u64 start = p.starts[query.own.index];
    const u32 most = min(u64{p.lengths[query.own.index]}, room - start);
    number_neighbors(p.table, p.cloud, query, most,
                     [&](u32 n, u32 point) { p.neighbors.set_integer(point, start + n); });
  });
}

// Each point lists its lowest `most` neighbours, so it is enough to know the last of those.
struct CutLists {
  Cloud cloud;
  Candidates table;
  Array<u32> lasts;
  u32 most;

  DEVICE u32 last(u32 i) const { return lasts[i]; }
  DEVICE bool lists_back(u32 i, u32 j) const { return i <= lasts[j]; }

  template <typename Each>
  DEVICE void for_each_edge(u32 i, Each each) const {
    const float4 point = cloud.point(i);
    if (!is_finite(point)) return;
    const Query query = {{point.x, point.y, point.z, i}, table.spans[table.bucket(cloud, i, 0)]};
    for_each_neighbor(table, cloud, query, lasts[i], each);
  }

  template <typename Wanted, typename Visit>
  DEVICE void for_each_point(const Grid& grid, Wanted wanted, Visit visit) const {
    for_each_query(
        grid, table, [&](u32 i, u32) { return wanted(i); },
        [&](const Query& query) {
          const u32 i = query.own.index;
          visit(i, [&](auto each) { for_each_neighbor(table, cloud, query, lasts[i], each); });
        });
  }
};

struct CutParams {
  CutLists lists;
  GridSpace grid;
  Reach reach;
};

INB_KERNEL(reach_in_cut_lists, CutParams, kBlockThreads, 1) {
  const CutLists& lists = p.lists;
  Grid grid(p.grid);
  grid.for_each(lists.cloud.size, [&](u32 i) {
    ReachSolver<CutLists>::start(p.reach, i);
    lists.lasts[i] = kNone;
  });
  grid.sync();
  const auto may_be_cut = [&](u32, u32 candidates) { return candidates > lists.most; };
  for_each_query(grid, lists.table, may_be_cut, [&](const Query& query) {
    number_neighbors(lists.table, lists.cloud, query, lists.most, [&](u32 n, u32 point) {
      if (n == lists.most - 1) lists.lasts[query.own.index] = point;
    });
  });
  grid.sync();
  ReachSolver<CutLists>(p.reach, lists, lists.cloud).run(grid);
}

struct alignas(16) List {
  u64 start, length;
};

// A caller's lists, which may hold anything.
struct GivenLists {
  View<1> neighbors;
  Alarm bad_neighbors;
  Array<List> checked;  // Of each point, and inside `neighbors`.

  DEVICE u32 last(u32) const { return kNone; }

  // A miss in a list that does not ascend only makes the edge count as one way.
  DEVICE bool lists_back(u32 i, u32 j) const {
    List list = checked[j];
    while (list.length > 1) {
      const u64 half = list.length / 2;
      if (neighbors.get_integer(list.start + half) <= i) list.start += half;
      list.length -= half;
    }
    return list.length == 1 && neighbors.get_integer(list.start) == i;
  }

  template <typename Each>
  DEVICE void for_each_edge(u32 i, Each each) const {
    const List list = checked[i];
    bool is_wild = false;
    for (u64 first = 0; first < list.length; first += kBatch * kLanes) {
      Batch batch;
#pragma unroll
      for (u32 k = 0; k < kBatch; ++k) {
        const u64 n = first + k * kLanes + lane_id();
        const u64 point = n < list.length ? neighbors.get_integer(list.start + n) : i;
        is_wild |= point >= checked.length;
        batch.points[k] = point < checked.length && point != i ? point : kNone;
      }
      if (each(batch)) break;
    }
    if (is_wild) bad_neighbors.raise();
  }

  template <typename Wanted, typename Visit>
  DEVICE void for_each_point(const Grid& grid, Wanted wanted, Visit visit) const {
    for (u32 first = grid.warp(); first < checked.length; first += kLanes * grid.warps()) {
      const u32 own = first + lane_id() * grid.warps();
      for (u32 lanes = lanes_where(own < checked.length && wanted(own)); lanes != 0;
           lanes &= lanes - 1) {
        const u32 i = first + first_lane(lanes) * grid.warps();
        visit(i, [&](auto each) { for_each_edge(i, each); });
      }
    }
  }
};

struct GivenParams {
  Cloud cloud;
  View<2> spans;
  Alarm bad_spans;
  GivenLists lists;
  GridSpace grid;
  Reach reach;
};

INB_KERNEL(reach_in_given_lists, GivenParams, kBlockThreads, 1) {
  Grid grid(p.grid);
  const u64 room = p.lists.neighbors.shape[0];
  grid.for_each(p.cloud.size, [&](u32 i) {
    const u64 start = p.spans.get_integer(i, 0), length = p.spans.get_integer(i, 1);
    const bool is_inside = length == 0 || (start <= room && length <= room - start);
    if (!is_inside) p.bad_spans.raise();
    p.lists.checked[i] = {start, is_inside ? length : 0};
    ReachSolver<GivenLists>::start(p.reach, i);
  });
  grid.sync();
  ReachSolver<GivenLists>(p.reach, p.lists, p.cloud).run(grid);
}
