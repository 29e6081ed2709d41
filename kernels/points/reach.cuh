// Gives each point of a directed graph the lowest point that reaches it, which is the seed that a
// search from every unvisited point in turn would find it from.
//
// Points that list each other are joined by union-find. The few edges that go one way only then
// carry minima between those sets, until none changes. Timing affects the rounds, not the result.
// A long path against the order of the points would take a round a step, so after many rounds one
// warp does the search itself, in linear time.
//
// A graph has these members:
//   for_each_point(grid, wanted, visit)  visit(i, edges) with a whole warp, for each wanted(i).
//                                        edges(f) calls f(batch) until that returns true.
//   for_each_edge(i, f)                  The same as edges(f), for any one point.
//   last(i)                              No point above this is in i's list.
//   lists_back(i, j)                     For a j in i's list: true only if i is in j's.
#pragma once

#include "points/candidates.cuh"
#include "points/forest.cuh"

// All are by point.
struct Reach {
  Forest forest;
  Array<u32> sets;     // The root in the forest, as of the last `flatten`.
  Array<u32> lowest;   // By set: a set that reaches it.
  Array<u32> carried;  // The least seed that the point's edges have carried. 0 if they need not.
  // The result, as `cluster` takes it.
  Array<u32> seeds, sizes;
};

template <typename Graph>
class ReachSolver {
 public:
  // The caller has run `start` on each point, and then a barrier.
  DEVICE ReachSolver(const Reach& space, const Graph& graph, const Cloud& cloud)
      : s_(space), graph_(graph), cloud_(cloud) {}

  DEVICE static void start(const Reach& space, u32 i) {
    space.forest.parents[i] = space.sets[i] = space.lowest[i] = i;
    space.carried[i] = kNone;
    space.sizes[i] = 0;
  }

  DEVICE void run(Grid& grid) const {
    // A few edges of each point join nearly all of a blob, so that the rest are quick to pass over.
#pragma unroll 1
    for (u32 pass = 0; pass < 2; ++pass) {
      join_mutual(grid, pass == 0);
      grid.sync();
      grid.for_each(cloud_.size, [&](u32 i) { s_.sets[i] = s_.forest.root(i); });
      grid.sync();
    }
    bool settled = false;
    for (u32 round = 0; round < min(2048u, 64 + cloud_.size / 32) && !settled; ++round) {
      settled = grid.reduce(carry_seeds(grid), Max{}) == 0;
    }
    if (!settled) search(grid);
    grid.for_each_in_step(cloud_.size, [&](u32 i, bool valid) {
      u32 seed = kNone;
      if (valid) seed = settled ? s_.seeds[i] = best_seed(s_.sets[i]) : s_.seeds[i];
      warp_take_turns(s_.sizes, seed, 1);
    });
  }

 private:
  static constexpr u32 kFewEdges = 4;

  // The sets of a batch's points, or kNone where there is no edge out of `own_set`.
  DEVICE Batch other_sets(const Batch& batch, u32 own_set) const {
    Batch sets;
#pragma unroll
    for (u32 k = 0; k < kBatch; ++k) {
      const u32 set = batch.points[k] == kNone ? own_set : s_.sets[batch.points[k]];
      sets.points[k] = set == own_set ? kNone : set;
    }
    return sets;
  }

  // Calls visit(point, its set) on this lane's edges from `i` into other sets of its label.
  template <typename Visit>
  DEVICE void for_each_crossing(u32 i, u32 own_set, const Batch& batch, Visit visit) const {
    const Batch sets = other_sets(batch, own_set);
    u32 pending = 0;
#pragma unroll
    for (u32 k = 0; k < kBatch; ++k) pending |= u32{sets.points[k] != kNone} << k;
    for (; pending != 0; pending &= pending - 1) {
      u32 j = batch.points[0], set = sets.points[0];
#pragma unroll
      for (u32 k = 1; k < kBatch; ++k) {
        if (k == first_lane(pending)) j = batch.points[k], set = sets.points[k];
      }
      if (cloud_.labels.get_integer(j) == cloud_.labels.get_integer(i)) visit(j, set);
    }
  }

  DEVICE void join_mutual(const Grid& grid, bool only_a_few) const {
    // A point whose list ends below itself leaves a mutual edge to the other end.
    const auto wanted = [&](u32 i) { return i <= graph_.last(i); };
    graph_.for_each_point(grid, wanted, [&](u32 i, auto edges) {
      const u32 own_set = s_.sets[i];
      u32 tried = 0;
      bool one_way = false;
      edges([&](Batch batch) {
        if (only_a_few) {
#pragma unroll
          for (u32& point : batch.points) {
            const u32 votes = lanes_where(point != kNone);
            if (tried + __popc(votes & lanes_below()) >= kFewEdges) point = kNone;
            tried += __popc(votes);
          }
        }
        for_each_crossing(i, own_set, batch, [&](u32 j, u32 set) {
          if (graph_.lists_back(i, j)) {
            s_.forest.join(own_set, set);
          } else {
            one_way = true;
          }
        });
        return tried >= kFewEdges;
      });
      if (lanes_where(one_way) == 0 && !only_a_few && lane_id() == 0) s_.carried[i] = 0;
    });
  }

  // What reaches a set's seed reaches the set, so long paths take few rounds.
  DEVICE u32 best_seed(u32 set) const {
    u32 seed = load_fresh(s_.lowest[set]);
    for (u32 next; (next = load_fresh(s_.lowest[seed])) < seed; seed = next) {
      atomicMin(&s_.lowest[set], next);
    }
    return seed;
  }

  // One round. Returns whether this thread lowered a set's seed.
  DEVICE u32 carry_seeds(const Grid& grid) const {
    u32 lowered = 0;
    const auto has_news = [&](u32 i) {
      const u32 carried = s_.carried[i];
      return carried != 0 && best_seed(s_.sets[i]) < min(carried, graph_.last(i));
    };
    graph_.for_each_point(grid, has_news, [&](u32 i, auto edges) {
      const u32 own_set = s_.sets[i], seed = from_lane(best_seed(own_set), 0);
      edges([&](const Batch& batch) {
        for_each_crossing(i, own_set, batch, [&](u32, u32 set) {
          if (seed < load_fresh(s_.lowest[set])) lowered |= seed < atomicMin(&s_.lowest[set], seed);
        });
        return false;
      });
      if (lane_id() == 0) s_.carried[i] = seed;
    });
    return lowered;
  }

  // Finds every seed anew. Ends with a barrier.
  DEVICE void search(const Grid& grid) const {
    grid.for_each(cloud_.size, [&](u32 i) { s_.seeds[i] = kNone; });
    grid.sync();
    for (u32 first = 0; grid.warp() == 0 && first < cloud_.size;) {
      const u32 i = first + lane_id();
      const u32 unreached = lanes_where(i < cloud_.size && load_fresh(s_.seeds[i]) == kNone);
      if (unreached != 0) search_from(first + first_lane(unreached));
      first += unreached != 0 ? first_lane(unreached) + 1 : kLanes;
    }
    grid.sync();
  }

  DEVICE void search_from(u32 seed) const {
    const Array<u32>& waiting = s_.lowest;
    const i64 label = cloud_.labels.get_integer(seed);
    if (lane_id() == 0) s_.seeds[seed] = waiting[0] = seed;
    __syncwarp();
    for (u32 count = 1; count != 0;) {
      const u32 i = from_lane(load_fresh(waiting[--count]), 0);
      graph_.for_each_edge(i, [&](const Batch& batch) {
#pragma unroll
        for (const u32 j : batch.points) {
          const bool is_new = j != kNone && load_fresh(s_.seeds[j]) == kNone &&
                              cloud_.labels.get_integer(j) == label &&
                              atomicCAS(&s_.seeds[j], kNone, seed) == kNone;
          const u32 votes = lanes_where(is_new);
          if (is_new) waiting[count + __popc(votes & lanes_below())] = j;
          count += __popc(votes);
        }
        return false;
      });
      __syncwarp();
    }
  }

  const Reach& s_;
  const Graph& graph_;
  const Cloud& cloud_;
};
