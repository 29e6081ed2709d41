// Hashing, and grouping items by bucket. Order within a bucket varies from run to run, so no result
// may depend on it.
#pragma once

#include "common/grid.cuh"

// Folds one more word into a hash.
DEVICE u32 mix(u32 hash, u32 word) {
  hash = (hash ^ word) * 0x9E3779B1u;
  return hash ^ hash >> 15;
}

DEVICE u32 mix_wide(u32 hash, i64 word) { return mix(mix(hash, low_of(word)), high_of(word)); }

struct Buckets {
  Array<u32> starts;     // One for each bucket, and the total.
  Array<uint2> tickets;  // For each item: its bucket, and its turn there.

  DEVICE Buckets copy(u32 which) const { return {starts.copy(which), tickets.copy(which)}; }
  DEVICE Span span(u32 bucket) const { return {starts[bucket], starts[bucket + 1]}; }

  // A barrier must come between this and `fill`.
  DEVICE void clear(const Grid& grid, u32 buckets) const {
    grid.for_each(buckets + 1, [&](u32 bucket) { starts[bucket] = 0; });
  }

  // Calls place(position, item) for each item whose bucket_of(item) is not kNone, and returns their
  // number. No barrier follows the last place.
  template <typename BucketOf, typename Place>
  DEVICE u32 fill(Grid& grid, u32 buckets, u32 items, BucketOf bucket_of, Place place) const {
    grid.for_each_in_step(items, [&](u32 item, bool valid) {
      const u32 bucket = valid ? bucket_of(item) : kNone;
      const u32 turn = warp_take_turns(starts, bucket, 1);
      if (valid) tickets[item] = make_uint2(bucket, turn);
    });
    grid.sync();
    const u32 total = grid.scan(
        buckets + 1, [&](u32 bucket) { return starts[bucket]; },
        [&](u32 bucket, u32 before, u32) { starts[bucket] = before; });
    grid.sync();
    grid.for_each(items, [&](u32 item) {
      const uint2 ticket = tickets[item];
      if (ticket.x != kNone) place(starts[ticket.x] + ticket.y, item);
    });
    return total;
  }
};
