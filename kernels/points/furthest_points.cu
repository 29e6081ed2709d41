// Exact furthest point sampling, with a block for each cloud and one barrier for each pick.
//
// Each thread owns a *bucket* of the tree's leaves, and knows its furthest point. A pick can change
// only the buckets that are nearer to it than that point is to the earlier picks, and their warps
// go through just those. Neighbouring buckets belong to different warps, which share that work.

#include "points/point_tree.cuh"

// All but the first are upstream's, and differ in the threads of its block.
enum PickRule : u32 { kExact, kMmcv, kStacked, kPointnet2 };

FOR_HOST constexpr float kUpstreamStart = 1e10f;
FOR_HOST constexpr double kPointnet2Origin = 1e-3;

struct Picking {
  Array<float> nearest;  // Each point's distance to the picks so far, or -inf if it is out of play.
  View<2> out;
  PickRule rule;
};

// Orders the points of one cloud. The greatest key is picked next, unless it is 0.
class PickOrder {
 public:
  DEVICE PickOrder(PickRule rule, Span rows) : rule_(rule), first_(rows.begin) {
    const u32 of_size = bit_length(max(rows.end - rows.begin, 1u)) - 1;
    thread_bits_ = rule == kExact     ? 0
                   : rule == kStacked ? 10
                                      : min(of_size, rule == kMmcv ? 10u : 9u);
  }

  DEVICE bool is_exact() const { return rule_ == kExact; }
  DEVICE float start() const { return is_exact() ? INFINITY : kUpstreamStart; }

  DEVICE float start(const TreePoint& p) const {
    const bool is_skipped =
        rule_ == kPointnet2 && fused_squared_length(p.x, p.y, p.z) <= kPointnet2Origin;
    return is_skipped || (is_exact() && !is_finite(p)) ? -INFINITY : start();
  }

  // Upstream's tree of threads gives a tie to the least thread number when read backwards.
  DEVICE u64 key(float nearest, u32 index) const {
    const u32 own = index - first_, thread = own & ((1u << thread_bits_) - 1);
    const u32 rank = __brev(thread) | own >> thread_bits_;
    return nearest > (is_exact() ? -INFINITY : -1.f) ? pack(ordered_bits(nearest), ~rank) : 0;
  }

 private:
  const PickRule rule_;
  const u32 first_;
  u32 thread_bits_;
};

struct Pick {
  u64 key;
  TreePoint point;
};

DEVICE bool leads_warp(u64 key) {
  return lane_id() == first_lane(lanes_where(key == greatest_in_warp(key)));
}

// By the whole block. Rounds take turns with two boards, so that one barrier is enough.
DEVICE Pick best_in_block(const Pick& own, bool is_leader, u32 round) {
  __shared__ u64 keys[2][kBlockWarps];
  __shared__ TreePoint points[2][kBlockWarps];
  if (is_leader) keys[round % 2][warp_id()] = own.key, points[round % 2][warp_id()] = own.point;
  __syncthreads();
  const u64 listed = keys[round % 2][lane_id()], best = greatest_in_warp(listed);
  return {best, points[round % 2][first_lane(lanes_where(listed == best))]};
}

struct PickingPoints : Picking {
  PointTree tree;
};

class CloudSampler {
 public:
  DEVICE CloudSampler(const PickingPoints& p, u32 item, u32 cloud)
      : p_(p),
        item_(item),
        picks_(p.tree.result_cuts.rows_of(cloud)),
        rows_(p.tree.cuts.rows_of(cloud)),
        order_(p.rule, rows_) {
    const u32 before = item * p.tree.cuts.rows;
    positions_ = {before + rows_.begin, before + rows_.end};
    first_leaf_ = positions_.begin / kLanes;
    const u32 end = rows_.begin == rows_.end ? first_leaf_ : ceil_div(positions_.end, kLanes);
    bucket_leaves_ = ceil_div(end - first_leaf_, kBlockThreads);
    const u32 first = first_leaf_of(lane_id());
    has_bucket_ = first < end;
    for (u32 leaf = first; leaf < min(first + bucket_leaves_, end); ++leaf) {
      const PointBounds other = p.tree.bounds.node(0, leaf);
#pragma unroll
      for (u32 axis = 0; axis < 3; ++axis) {
        bounds_.low[axis] = fminf(bounds_.low[axis], other.low[axis]);
        bounds_.high[axis] = fmaxf(bounds_.high[axis], other.high[axis]);
      }
    }
  }

  DEVICE void pick_all() {
    Pick last = {};
    bool is_leader = lane_id() == 0;
#pragma unroll 1
    for (u32 round = 0; round < picks_.end - picks_.begin; ++round) {
      const bool is_near = ordered_bits(squared_gap(bounds_, last.point)) < high_of(own_.key);
      const bool held_it = order_.is_exact() && own_.key == last.key && last.key != 0;
      u32 changed = lanes_where(round == 0 ? has_bucket_ : is_near || held_it);
      if (changed != 0) {
        for (; changed != 0; changed &= changed - 1) update(first_lane(changed), round, last.point);
        is_leader = leads_warp(own_.key);
      }
      last = best_in_block(own_, is_leader, round);
      bool exists = last.key != 0;
      if (!order_.is_exact() && (round == 0 || !exists) && rows_.begin != rows_.end)
        last.point = point_at(p_.tree.given, item_, rows_.begin), exists = true;
      if (thread_id() == kBlockThreads - 1)
        p_.out.set_integer(exists ? i64{last.point.index} : -1, item_, picks_.begin + round);
    }
    __syncthreads();
  }

 private:
  DEVICE u32 first_leaf_of(u32 lane) const {
    return first_leaf_ + (lane * kBlockWarps + warp_id()) * bucket_leaves_;
  }

  // By the whole warp, for the bucket of one lane.
  DEVICE void update(u32 lane, u32 round, const TreePoint& picked) {
    Pick best = {};
    const u32 first = first_leaf_of(lane) * kLanes + lane_id();
#pragma unroll 2
    for (u32 leaf = 0; leaf < bucket_leaves_; ++leaf) {
      const u32 position = first + leaf * kLanes;
      if (position < positions_.begin || position >= positions_.end) continue;
      const TreePoint point = p_.tree.points[position];
      float& stored = p_.nearest[position];
      float nearest =
          round == 0 ? order_.start(point) : fminf(stored, squared_distance(point, picked));
      if (order_.is_exact() && round != 0 && point.index == picked.index) nearest = -INFINITY;
      stored = nearest;
      const u64 key = order_.key(nearest, point.index);
      if (key > best.key) best = {key, point};
    }
    const u64 key = greatest_in_warp(best.key);
    const u32 holder = first_lane(lanes_where(best.key == key));
    const TreePoint point = {from_lane(best.point.x, holder), from_lane(best.point.y, holder),
                             from_lane(best.point.z, holder), from_lane(best.point.index, holder)};
    if (lane_id() == lane) own_ = {key, point};
  }

  const PickingPoints& p_;
  const u32 item_;
  const Span picks_, rows_;
  const PickOrder order_;
  Span positions_;
  u32 first_leaf_, bucket_leaves_;
  bool has_bucket_;
  PointBounds bounds_ = PointBounds::nothing();
  Pick own_ = {};
};

INB_KERNEL(pick_furthest, PickingPoints, kBlockThreads, 1) {
  const u32 clouds = p.tree.cuts.clouds(), picks = p.out.shape[1];
  if (!p.tree.are_cuts_sound()) {
    for (u32 i = blockIdx.x * kBlockThreads + thread_id(); i < p.out.shape[0] * picks;
         i += gridDim.x * kBlockThreads) {
      p.out.set_integer(-1, i / picks, i % picks);
    }
    return;
  }
  for (u32 task = blockIdx.x; task < p.out.shape[0] * clouds; task += gridDim.x)
    CloudSampler(p, task / clouds, task % clouds).pick_all();
}

struct PickingRows : Picking {
  View<3> distances;
};

// A matrix has no bounds, so each pick reads its whole row.
INB_KERNEL(pick_furthest_by_matrix, PickingRows, kBlockThreads, 1) {
  const u32 size = p.distances.shape[1];
  const PickOrder order(p.rule, {0, size});
  for (u32 item = blockIdx.x; item < p.out.shape[0]; item += gridDim.x) {
    u32 last = kNone;
#pragma unroll 1
    for (u32 round = 0; round < p.out.shape[1]; ++round) {
      Pick own = {};
#pragma unroll 4
      for (u32 i = thread_id(); i < size && (round == 0 || last != kNone); i += kBlockThreads) {
        float& nearest = p.nearest[item * size + i];
        nearest =
            round == 0 ? order.start() : fminf(nearest, p.distances.get<float>(item, last, i));
        if (order.is_exact() && i == last) nearest = -INFINITY;
        const u64 key = order.key(nearest, i);
        if (key > own.key) own.key = key, own.point.index = i;
      }
      const Pick best = best_in_block(own, leads_warp(own.key), round);
      last = best.key != 0 ? best.point.index : order.is_exact() || size == 0 ? kNone : 0;
      if (thread_id() == 0) p.out.set_integer(static_cast<i32>(last), item, round);
    }
    __syncthreads();
  }
}
