// The first or the nearest points in a ball, with a warp for each query.
//
// Both are the points with the least *keys*, which hold an index and a distance in one order or the
// other. The warp walks the tree of points/point_tree.cuh from its most promising child on, and
// leaves out each node whose bounds allow no key below the worst that it would keep.

#include "common/shared_memory.cuh"
#include "points/point_tree.cuh"

enum QueryOrder : u32 { kIndex, kDistance, kHeap };

FOR_HOST constexpr u32 kQueryWarps = 8;

struct Querying {
  PointTree tree;
  View<3> queries, indices, distances;
  // `room` keys for each warp of the launch. If it is empty, they are in shared memory.
  Array<u64> lists;
  u32 room;  // A power of two.
  u32 kept;  // With a heap, one more than the result has, to find a tie for the last place.
  float squared_radius, squared_min_radius;
  QueryOrder order;
  bool repeats_first;

  DEVICE u64 key(float distance, u32 index) const {
    const u32 bits = __float_as_uint(distance);
    return order == kIndex ? pack(index, bits) : pack(bits, index);
  }

  DEVICE u64 key(const TreePoint& query, const TreePoint& point) const {
    const float distance = squared_distance(query, point);
    const bool is_outside_hole = distance >= squared_min_radius || distance == 0;
    return distance < squared_radius && is_outside_hole ? key(distance, point.index) : kNoKey;
  }
};

// These two keep the least keys that a warp offers, and leave them in order in `list`.
class KeysInLanes {
 public:
  DEVICE KeysInLanes(const Querying& p, const Array<u64>& list) : list_(list), kept_(p.kept) {}

  DEVICE u64 limit() const { return limit_; }

  DEVICE void offer(u64 key) {
    u32 lanes = lanes_where(key < limit_);
    if (lanes == 0) return;
    if (__popc(lanes) >= kLeastMerged) merge(key), lanes = 0;
    for (; lanes != 0; lanes &= lanes - 1) {
      const u64 added = from_lane(key, first_lane(lanes));
      const u64 below = __shfl_up_sync(kAllLanes, own_, 1);
      if (own_ > added) own_ = lane_id() == 0 ? added : max(below, added);
    }
    limit_ = from_lane(own_, kept_ - 1);
  }

  // Returns how many there are.
  DEVICE u32 finish() const {
    list_[lane_id()] = own_;
    __syncwarp();
    return min(static_cast<u32>(__popc(lanes_where(own_ != kNoKey))), kept_);
  }

 private:
  // Fewer are quicker to insert one by one.
  static constexpr u32 kLeastMerged = 9;

  // Each lane ends with the lesser key of its pair, unless it `takes_greater`.
  DEVICE static u64 exchanged(u64 key, u32 step, bool takes_greater) {
    const u64 other = __shfl_xor_sync(kAllLanes, key, step);
    return (other > key) == takes_greater ? other : key;
  }

  // Bitonic. The new keys are put in falling order, so that the lesser of each lane's two are the
  // least of all.
  DEVICE void merge(u64 key) {
#pragma unroll
    for (u32 run = 2; run <= kLanes; run *= 2) {
#pragma unroll
      for (u32 step = run / 2; step != 0; step /= 2)
        key = exchanged(key, step, !(lane_id() & step) == !(lane_id() & run));
    }
    own_ = min(own_, key);
#pragma unroll
    for (u32 step = kLanes / 2; step != 0; step /= 2)
      own_ = exchanged(own_, step, lane_id() & step);
  }

  const Array<u64> list_;
  const u32 kept_;
  u64 own_ = kNoKey, limit_ = kNoKey;
};

// The list has room for twice the keys that are kept, and is cut back whenever it fills up.
class KeysInList {
 public:
  DEVICE KeysInList(const Querying& p, const Array<u64>& list) : list_(list), kept_(p.kept) {}

  DEVICE u64 limit() const { return limit_; }

  DEVICE void offer(u64 key) {
    const u32 lanes = lanes_where(key < limit_);
    if (key < limit_) list_[size_ + __popc(lanes & lanes_below())] = key;
    size_ += __popc(lanes);
    if (size_ + kLanes > list_.length) finish();
  }

  DEVICE u32 finish() {
    const u32 padded = 1u << bit_length(max(size_, 1u) - 1);
    for (u32 i = size_ + lane_id(); i < padded; i += kLanes) list_[i] = kNoKey;
    __syncwarp();
    sort(padded);
    if (size_ >= kept_) size_ = kept_, limit_ = list_[kept_ - 1];
    __syncwarp();
    return size_;
  }

 private:
  // Bitonic.
  DEVICE void sort(u32 count) const {
#pragma unroll 1
    for (u32 run = 2; run <= count; run *= 2) {
#pragma unroll 1
      for (u32 step = run / 2; step != 0; step /= 2) {
        for (u32 pair = lane_id(); pair < count / 2; pair += kLanes) {
          const u32 i = 2 * pair - (pair & (step - 1));
          const u64 a = list_[i], b = list_[i + step];
          if ((a > b) == ((i & run) == 0)) list_[i] = b, list_[i + step] = a;
        }
        __syncwarp();
      }
    }
  }

  const Array<u64> list_;
  const u32 kept_;
  u32 size_ = 0;
  u64 limit_ = kNoKey;
};

// When searching by distance, the nodes around the query come before all keys, and the tightest of
// them first, since that one has the nearest points. Once no point can be nearer, indices decide.
template <typename Keys>
DEVICE void search(const Querying& p, const TreePoint& query, Span positions, Keys& keys) {
  const auto moved_up = [](u64 key) { return max(key, key + pack(1, 0)); };
  const auto least_key = [&](const PointBounds& bounds) {
    const auto side = [&](u32 axis) { return bounds.high[axis] - bounds.low[axis]; };
    const float gap = squared_gap(bounds, query),
                size = fused_squared_length(side(0), side(1), side(2));
    if (!(gap < p.squared_radius)) return kNoKey;
    const bool is_around = p.order != kIndex && gap == 0 && size > 0 && high_of(keys.limit()) != 0;
    return is_around ? __float_as_uint(size) : moved_up(p.key(gap, bounds.least_index));
  };
  p.tree.bounds.walk(
      positions, least_key, [&] { return moved_up(keys.limit()); },
      [&](u32 position, bool exists) {
        keys.offer(exists ? p.key(query, whole(p.tree.points[position])) : kNoKey);
      });
}

DEVICE bool has_tie(const Array<u64>& list, u32 count) {
  bool found = false;
  for (u32 i = 1 + lane_id(); i < count; i += kLanes)
    found |= high_of(list[i - 1]) == high_of(list[i]);
  return lanes_where(found) != 0;
}

// Puts a key in place of the root of a heap whose greatest distance comes first.
DEVICE void replace_root(const Array<u64>& heap, u32 size, u64 key) {
  u32 at = 0;
  for (u32 child = 1; child < size; at = child, child = 2 * at + 1) {
    child += child + 1 < size && high_of(heap[child + 1]) > high_of(heap[child]);
    if (high_of(key) > high_of(heap[child])) break;
    heap[at] = heap[child];
  }
  heap[at] = key;
}

// The order in which mmcv lists a tie depends on every point that has passed through its heap.
DEVICE void follow_heap(const Querying& p, const TreePoint& query, u32 item, Span rows,
                        const Array<u64>& heap) {
  const u32 size = p.kept - 1;
  __syncwarp();
  for (u32 i = lane_id(); i < size; i += kLanes) heap[i] = kNoKey;
  __syncwarp();
  u32 worst = kNone;
#pragma unroll 1
  for (u32 row = rows.begin + lane_id(); row - lane_id() < rows.end; row += kLanes) {
    const u64 own = row < rows.end ? p.key(query, point_at(p.tree.given, item, row)) : kNoKey;
    for (u32 lanes = lanes_where(high_of(own) < worst); lanes != 0;
         lanes &= (lanes - 1) & lanes_where(high_of(own) < worst)) {
      const u64 key = from_lane(own, first_lane(lanes));
      if (lane_id() == 0) replace_root(heap, size, key), worst = high_of(heap[0]);
      worst = from_lane(worst, 0);
    }
  }
  for (u32 last = size - 1; lane_id() == 0 && last != 0; --last) {
    const u64 moved = heap[last];
    heap[last] = heap[0];
    replace_root(heap, last, moved);
  }
  __syncwarp();
}

DEVICE void store(const Querying& p, u32 item, u32 row, const Array<u64>& list, u32 found,
                  bool is_sound) {
  for (u32 i = lane_id(); i < p.indices.shape[2]; i += kLanes) {
    i64 index = -1;
    float distance = is_sound ? INFINITY : NAN;
    if (i < found || (p.repeats_first && found != 0)) {
      const u64 key = list[i < found ? i : 0];
      index = p.order == kIndex ? high_of(key) : low_of(key);
      distance = __uint_as_float(p.order == kIndex ? low_of(key) : high_of(key));
    }
    p.indices.set_integer(index, item, row, i);
    if (p.distances.present()) p.distances.set(distance, item, row, i);
  }
  __syncwarp();
}

template <typename Keys>
DEVICE void answer_queries(const Querying& p) {
  const u32 warp = blockIdx.x * kQueryWarps + warp_id(), rows = p.tree.result_cuts.rows;
  const u32 queries = static_cast<u32>(p.queries.shape[0]) * rows;
  if (warp >= queries) return;
  u64* const keys_at = p.lists.length == 0 ? dynamic_shared<u64>() + warp_id() * p.room
                                           : &p.lists[u64{warp} * p.room];
  const Array<u64> list = {keys_at, p.room};
  const bool is_sound = p.tree.are_cuts_sound();
#pragma unroll 1
  for (u32 number = warp; number < queries; number += gridDim.x * kQueryWarps) {
    const u32 item = number / rows, row = number % rows, before = item * p.tree.cuts.rows;
    const TreePoint query = point_at(p.queries, item, row);
    const Span cloud = is_sound ? p.tree.cuts.rows_of(p.tree.result_cuts.cloud_of(row)) : Span{};
    Keys keys(p, list);
    if (cloud.begin != cloud.end && is_finite(query))
      search(p, query, {before + cloud.begin, before + cloud.end}, keys);
    const u32 found = keys.finish();
    if (p.order == kHeap && has_tie(list, found)) follow_heap(p, query, item, cloud, list);
    store(p, item, row, list, found, is_sound);
  }
}

INB_KERNEL(query_few_points, Querying, kQueryWarps* kLanes, 4) { answer_queries<KeysInLanes>(p); }
INB_KERNEL(query_many_points, Querying, kQueryWarps* kLanes, 4) { answer_queries<KeysInList>(p); }
