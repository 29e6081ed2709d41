// The three nearest points of a small cloud, as interpolation needs, with a thread for each query.
//
// Trying every point takes less time than a warp's walk down a tree. Most are ruled out by a
// cheaper form of the squared distance, |p|² - 2 p·q + |q|², with room for its rounding.

#include "points/point_tree.cuh"

FOR_HOST constexpr u32 kNearestThreads = 128;
FOR_HOST constexpr u32 kMostNearest = 3;
constexpr u32 kStagedPoints = 512;
// Each term of the cheaper form is this much smaller, which is more than all its roundings.
constexpr float kShrunk = 1 - 0x1p-19f;
// Beyond this squared length, that form could overflow, and rules nothing out.
constexpr float kGreatestLength = 1e30f;

struct NearestOfFew {
  View<3> points, queries, indices, distances;
  float squared_radius;
  bool repeats_first;
};

class NearestPoints {
 public:
  // The last place always holds the worst that is kept. Any spare ones come first.
  DEVICE NearestPoints(const NearestOfFew& p, const TreePoint& query)
      : p_(p), query_(query), spare_(kMostNearest - static_cast<u32>(p.indices.shape[2])) {
#pragma unroll
    for (u32 i = 0; i < kMostNearest; ++i)
      distances_[i] = i < spare_ ? -1 : p.squared_radius, indices_[i] = kNone;
    length_ = fused_squared_length(query.x, query.y, query.z);
    const float factor = length_ < kGreatestLength ? -2 : 0;
    factors_[0] = factor * query.x, factors_[1] = factor * query.y, factors_[2] = factor * query.z;
    set_bound();
  }

  DEVICE static float4 cheaper_form(const TreePoint& point) {
    const float length = fused_squared_length(point.x, point.y, point.z);
    if (length < kGreatestLength) return make_float4(point.x, point.y, point.z, length * kShrunk);
    return make_float4(0, 0, 0, is_finite(point) ? -INFINITY : INFINITY);
  }

  DEVICE bool may_keep(const float4& form) const {
    return fmaf(form.x, factors_[0], fmaf(form.y, factors_[1], fmaf(form.z, factors_[2], form.w))) <
           bound_;
  }

  // By rising index.
  DEVICE void offer(const TreePoint& point) {
    const float distance = squared_distance(query_, point);
#pragma unroll
    for (u32 i = kMostNearest; i-- != 0;) {
      if (i + 1 < kMostNearest && distance < distances_[i])
        distances_[i + 1] = distances_[i], indices_[i + 1] = indices_[i];
      if (distance < distances_[i]) distances_[i] = distance, indices_[i] = point.index;
    }
  }

  DEVICE void set_bound() {
    const float worst = fmaf(distances_[kMostNearest - 1], 2 - kShrunk, 0x1p-120f);
    bound_ = length_ < kGreatestLength ? worst - length_ * kShrunk : INFINITY;
  }

  DEVICE void store(u32 item, u32 row) const {
    u32 padding_index = kNone;
    float padding_distance = INFINITY;
#pragma unroll
    for (u32 i = 0; i < kMostNearest; ++i) {
      if (i < spare_) continue;
      const u32 index = indices_[i] == kNone ? padding_index : indices_[i];
      const float distance = indices_[i] == kNone ? padding_distance : distances_[i];
      if (i == spare_ && p_.repeats_first) padding_index = index, padding_distance = distance;
      p_.indices.set_integer<kInlineUsual>(static_cast<i32>(index), item, row, i - spare_);
      if (p_.distances.present())
        p_.distances.set_real<kInlineUsual>(distance, item, row, i - spare_);
    }
  }

 private:
  const NearestOfFew& p_;
  const TreePoint query_;
  const u32 spare_;
  float length_, factors_[3], bound_;
  float distances_[kMostNearest];
  u32 indices_[kMostNearest];
};

INB_KERNEL(nearest_of_few, NearestOfFew, kNearestThreads, 4) {
  __shared__ TreePoint points[kStagedPoints];
  __shared__ float4 forms[kStagedPoints];
  const u32 size = p.points.shape[1], rows = p.queries.shape[1],
            blocks = ceil_div(rows, kNearestThreads);
  for (u32 task = blockIdx.x; task < p.queries.shape[0] * blocks; task += gridDim.x) {
    const u32 item = task / blocks, row = task % blocks * kNearestThreads + thread_id();
    NearestPoints nearest(p, point_at(p.queries, item, min(row, rows - 1)));
#pragma unroll 1
    for (u32 first = 0; first < size; first += kStagedPoints) {
      __syncthreads();
#pragma unroll
      for (u32 i = thread_id(); i < kStagedPoints; i += kNearestThreads) {
        points[i] = first + i < size ? point_at(p.points, item, first + i)
                                     : TreePoint{NAN, NAN, NAN, kNone};
        forms[i] = NearestPoints::cheaper_form(points[i]);
      }
      __syncthreads();
#pragma unroll 1
      for (u32 i = 0; i < min(size - first, kStagedPoints); i += kLanes) {
        // Each lane marks its points first, so that all lanes then offer theirs together.
        u32 marked = 0;
#pragma unroll
        for (u32 k = 0; k < kLanes; ++k) {
          if (nearest.may_keep(forms[i + k])) marked |= 1u << k;
        }
        for (; marked != 0; marked &= marked - 1) nearest.offer(points[i + first_lane(marked)]);
        nearest.set_bound();
      }
    }
    if (row < rows) nearest.store(item, row);
  }
}
