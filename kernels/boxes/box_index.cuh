// A spatial hash that finds every core that overlaps a given one and is of a like size.
//
// A core is filed under its tag, the octaves of its sides, and the cell of its centre. The cells of
// a row take consecutive buckets, so a row of a window is one run of entries. A hash collision only
// adds candidates. src/ops/boxes/nms/window.rs has the same windows, for the CPU path.
#pragma once

#include "boxes/nms_rule.cuh"
#include "common/buckets.cuh"

struct IndexSpace {
  Buckets buckets;  // A power of two of them, no fewer than twice the boxes.
  Array<Core> cores;
  Array<u32> ranks;
};

namespace window {

// A cell's side is eight times its octave's least half side, which is about a whole window.
FOR_HOST constexpr u32 kCellShift = 3;
// A core this thin may not be to scale, so its partners can be of any size.
FOR_HOST constexpr float kThin = 0x1p-30f;

DEVICE u32 octave(float length) { return __float_as_uint(length) >> 23; }
DEVICE float octave_start(u32 octave) { return __uint_as_float(octave << 23); }

DEVICE bool is_thin(const Core& core) { return fminf(core.half_w, core.half_h) < kThin; }

// Bytes: its octaves across and down, then 255 minus those. So one maximum gives both ends.
DEVICE u32 octaves_of(const Core& core) {
  const u32 across = octave(core.half_w), down = octave(core.half_h);
  return across | down << 8 | (255 - across) << 16 | (255 - down) << 24;
}

DEVICE i32 cell(float position, u32 octave) {
  return __float2int_rd(position * octave_start(254 - kCellShift - octave));
}

// Whether a core of these octaves can be within `ratio` of this one's area.
DEVICE bool areas_can_be_alike(const Core& own, u32 across, u32 down, float ratio) {
  const float area = own.half_w * own.half_h, least = octave_start(across) * octave_start(down);
  return !(area < 0x1p100f && (least * ratio > area || 4.f * least < area * ratio));
}

// One axis of a search.
struct Axis {
  float centre, half, longest;
  u32 first_octave, octaves;

  DEVICE Axis(float centre, float half, float ratio, u32 least_present, u32 most_present)
      : centre(centre), half(half), longest(half / ratio) {
    first_octave = max(octave(half * ratio), least_present);
    octaves = min(octave(longest), most_present) - first_octave + 1;
  }

  // The first and last cell in which the centre of a partner of this octave can be.
  DEVICE void cells(u32 octave, i32& first, i32& last) const {
    const float distance = half + fminf(octave_start(octave + 1), longest);
    first = cell(centre - distance, octave);
    last = cell(centre + distance, octave);
  }
};

}  // namespace window

class BoxIndex {
 public:
  DEVICE BoxIndex(const IndexSpace& space, u32 team, const Rule& rule)
      : space_(space), rule_(rule), team_(team) {}

  DEVICE u32 entries() const { return entries_; }
  DEVICE void set_entries(u32 count) { entries_ = count; }
  DEVICE Core& core(u32 entry) const { return space_.cores.copy(team_)[entry]; }
  DEVICE u32& rank(u32 entry) const { return space_.ranks.copy(team_)[entry]; }

  // Files the ranks from `first` to `end` whose core exists, which at `most` do. Ends with a
  // barrier.
  template <typename CoreOf, typename TagOf>
  DEVICE void build(Grid& grid, u32 first, u32 end, u32 most, CoreOf core_of, TagOf tag_of) {
    using namespace window;
    const Buckets table = space_.buckets.copy(team_);
    buckets_ = 1u << bit_length(2 * most - 1);
    table.clear(grid, buckets_);
    grid.sync();
    u32 octaves = 0;
    const auto bucket_of = [&](u32 i) {
      const Core own = core_of(first + i);
      if (!own.exists()) return kNone;
      const u32 across = octave(own.half_w), down = octave(own.half_h);
      octaves = __vmaxu4(octaves, octaves_of(own));
      return bucket(tag_of(first + i), across, down, cell(own.x, across), cell(own.y, down));
    };
    entries_ = table.fill(grid, buckets_, end - first, bucket_of, [&](u32 entry, u32 i) {
      core(entry) = core_of(first + i);
      rank(entry) = first + i;
    });
    octaves_ = grid.reduce(octaves, MaxOfEachByte{});
  }

  // One warp lists the candidates of a filed core, some maybe twice: visit(rank) gets one in each
  // lane, or kNone, and returns true in every lane to stop. `parts` warps can share one search,
  // each taking its `part`. Returns whether it reached the end.
  template <typename Visit>
  DEVICE bool search(const Core& own, u32 tag, u32 part, u32 parts, Visit visit) const {
    using namespace window;
    const bool thin = is_thin(own);
    const float ratio = thin ? 0.f : rule_.least_ratio;
    const float area_ratio = thin ? 0.f : rule_.least_area_ratio;
    const Axis x(own.x, own.half_w, ratio, 255 - (octaves_ >> 16 & 255), octaves_ & 255);
    const Axis y(own.y, own.half_h, ratio, 255 - (octaves_ >> 24), octaves_ >> 8 & 255);

    // Three lanes share each pair of octaves, since a window is seldom more rows than that.
    constexpr u32 kRowLanes = 3, kPairsAtOnce = kLanes / kRowLanes;
    const u32 pairs = x.octaves * y.octaves;
    u32 cells_seen = 0;
    for (u32 first_pair = 0; first_pair < pairs; first_pair += kPairsAtOnce) {
      const u32 pair = first_pair + lane_id() / kRowLanes;
      const u32 across = x.first_octave + pair % x.octaves;
      const u32 down = y.first_octave + pair / x.octaves;
      i32 left = 0, right = 0, top = 0, bottom = -1;
      if (lane_id() < kPairsAtOnce * kRowLanes && pair < pairs &&
          areas_can_be_alike(own, across, down, area_ratio)) {
        x.cells(across, left, right);
        y.cells(down, top, bottom);
      }
      const i64 columns = i64{right} - left + 1, rows = i64{bottom} - top + 1;
      const float cells = static_cast<float>(columns) * static_cast<float>(rows);
      // Past as many cells as there are buckets, reading every entry is quicker.
      const bool reads_all = lanes_where(cells + cells_seen > buckets_) != 0;
      if (!reads_all) cells_seen += static_cast<u32>(cells);
      for (u32 row = lane_id() % kRowLanes; lanes_where(row < rows); row += kRowLanes) {
        Span entries{};
        if (reads_all) {
          entries = {0, lane_id() == 0 ? entries_ : 0};
        } else if (row < rows) {
          entries = run(bucket(tag, across, down, left, top + row), columns);
        }
        const bool goes_on = visit_runs(entries, part, parts, [&](u32 entry) {
          const u32 other = entry == kNone ? kNone : rank(entry);
          const Core other_core = entry == kNone ? own : core(entry);
          return visit(own.overlaps(other_core) ? other : kNone);
        });
        if (!goes_on || reads_all) return goes_on;
      }
    }
    return true;
  }

 private:
  DEVICE u32 bucket(u32 tag, u32 across, u32 down, u32 column, u32 row) const {
    return (mix(mix(mix(tag, across << 8 | down), row), 0) + column) & (buckets_ - 1);
  }

  // The entries of consecutive buckets. A run that wraps around ends past `entries_`.
  DEVICE Span run(u32 first, u32 count) const {
    const Array<u32> starts = space_.buckets.starts.copy(team_);
    const u32 last = first + min(count, buckets_);
    return {starts[first], last <= buckets_ ? starts[last] : entries_ + starts[last - buckets_]};
  }

  // Spreads the entries of every lane's run over the lanes.
  template <typename Visit>
  DEVICE bool visit_runs(Span own, u32 part, u32 parts, Visit visit) const {
    // Runs can repeat entries. When they are very long, one pass over all keeps the sum in range.
    if (lanes_where(own.end - own.begin > kNone / (2 * kLanes))) {
      own = lane_id() == 0 ? Span{0, entries_} : Span{};
    }
    const u32 through = warp_inclusive_sum(own.end - own.begin);
    const u32 total = from_lane(through, kLanes - 1);
    for (u32 i = part * kLanes + lane_id(); i - lane_id() < total; i += parts * kLanes) {
      u32 owner = 0;
#pragma unroll
      for (u32 step = kLanes / 2; step > 0; step /= 2) {
        if (from_lane(through, owner + step - 1) <= i) owner += step;
      }
      const u32 entry = from_lane(own.end - through, owner) + i;
      if (visit(i >= total ? kNone : entry < entries_ ? entry : entry - entries_)) return false;
    }
    return true;
  }

  const IndexSpace& space_;
  const Rule& rule_;
  u32 team_;
  u32 buckets_ = 0, entries_ = 0;
  u32 octaves_ = 0;  // The greatest bytes of `octaves_of`.
};
