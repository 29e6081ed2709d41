// HAIS's aggregation of clusters: fragments join the nearest primary, found through a tree of
// bounds.
#pragma once

#include "common/alarm.cuh"
#include "common/sort.cuh"
#include "points/cells.cuh"
#include "points/curve.cuh"
#include "points/segments.cuh"

// No fragment joins a primary whose centre is this far from its own.
FOR_HOST constexpr float kFurthest = 100.f;

enum Role : u32 { kIgnored, kFragment, kKeptFragment, kPrimary };

// What becomes of a fragment that is within reach of a primary.
enum Joining : u32 { kJoinAndList, kJoinOnly, kNever };

// Arrays are by cluster unless noted.
struct AggregateScratch {
  GridSpace grid;
  SortSpace sort;
  Segments clusters;
  Array<u32> counts;      // Of clusters and members, from the first kernel.
  Array<u32> cluster_of;  // By point.
  Array<float4> centres;  // w is how near a fragment must be to join, for a primary.
  Array<u32> roles;
  Array<u32> numbers;          // A primary's number among them, or a kept fragment's offset.
  Array<u32> targets;          // The number of the primary that its points end up in, or kNone.
  Array<u32> sizes;            // By primary: its points, with those that joined.
  Array<u32> longest_reaches;  // By class, as the bits of a float.
  // The primaries are ordered by their *family*, a hash of their label and scene, and then by
  // place.
  Array<u64> curve;
  BoundsTree<PointBounds> tree;
};

struct AggregateParams {
  Cloud cloud;
  View<1> class_sizes, class_radii, members, offsets, count;
  Alarm bad_labels, bad_tables;
  i64 ignore_index;
  AggregateScratch scratch;
  Joining joining;
  u32 has_ignore_index;
};

class Aggregator {
 public:
  DEVICE explicit Aggregator(const AggregateParams& p)
      : p_(p), s_(p.scratch), curve_(s_.curve), clusters_(s_.counts[0]) {}

  DEVICE void run(Grid& grid, SortShared& shared) {
    grid.for_each(s_.longest_reaches.length, [&](u64 label) { s_.longest_reaches[label] = 0; });
    const View<2> centres = {reinterpret_cast<u8*>(s_.centres.data),
                             {clusters_, 3},
                             {sizeof(float4), sizeof(float)},
                             sizeof(float),
                             kF32,
                             false};
    SegmentReducer<Format<float, kAnyAlignment>, 1>(s_.clusters, p_.cloud.xyz, centres, kMean)
        .run(grid, clusters_);
    assign_roles(grid);
    if (p_.joining != kNever) file_primaries(grid, shared);
    grid.sync();
    grid.for_each_in_step(clusters_, [&](u32 cluster, bool valid) {
      const u32 target = find_target(valid ? cluster : kNone);
      if (valid) s_.targets[cluster] = target;
      if (target != kNone && p_.joining == kJoinOnly && s_.roles[cluster] == kKeptFragment) {
        s_.roles[cluster] = kFragment;
      }
      warp_take_turns(s_.sizes, target, valid ? s_.clusters.size(cluster) : 0);
    });
    grid.sync();
    write_output(grid, shared);
  }

 private:
  DEVICE u32 seed(u32 cluster) const { return s_.clusters.rows[s_.clusters.starts[cluster]]; }
  DEVICE i64 label(u32 cluster) const { return p_.cloud.labels.get_integer(seed(cluster)); }
  DEVICE i64 scene(u32 cluster) const { return p_.cloud.scenes.get_integer(seed(cluster)); }

  // Also numbers the primaries, and lists them. Ends with a barrier.
  DEVICE void assign_roles(Grid& grid) {
    grid.for_each(clusters_, [&](u32 cluster) {
      const i64 own = label(cluster);
      const u32 size = s_.clusters.size(cluster);
      Role role = kIgnored;
      const bool is_padding = p_.has_ignore_index && own == p_.ignore_index;
      if (!is_padding && 0 <= own && own < p_.class_sizes.shape[0]) {
        const double usual = p_.class_sizes.get<float>(own);
        if (isnan(usual) || isnan(p_.class_radii.get<float>(own))) p_.bad_tables.raise();
        const auto at_least = [&](double share) {
          return static_cast<float>(size) >= static_cast<float>(share * usual);
        };
        role = at_least(0.3) ? kPrimary : at_least(0.05) ? kKeptFragment : kFragment;
      } else if (!is_padding) {
        p_.bad_labels.raise();
      }
      const float by_size = static_cast<float>(0.01 * sqrt(static_cast<double>(size)));
      const float reach = role == kPrimary ? fmaxf(by_size, p_.class_radii.get<float>(own)) : 0.f;
      s_.centres[cluster].w = reach;
      if (role == kPrimary) atomicMax(&s_.longest_reaches[own], __float_as_uint(reach));
      s_.roles[cluster] = role;
      s_.sizes[cluster] = 0;
    });
    grid.sync();

    primaries_ = grid.scan(
        clusters_, [&](u32 cluster) -> u32 { return s_.roles[cluster] == kPrimary; },
        [&](u32 cluster, u32 before, u32 primary) {
          if (!primary) return;
          s_.numbers[cluster] = before;
          curve_.item(before) = cluster, curve_.item_class(before) = family(cluster);
        });
    grid.sync();
  }

  DEVICE u32 family(u32 cluster) const {
    return mix_wide(mix_wide(0, label(cluster)), scene(cluster));
  }

  DEVICE TreePoint centre(u32 cluster) const {
    const float4 at = s_.centres[cluster];
    return {at.x, at.y, at.z, cluster};
  }

  // Once the order is known, the curve no longer needs its groups.
  DEVICE u32& family_at(u32 position) const { return curve_.group(position); }

  DEVICE void file_primaries(Grid& grid, SortShared& shared) const {
    curve_.order_classes(grid, s_.sort, shared, primaries_, 32,
                         [&](u32 cluster) { return centre(cluster); });
    s_.tree.build(grid, primaries_, [&](u32 position) {
      const u32 primary = curve_.sorted_item(position);
      family_at(position) = family(primary);
      return PointBounds::of(centre(primary));
    });
  }

  DEVICE Span primaries_like(u32 cluster) const {
    const auto count_below = [&](u64 bound) {
      u32 first = 0;
      for (u32 end = primaries_; first < end;) {
        const u32 middle = (first + end) / 2;
        family_at(middle) < bound ? first = middle + 1 : end = middle;
      }
      return first;
    };
    const u64 own = family(cluster);
    return {count_below(own), count_below(own + 1)};
  }

  // No fragment joins a primary beyond its class's longest reach, so only a key below this counts.
  DEVICE u64 farthest_key(u32 fragment) const {
    const float reach = fminf(__uint_as_float(s_.longest_reaches[label(fragment)]), kFurthest);
    return pack(__float_as_uint(reach * reach), 0);
  }

  // The distance and the cluster of the primary at a position, if that is below `best`.
  DEVICE u64 nearer(u32 fragment, u32 position, u64 best) const {
    const u32 primary = curve_.sorted_item(position);
    const float distance = squared_distance(s_.centres[fragment], s_.centres[primary]);
    const u64 key = pack(__float_as_uint(distance), primary);
    return key < best && label(primary) == label(fragment) && scene(primary) == scene(fragment)
               ? key
               : best;
  }

  // A thread tries a few primaries itself, and its warp walks the tree for more.
  DEVICE u32 find_target(u32 cluster) const {
    const u32 role = cluster == kNone ? kIgnored : s_.roles[cluster];
    const bool seeks =
        role != kIgnored && role != kPrimary && p_.joining != kNever && is_finite(centre(cluster));
    const Span like = seeks ? primaries_like(cluster) : Span{};
    const u64 farthest = seeks ? farthest_key(cluster) : 0;
    const bool are_many = like.end - like.begin > kLanes;
    u64 nearest = farthest;
    for (u32 position = like.begin; position < like.end && !are_many; ++position) {
      nearest = nearer(cluster, position, nearest);
    }
    for (u32 lanes = lanes_where(are_many); lanes != 0; lanes &= lanes - 1) {
      const u32 lane = first_lane(lanes);
      const TreePoint at = centre(from_lane(cluster, lane));
      u64 best = from_lane(nearest, lane);
      s_.tree.walk(
          {from_lane(like.begin, lane), from_lane(like.end, lane)},
          [&](const PointBounds& bounds) {
            return pack(__float_as_uint(cloud_gap(bounds, at)), bounds.least_index);
          },
          [&] { return best; },
          [&](u32 position, bool exists) {
            best = least_in_warp(exists ? nearer(at.index, position, best) : best);
          });
      if (lane_id() == lane) nearest = best;
    }
    if (nearest == farthest) return role == kPrimary ? s_.numbers[cluster] : kNone;
    const float reach = s_.centres[low_of(nearest)].w;
    return __uint_as_float(high_of(nearest)) < reach * reach ? s_.numbers[low_of(nearest)] : kNone;
  }

  DEVICE void write_output(Grid& grid, SortShared& shared) const {
    const auto kept_weight = [&](u32 cluster) {
      return s_.roles[cluster] == kKeptFragment ? pack(1, s_.clusters.size(cluster)) : 0;
    };
    const u64 totals = grid.scan(clusters_, kept_weight, [&](u32 cluster, u64 before, u64 kept) {
      if (!kept) return;
      s_.numbers[cluster] = low_of(before);
      p_.offsets.set_integer(low_of(before), high_of(before));
    });
    const u32 points = p_.cloud.size, kept = high_of(totals), kept_points = low_of(totals);
    const u32 primary_points = grid.scan(
        primaries_, [&](u32 primary) { return s_.sizes[primary]; },
        [&](u32 primary, u32 before, u32) {
          p_.offsets.set_integer(kept_points + before, kept + primary);
        });
    if (grid.is_first_thread()) {
      p_.offsets.set_integer(kept_points + primary_points, kept + primaries_);
      p_.count.set_integer(kept + primaries_, 0);
      p_.count.set_integer(kept_points + primary_points, 1);
    }
    grid.for_each(points, [&](u32 position) {
      const u32 cluster = s_.clusters.segment_at[position];
      if (s_.roles[cluster] != kKeptFragment) return;
      const u32 offset = s_.numbers[cluster] + position - s_.clusters.starts[cluster];
      p_.members.set_integer(s_.clusters.rows[position], offset);
    });
    sort(
        grid, s_.sort, shared, points, bit_length(primaries_),
        [&](u32 point, u32) { return min(s_.targets[s_.cluster_of[point]], primaries_); },
        [&](u32 position, u32 point, u32 primary) {
          if (primary < primaries_) p_.members.set_integer(point, kept_points + position);
        });
  }

  const AggregateParams& p_;
  const AggregateScratch& s_;
  const Curve curve_;
  u32 clusters_;
  u32 primaries_ = 0;
};
