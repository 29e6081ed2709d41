// Reductions over lists of rows, and their gradients. `group_points` or `read_offsets` makes lists
// that can be trusted, and a `reduce_` kernel then reads each listed row once. A `spread_` kernel
// writes each element of a gradient once, from the row of its own list, so it needs no atomics.

#include "common/alarm.cuh"
#include "common/delivery.cuh"
#include "points/segments.cuh"

FOR_HOST constexpr u32 kRowThreads = 128;
// The channels that a thread of a `_by_4` kernel takes.
FOR_HOST constexpr u32 kVector = 4;
// Where offsets are bad, this stands for the total of positions, and for each position's list.
constexpr u32 kBadOffsets = kNone - 1;

using F32Format = Format<float>;
using F64Format = Format<double, kAnyAlignment>;

struct OffsetsParams {
  View<1> offsets, members, sizes;
  Alarm bad_offsets, bad_members;
  ListSpace scratch;
  u32 rows, positions;
  u32 spacing;  // `segment_at` is filled at the multiples of this.
  u32 width;    // The channels that a thread takes in the reduction that follows.
};

INB_KERNEL(read_offsets, OffsetsParams, kBlockThreads, 1) {
  Grid grid(p.scratch.grid);
  const Segments& lists = p.scratch.lists;
  const u32 count = p.offsets.shape[0] - 1;
  u32 bad = 0;
  for_each_rolled(grid, count + 1, [&](u32 segment) {
    const u64 start = p.offsets.get_integer<kInlineNone>(segment);
    const u64 end =
        segment == count ? p.positions : p.offsets.get_integer<kInlineNone>(segment + 1);
    bad |= end < start;
    lists.starts[segment] = start;
    if (segment < count) p.sizes.set_integer<kInlineNone>(static_cast<u32>(end - start), segment);
  });
  lists.clear_arrivals(grid, p.width);

  bad = grid.reduce(bad, Max{});
  if (bad) for_each_rolled(grid, count + 1, [&](u32 segment) { lists.starts[segment] = 0; });
  const Span covered = bad ? Span{0, 0} : Span{lists.starts[0], lists.starts[count]};
  if (grid.is_first_thread()) {
    p.scratch.totals[0] = count, p.scratch.totals[1] = bad ? kBadOffsets : covered.end;
    if (bad) p.bad_offsets.raise();
  }

  // Members that are in no segment may hold anything.
  bool has_bad_member = false;
  for_each_rolled(grid, p.members.present() ? covered.end - covered.begin : 0, [&](u32 i) {
    const u64 row = p.members.get_integer<kInlineNone>(covered.begin + i);
    lists.rows[covered.begin + i] = row < p.rows ? row : kNone;
    has_bad_member |= row >= p.rows;
  });
  if (has_bad_member) p.bad_members.raise();

  for_each_rolled(grid, ceil_div(p.positions, p.spacing), [&](u32 i) {
    const u32 position = i * p.spacing;
    u32 segment = bad ? kBadOffsets : kNone;
    if (covered.begin <= position && position < covered.end) {
      segment = 0;
      for (u32 past = count; past - segment > 1;) {
        const u32 middle = (segment + past) / 2;
        (lists.starts[middle] <= position ? segment : past) = middle;
      }
    }
    lists.segment_at[position] = segment;
  });
}

struct ReduceParams {
  View<2> values, reduced, winners;
  View<1> sizes;
  Segments lists;
  Array<u32> totals;
  Delivery delivery;  // Of scatter's coordinates, which saves it a launch.
  Reduce reduce;
};

template <typename AnyFormat, u32 kWidth, bool kTracks>
DEVICE void reduce(const ReduceParams& p) {
  const SegmentReducer<AnyFormat, kWidth, kTracks> reducer(p.lists, p.values, p.reduced, p.reduce,
                                                           &p.winners);
  const bool bad = p.totals[1] == kBadOffsets;
  const u32 count = p.totals[0], windows = bad ? 0 : ceil_div(p.totals[1], kChunk);
  for_each_lane(windows + count, reducer.lanes(),
                [&](u32 job, u32 lane) { reducer.do_job(windows, job, lane, bad); });
  // The rest is for scatter, which has no winners.
  if (kTracks && kWidth > 1) return;
  if (p.delivery.copies[0].bytes != 0) p.delivery.run();
  if (!p.sizes.present()) return;
  for_each_lane(count, 1, [&](u32 list, u32) { p.sizes.set_integer(p.lists.size(list), list); });
}

INB_KERNEL(reduce_f32_by_4, ReduceParams, kRowThreads, 9) { reduce<F32Format, kVector, false>(p); }
INB_KERNEL(select_f32_by_4, ReduceParams, kRowThreads, 8) { reduce<F32Format, kVector, true>(p); }
INB_KERNEL(reduce_half_by_4, ReduceParams, kRowThreads, 10) {
  reduce<HalfFormat, kVector, false>(p);
}
INB_KERNEL(select_half_by_4, ReduceParams, kRowThreads, 9) { reduce<HalfFormat, kVector, true>(p); }
INB_KERNEL(reduce_f32, ReduceParams, kRowThreads, 12) { reduce<F32Format, 1, false>(p); }
INB_KERNEL(reduce_any, ReduceParams, kRowThreads, 10) { reduce<SmallFormat, 1, true>(p); }
INB_KERNEL(reduce_f64, ReduceParams, kRowThreads, 10) { reduce<F64Format, 1, true>(p); }

struct SpreadParams {
  View<2> upstream, winners, out;
  View<1> segment_of, sizes;
  Alarm bad_segments;
  Alarm bad_source;  // The sizes of a mean, or the winners of a minimum or maximum.
  Reduce reduce;
};

// Whether each winner is a row of the segment, or -1. With no branch between them, the reads
// overlap.
template <typename Index, typename Winner, u32 kWidth, Alignment kAlignment>
DEVICE u32 stray_winners(const SpreadParams& p, const Vector<Winner, kWidth>& winners, u32 row,
                         Index segment) {
  using Unsigned = std::make_unsigned_t<Winner>;
  u32 strays = 0;
#pragma unroll
  for (u32 c = 0; c < kWidth; ++c) {
    const Winner winner = winners.values[c];
    const bool is_row = static_cast<Unsigned>(winner) < static_cast<u32>(p.out.shape[0]);
    const Index own = p.segment_of.get<Index, kAlignment>(is_row ? static_cast<u32>(winner) : row);
    strays |= u32{is_row ? own != segment : winner != -1} << c;
  }
  return strays;
}

template <typename AnyFormat, u32 kWidth>
DEVICE void spread(const SpreadParams& p) {
  using Items = BitsVector<AnyFormat, kWidth>;
  using Real = typename AnyFormat::Real;
  // The host gives the kernels of an aligned format aligned integers too.
  constexpr Alignment kAlignment = AnyFormat::kIsAligned ? kAligned : kAnyAlignment;
  const AnyFormat format{p.out.dtype};
  bool bad_segment = false, bad_source = false;
  for_each_lane(p.out.shape[0], static_cast<u32>(p.out.shape[1]) / kWidth, [&](u32 row, u32 lane) {
    const u32 channel = lane * kWidth;
    const i64 segment = load_integer<kAlignment>(p.segment_of.address(row), p.segment_of.item_size);
    Items items = Items::all(segment == -1 ? 0 : format.nan());
    if (segment < 0 || segment >= p.upstream.shape[0]) {
      bad_segment |= segment != -1;
    } else {
      items = load_vector<kWidth>(format, p.upstream.address(segment, channel));
      if (p.reduce == kMean) {
        const i64 given = p.sizes.get_integer(segment);
        const Real size = given > 0 ? static_cast<Real>(given) : NAN;
        bad_source |= given <= 0;
#pragma unroll
        for (auto& bits : items.values) bits = format.narrow(format.widen(bits) / size);
      } else if (p.reduce != kSum) {
        using Winner = std::conditional_t<kWidth == 1, i64, i32>;
        Vector<Winner, kWidth> winners;
        if constexpr (kWidth == 1) {
          winners.values[0] = p.winners.get_integer(segment, channel);
        } else {
          winners = p.winners.get<Vector<i32, kWidth>, kAligned>(segment, channel);
        }
        bool wins_all = true;
#pragma unroll
        for (u32 c = 0; c < kWidth; ++c) {
          const bool wins = winners.values[c] == static_cast<Winner>(row);
          if (!wins) items.values[c] = 0;
          wins_all &= wins;
        }
        u32 strays = 0;
        if (!wins_all && p.segment_of.item_size == 4) {
          strays = stray_winners<i32, Winner, kWidth, kAlignment>(p, winners, row, segment);
        } else if (!wins_all) {
          strays = stray_winners<i64, Winner, kWidth, kAlignment>(p, winners, row, segment);
        }
        if (strays != 0) {
          bad_source = true;
#pragma unroll
          for (u32 c = 0; c < kWidth; ++c) {
            if (strays >> c & 1) items.values[c] = format.nan();
          }
        }
      }
    }
    store_vector(format, p.out.address(row, channel), items);
  });
  if (bad_segment) p.bad_segments.raise();
  if (bad_source) p.bad_source.raise();
}

INB_KERNEL(spread_f32_by_4, SpreadParams, kRowThreads, 12) { spread<F32Format, kVector>(p); }
INB_KERNEL(spread_half_by_4, SpreadParams, kRowThreads, 12) { spread<HalfFormat, kVector>(p); }
INB_KERNEL(spread_any, SpreadParams, kRowThreads, 12) { spread<SmallFormat, 1>(p); }
INB_KERNEL(spread_f64, SpreadParams, kRowThreads, 12) { spread<F64Format, 1>(p); }
