// A spatial hash that finds every box that could be over an IoU threshold with a given one.
//
// A box is filed under its group, the octaves of its width and height, and the cell of its centre.
// The cells of a row take consecutive buckets, so a row of a window is one run of entries. A hash
// collision only adds candidates. src/ops/boxes/nms/window.rs derives the bounds, for the CPU path.
#pragma once

#include "common/buckets.cuh"

// Laid out as `Reach` in src/ops/boxes/nms/window.rs.
struct Reach {
  float least_ratio;  // Just under the threshold; negative when even disjoint boxes suppress.
  i32 cell_shift;     // A cell's side is 2^cell_shift times its octave's least length.
};

// Laid out as `IndexSpace` in src/ops/boxes/nms/gpu.rs.
struct IndexSpace {
  Buckets buckets;  // A power of two of them, no fewer than the boxes.
  Array<float4> boxes;
  Array<u32> ranks;
};

namespace window {

constexpr float kTinyArea = 0x1p-60f;

DEVICE u32 octave(float length) { return __float_as_uint(length) >> 23; }
DEVICE float octave_start(u32 octave) { return __uint_as_float(octave << 23); }
DEVICE float centre(float low, float high) { return 0.5f * low + 0.5f * high; }

DEVICE i32 cell(float position, u32 octave, Reach reach) {
  const i32 inverse = min(max(254 - static_cast<i32>(octave) - reach.cell_shift, 1), 254);
  return __float2int_rd(position * octave_start(inverse));
}

// Whether the box can be over a threshold of 0 with anything.
DEVICE bool has_area(float4 box) {
  const float width = box.z - box.x, area = width * (box.w - box.y);
  return width > 0.f && area > 0.f && area <= FLT_MAX;
}

// One axis of a search.
struct Axis {
  float middle, length, longest;
  u32 first_octave, octaves;

  DEVICE Axis(float low, float high, float ratio, u32 least_present, u32 most_present)
      : middle(centre(low, high)), length(high - low), longest(length / ratio) {
    first_octave = max(octave(length * ratio), least_present);
    octaves = min(octave(longest), most_present) - first_octave + 1;
  }

  // The first and last cell in which the centre of a partner of this octave can be.
  DEVICE void cells(u32 octave, float spread, Reach reach, i32& first, i32& last) const {
    const float partner = fminf(octave_start(octave + 1), longest);
    const float distance = (length + partner) * spread + fabsf(middle) * 0x1p-21f + FLT_MIN;
    first = cell(middle - distance, octave, reach);
    last = cell(middle + distance, octave, reach);
  }
};

}  // namespace window

class BoxIndex {
 public:
  DEVICE BoxIndex(const IndexSpace& space, Reach reach) : space_(space), reach_(reach) {}

  DEVICE u32 entries() const { return entries_; }
  DEVICE bool files(float4 box) const { return ignores_position() || window::has_area(box); }

  // A barrier must come between this and `build`.
  DEVICE void clear(const Grid& grid) const { space_.buckets.clear(grid, buckets()); }

  // Files boxes[rank], for each rank below `count`. Ends with a barrier.
  template <typename GroupOf>
  DEVICE void build(Grid& grid, const Array<float4>& boxes, u32 count, GroupOf group_of) {
    using namespace window;
    u32 octaves = 0;
    const auto bucket_of = [&](u32 rank) {
      const float4 box = boxes[rank];
      if (!files(box)) return kNone;
      const u32 group = mix_wide(0, group_of(rank));
      if (ignores_position()) return group & (buckets() - 1);
      const u32 across = octave(box.z - box.x), down = octave(box.w - box.y);
      octaves = __vmaxu4(octaves, across | down << 8 | (255 - across) << 16 | (255 - down) << 24);
      return bucket(group, across, down, cell(centre(box.x, box.z), across, reach_),
                    cell(centre(box.y, box.w), down, reach_));
    };
    entries_ = space_.buckets.fill(grid, buckets(), count, bucket_of, [&](u32 entry, u32 rank) {
      space_.boxes[entry] = boxes[rank];
      space_.ranks[entry] = rank;
    });
    octaves_ = grid.reduce(octaves, MaxOfEachByte{});
  }

  // One warp lists the candidates of a filed box, some maybe twice: visit(entry) gets one in each
  // lane, or kNone, and returns true in every lane to stop. `parts` warps can share one search,
  // each taking its `part`. Returns whether it reached the end.
  template <typename Visit>
  DEVICE bool search(float4 box, i64 group_key, u32 part, u32 parts, Visit visit) const {
    using namespace window;
    const u32 group = mix_wide(0, group_key);
    if (ignores_position()) {
      const Span all = lane_id() == 0 ? run(group & (buckets() - 1), 1) : Span{};
      return visit_runs(all, part, parts, visit);
    }
    const float area = (box.z - box.x) * (box.w - box.y);
    const float ratio = area < kTinyArea ? 0.f : reach_.least_ratio;
    const float spread = 0.505f * (1.f - ratio) / (1.f + ratio);
    const Axis x(box.x, box.z, ratio, 255 - (octaves_ >> 16 & 255), octaves_ & 255);
    const Axis y(box.y, box.w, ratio, 255 - (octaves_ >> 24), octaves_ >> 8 & 255);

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
          octave_start(across) * octave_start(down) * ratio <= area &&
          !(octave_start(across + 1) * octave_start(down + 1) < area * ratio)) {
        x.cells(across, spread, reach_, left, right);
        y.cells(down, spread, reach_, top, bottom);
      }
      const i64 columns = i64{right} - left + 1, rows = i64{bottom} - top + 1;
      const float cells = static_cast<float>(columns) * static_cast<float>(rows);
      // Past as many cells as there are entries, reading every entry is quicker.
      if (lanes_where(cells + cells_seen > entries_)) {
        return visit_runs(lane_id() == 0 ? Span{0, entries_} : Span{}, part, parts, visit);
      }
      cells_seen += static_cast<u32>(cells);
      for (u32 row = lane_id() % kRowLanes; lanes_where(row < rows); row += kRowLanes) {
        Span entries{};
        if (row < rows) entries = run(bucket(group, across, down, left, top + row), columns);
        if (!visit_runs(entries, part, parts, visit)) return false;
      }
    }
    return true;
  }

 private:
  DEVICE bool ignores_position() const { return reach_.least_ratio < 0.f; }
  DEVICE u32 buckets() const { return space_.buckets.starts.length - 1; }

  DEVICE u32 bucket(u32 group, u32 across, u32 down, u32 column, u32 row) const {
    return (mix(mix(mix(group, across << 8 | down), row), 0) + column) & (buckets() - 1);
  }

  // The entries of consecutive buckets. A run that wraps around ends past `entries_`.
  DEVICE Span run(u32 first, u32 count) const {
    const Array<u32>& starts = space_.buckets.starts;
    const u32 last = first + min(count, buckets());
    return {starts[first], last <= buckets() ? starts[last] : entries_ + starts[last - buckets()]};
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
  Reach reach_;
  u32 entries_ = 0;
  u32 octaves_ = 0;  // Bytes: the greatest octave across and down, then 255 minus the least.
};
