// HAIS's aggregation of clusters: fragments join the nearest primary, found through a spatial hash.
#pragma once

#include "common/alarm.cuh"
#include "common/sort.cuh"
#include "points/cells.cuh"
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
  Buckets buckets;
  Array<u32> filed;  // Primaries, in the order of the buckets.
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
      : p_(p), s_(p.scratch), clusters_(s_.counts[0]) {}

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
    if (p_.joining != kNever) file_primaries(grid);
    grid.sync();
    grid.for_each_in_step(clusters_, [&](u32 cluster, bool valid) {
      const u32 target = valid ? find_target(cluster) : kNone;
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

  // Also numbers the primaries, and clears the buckets. Ends with a barrier.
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
          if (primary) s_.numbers[cluster] = before;
        });
    buckets_ = 1u << bit_length(primaries_);
    s_.buckets.clear(grid, buckets_);
    grid.sync();
  }

  // No fragment joins a primary beyond its class's longest reach, so a search can stop there.
  DEVICE float search_radius(i64 label) const {
    return 1.001f * fminf(__uint_as_float(s_.longest_reaches[label]), kFurthest);
  }

  static DEVICE i32 cell(float position, float radius) {
    return __float2int_rd(position * (0.5f / radius));
  }

  DEVICE u32 bucket(u32 family, i32 x, i32 y, i32 z) const {
    return mix(mix(mix(mix(family, x), y), z), 0) & (buckets_ - 1);
  }

  DEVICE void file_primaries(Grid& grid) const {
    const auto bucket_of = [&](u32 cluster) {
      const float4 centre = s_.centres[cluster];
      if (s_.roles[cluster] != kPrimary || !is_finite(centre)) return kNone;
      const u32 family = mix_wide(mix_wide(0, label(cluster)), scene(cluster));
      const float radius = search_radius(label(cluster));
      return bucket(family, cell(centre.x, radius), cell(centre.y, radius), cell(centre.z, radius));
    };
    s_.buckets.fill(grid, buckets_, clusters_, bucket_of,
                    [&](u32 position, u32 cluster) { s_.filed[position] = cluster; });
  }

  DEVICE u32 find_target(u32 cluster) const {
    const u32 role = s_.roles[cluster];
    if (role == kPrimary) return s_.numbers[cluster];
    const float4 centre = s_.centres[cluster];
    if (role == kIgnored || p_.joining == kNever || !is_finite(centre)) return kNone;

    const i64 own_label = label(cluster), own_scene = scene(cluster);
    const u32 family = mix_wide(mix_wide(0, own_label), own_scene);
    const float radius = search_radius(own_label);
    if (radius == 0.f) return kNone;
    const auto first = [&](float position) -> i64 { return cell(position - radius, radius); };
    const auto last = [&](float position) -> i64 { return cell(position + radius, radius); };
    u32 nearest = kNone;
    float least = kFurthest * kFurthest;
    for (i64 z = first(centre.z); z <= last(centre.z); ++z) {
      for (i64 y = first(centre.y); y <= last(centre.y); ++y) {
        for (i64 x = first(centre.x); x <= last(centre.x); ++x) {
          const Span span = s_.buckets.span(bucket(family, x, y, z));
          for (u32 i = span.begin; i < span.end; ++i) {
            const u32 primary = s_.filed[i];
            const float distance = squared_distance(centre, s_.centres[primary]);
            const bool wins_tie = distance == least && nearest != kNone && primary < nearest;
            if ((distance < least || wins_tie) && distance <= radius * radius &&
                label(primary) == own_label && scene(primary) == own_scene) {
              nearest = primary;
              least = distance;
            }
          }
        }
      }
    }
    if (nearest == kNone) return kNone;
    const float reach = s_.centres[nearest].w;
    return least < reach * reach ? s_.numbers[nearest] : kNone;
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
  u32 clusters_;
  u32 primaries_ = 0, buckets_ = 0;
};
