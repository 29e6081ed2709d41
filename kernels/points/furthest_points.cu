// Exact furthest point sampling, with a block for each cloud.
//
// Each thread owns a *bucket* of the tree's leaves, and knows its furthest point. A pick can change
// only the buckets that are nearer to it than that point is to the earlier picks, and their warps
// go through just those. Neighbouring buckets belong to different warps, which share that work.
//
// A *round* makes several picks. Each warp offers its furthest point, and the offers are taken from
// the furthest on, for as long as one pick at a time would have given the same.

#include "points/pick_order.cuh"

struct Picking {
  Array<float> nearest;  // Each point's distance to the picks so far, or -inf if it is out of play.
  View<2> out;
  PickRule rule;
};

// The two greatest keys of some points, and the point that has the first.
struct Furthest {
  u64 key, second;
  TreePoint point;

  DEVICE static Furthest none() { return {0, 0, {0, 0, 0, kNone}}; }

  DEVICE void include(u64 other_key, const TreePoint& other) {
    second = max(second, min(key, other_key));
    if (other_key > key) key = other_key, point = other;
  }

  // By a whole warp. Gives every lane the keys of all, and returns the lane that has the point.
  DEVICE u32 join_lanes() {
    const u64 greatest = greatest_in_warp(key);
    const u32 holder = first_lane(lanes_where(key == greatest));
    second = greatest_in_warp(lane_id() == holder ? second : key);
    key = greatest;
    return holder;
  }
};

struct Round {
  Furthest offers[kBlockWarps];
  // By falling key. The round ends before the first that is in doubt.
  TreePoint picks[kBlockWarps];
  bool is_in_doubt[kBlockWarps];
};

DEVICE Round& this_round() {
  __shared__ Round round;
  return round;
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
    u32 next = picks_.begin, count = 0;
#pragma unroll 1
    for (; next < picks_.end; next += count) {
      apply_picks(count);
      __syncthreads();
      rank_offer(next == picks_.begin);
      __syncthreads();
      const u32 doubted = lanes_where(this_round().is_in_doubt[lane_id()]);
      count = min(doubted == 0 ? kBlockWarps : first_lane(doubted), picks_.end - next);
      if (count == 0) break;
      if (warp_id() == kBlockWarps - 1 && lane_id() < count)
        p_.out.set_integer(this_round().picks[lane_id()].index, item_, next + lane_id());
    }
    for (next += thread_id(); next < picks_.end; next += kBlockThreads)
      p_.out.set_integer(-1, item_, next);
    __syncthreads();
  }

 private:
  DEVICE u32 first_leaf_of(u32 lane) const {
    return first_leaf_ + (lane * kBlockWarps + warp_id()) * bucket_leaves_;
  }

  // Updates the warp's offer. With no picks, it starts every bucket.
  DEVICE void apply_picks(u32 count) {
    const float reach = own_.key == 0 ? -INFINITY : from_ordered_bits(high_of(own_.key));
    u32 near = 0;
#pragma unroll 2
    for (u32 i = 0; i < count; ++i) {
      const TreePoint picked = this_round().picks[i];
      near |= (squared_gap(bounds_, picked) < reach | picked.index == own_.point.index) << i;
    }
    u32 changed = lanes_where(count == 0 ? has_bucket_ : near != 0);
    if (changed == 0 && count != 0) return;
    for (; changed != 0; changed &= changed - 1) {
      const u32 lane = first_lane(changed), picks = from_lane(near, lane);
      bucket_leaves_ == 1 ? update<1>(lane, picks) : update<2>(lane, picks);
    }
    Furthest offer = own_;
    if (lane_id() == offer.join_lanes()) this_round().offers[warp_id()] = offer;
  }

  // By the whole warp, for the bucket of one lane and a bit for each pick that is near it.
  template <u32 kAtOnce>
  DEVICE void update(u32 lane, u32 picks) {
    Furthest best = Furthest::none();
    const u32 first = first_leaf_of(lane) * kLanes + lane_id();
    const u32 end = min(first + bucket_leaves_ * kLanes, positions_.end);
#pragma unroll 1
    for (u32 own = first; own < end; own += kAtOnce * kLanes) {
      TreePoint points[kAtOnce];
      float nearest[kAtOnce];
      const auto exists = [&](u32 k) {
        return positions_.begin <= own + k * kLanes && own + k * kLanes < end;
      };
#pragma unroll
      for (u32 k = 0; k < kAtOnce; ++k) {
        const u32 position = min(max(own + k * kLanes, positions_.begin), end - 1);
        points[k] = p_.tree.points[position];
        nearest[k] = picks != 0 && exists(k) ? p_.nearest[position] : 0;
      }
#pragma unroll 1
      for (u32 left = picks; left != 0; left &= left - 1) {
        const TreePoint picked = this_round().picks[first_lane(left)];
#pragma unroll
        for (u32 k = 0; k < kAtOnce; ++k) {
          nearest[k] = fminf(nearest[k], squared_distance(points[k], picked));
          if (order_.is_exact() && points[k].index == picked.index) nearest[k] = -INFINITY;
        }
      }
#pragma unroll
      for (u32 k = 0; k < kAtOnce; ++k) {
        if (!exists(k)) continue;
        if (picks == 0) nearest[k] = order_.start(points[k]);
        p_.nearest[own + k * kLanes] = nearest[k];
        best.include(order_.key(nearest[k], points[k].index), points[k]);
      }
    }
    const u32 holder = best.join_lanes();
    best.point = {from_lane(best.point.x, holder), from_lane(best.point.y, holder),
                  from_lane(best.point.z, holder), from_lane(best.point.index, holder)};
    if (lane_id() == lane) own_ = best;
  }

  // Each lane compares one offer with the warp's own. An earlier offer puts that in doubt if it
  // would bring it nearer, if its warp has another point that is further, or if it may itself stay
  // further once it is picked, as a point does that is not finite.
  DEVICE void rank_offer(bool is_first_round) const {
    Round& round = this_round();
    const Furthest own = round.offers[warp_id()], other = round.offers[lane_id()];
    const bool is_earlier = other.key > own.key || (other.key == own.key && lane_id() < warp_id());
    const float nearest = from_ordered_bits(high_of(own.key));
    const float distance = squared_distance(own.point, other.point);
    const bool stands =
        other.second < own.key && distance >= nearest && distance < INFINITY && nearest > 0;
    const u32 rank = __popc(lanes_where(is_earlier));
    bool is_in_doubt = lanes_where(is_earlier && !stands) != 0 || own.key == 0;
    if (lane_id() != 0) return;
    TreePoint point = own.point;
    // Upstream starts with the first point, and falls back on it.
    if (!order_.is_exact() && (is_first_round || own.key == 0) && rows_.begin != rows_.end) {
      is_in_doubt = rank != 0;
      if (rank == 0) point = point_at(p_.tree.given, item_, rows_.begin);
    }
    round.picks[rank] = point, round.is_in_doubt[rank] = is_in_doubt;
  }

  const PickingPoints& p_;
  const u32 item_;
  const Span picks_, rows_;
  const PickOrder order_;
  Span positions_;
  u32 first_leaf_, bucket_leaves_;
  bool has_bucket_;
  PointBounds bounds_ = PointBounds::nothing();
  Furthest own_ = Furthest::none();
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

// By the whole block. The greatest key's index, or kNone if that key is 0. Picks take turns with
// two boards, so that one barrier is enough.
DEVICE u32 best_in_block(u64 key, u32 index, u32 pick) {
  __shared__ u64 keys[2][kBlockWarps];
  __shared__ u32 indices[2][kBlockWarps];
  if (lane_id() == first_lane(lanes_where(key == greatest_in_warp(key))))
    keys[pick % 2][warp_id()] = key, indices[pick % 2][warp_id()] = index;
  __syncthreads();
  const u64 listed = keys[pick % 2][lane_id()];
  return indices[pick % 2][first_lane(lanes_where(listed == greatest_in_warp(listed)))];
}

// A matrix has no bounds, so each pick reads its whole row.
INB_KERNEL(pick_furthest_by_matrix, PickingRows, kBlockThreads, 1) {
  const u32 size = p.distances.shape[1];
  const PickOrder order(p.rule, {0, size});
  for (u32 item = blockIdx.x; item < p.out.shape[0]; item += gridDim.x) {
    u32 last = kNone;
#pragma unroll 1
    for (u32 round = 0; round < p.out.shape[1]; ++round) {
      u64 own_key = 0;
      u32 own = kNone;
#pragma unroll 4
      for (u32 i = thread_id(); i < size && (round == 0 || last != kNone); i += kBlockThreads) {
        float& nearest = p.nearest[item * size + i];
        nearest =
            round == 0 ? order.start() : fminf(nearest, p.distances.get<float>(item, last, i));
        if (order.is_exact() && i == last) nearest = -INFINITY;
        const u64 key = order.key(nearest, i);
        if (key > own_key) own_key = key, own = i;
      }
      last = best_in_block(own_key, own, round);
      if (last == kNone && !order.is_exact() && size != 0) last = 0;
      if (thread_id() == 0) p.out.set_integer(static_cast<i32>(last), item, round);
    }
    __syncthreads();
  }
}
