// Connected components of a cloud in one launch, and their aggregation in a second.
//
// Points go into cells of side just under radius / sqrt(3), each of which is already connected, so
// a dense blob is the cheap case. Cells are joined by union-find. A cluster's root is its lowest
// point whatever the timing, and a stable sort lists the members, so the result is always the same.

#define INB_REREAD_THREAD_ID

#include "points/aggregate.cuh"
#include "points/links.cuh"

struct ClusterScratch {
  GridSpace grid;
  SortSpace sort;
  Cells cells;
  Forest forest;
  Crowded crowded;
  Array<u32> root_of;  // By leader, or by point if an earlier launch has found the roots.
  Array<u32> sizes;    // By root: its cluster's size, then its number, or kNone if it is left out.
};

struct ClusterOutputs {
  View<1> members, offsets, count, warnings;
  // For aggregation, else absent: the cluster at each position of `members`, and of each point.
  View<1> cluster_at, cluster_of;
};

struct ClusterParams {
  Cloud cloud;
  ClusterOutputs out;
  ClusterScratch scratch;
  u32 min_size;  // At least 1.
  u32 has_roots;
};

// Ends with a barrier.
DEVICE void find_roots(Grid& grid, const ClusterParams& p, SortShared& shared) {
  const ClusterScratch& s = p.scratch;
  if (grid.is_first_thread()) s.crowded.count[0] = 0;
  grid.for_each(p.cloud.size, [&](u32 i) {
    s.forest.parents[i] = i;
    s.sizes[i] = 0;
  });
  const u32 cells = s.cells.build(grid, p.cloud, p.out.warnings);
  Linker(p.cloud, s.cells, s.forest, s.crowded).run(grid, s.sort, shared, cells);

  grid.for_each_in_step(cells, [&](u32 cell, bool valid) {
    u32 root = kNone;
    Span own{};
    if (valid) {
      const u32 leader = s.cells.leaders[cell];
      own = s.cells.buckets.span(leader);
      root = s.root_of[leader] = s.forest.root(leader);
    }
    warp_take_turns(s.sizes, root, own.end - own.begin);
  });
  grid.sync();
}

INB_KERNEL(cluster, ClusterParams, kBlockThreads, 1) {
  __shared__ SortShared shared;
  const ClusterScratch& s = p.scratch;
  const u32 points = p.cloud.size;
  Grid grid(s.grid);
  if (!p.has_roots) find_roots(grid, p, shared);

  const u64 totals = grid.scan(
      points, [&](u32 i) { return s.sizes[i] >= p.min_size ? pack(1, s.sizes[i]) : 0; },
      [&](u32 i, u64 before, u64 listed) {
        s.sizes[i] = listed ? high_of(before) : kNone;
        if (listed) p.out.offsets.set_integer(low_of(before), high_of(before));
      });
  const u32 clusters = high_of(totals), members = low_of(totals);
  if (grid.is_first_thread()) {
    p.out.offsets.set_integer(members, clusters);
    p.out.count.set_integer(clusters, 0);
    p.out.count.set_integer(members, 1);
  }
  grid.sync();

  sort(
      grid, s.sort, shared, points, bit_length(clusters),
      [&](u32 i, u32) {
        return min(s.sizes[s.root_of[p.has_roots ? i : s.cells.leader_of[i]]], clusters);
      },
      [&](u32 position, u32 i, u32 number) {
        if (number == clusters) return;
        p.out.members.set_integer(i, position);
        p.out.cluster_at.set_integer(number, position);
        p.out.cluster_of.set_integer(number, i);
      });
}

INB_KERNEL(aggregate, AggregateParams, kBlockThreads, 1) {
  __shared__ SortShared shared;
  Grid grid(p.scratch.grid);
  Aggregator(p).run(grid, shared);
}
