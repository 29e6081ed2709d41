// Reductions over lists of rows, and their gradients. `group_points` or `read_offsets` makes lists
// that can be trusted, and a `reduce_` kernel then reads each listed row once. A `spread_` kernel
// writes each element of a gradient once, from the row of its own list, so it needs no atomics.

#include "points/segments.cuh"

constexpr u32 kRowThreads = 128;

// Laid out as `OffsetsParams` in src/ops/points/segment_reduce/gpu.rs.
struct OffsetsParams {
  View<1> offsets, members, sizes, warnings;
  GridSpace grid;
  Segments lists;
  Array<u32> totals;  // Of lists, and of positions up to the last list's end.
  u32 rows, positions;
  u32 spacing;  // Of the positions whose list is wanted.
  u32 width;    // Of the reduction that follows.
};

INB_KERNEL(read_offsets, OffsetsParams, kBlockThreads, 1) {
  Grid grid(p.grid);
  const Segments& lists = p.lists;
  const u32 count = p.offsets.shape[0] - 1;
  bool outside = false;
  const auto start_of = [&](u32 segment) -> u32 {
    const i64 offset = read_integer(p.offsets, segment);
    outside |= offset < 0 || offset > p.positions;
    return min(max(offset, i64{0}), i64{p.positions});
  };
  u32 falls = 0;
  for_each_rolled(grid, count + 1, [&](u32 segment) {
    const u32 start = lists.starts[segment] = start_of(segment);
    if (segment == count) return;
    const u32 end = start_of(segment + 1);
    falls |= end < start;
    write_integer(p.sizes, end - start, segment);
  });
  for_each_rolled(grid, static_cast<u32>(lists.rows.length), [&](u32 position) {
    const i64 row = read_integer(p.members, position);
    lists.rows[position] = 0 <= row && row < p.rows ? row : kNone;
    outside |= row < 0 || row >= p.rows;
  });
  lists.clear_arrivals(grid, p.width);
  if (outside || falls) warn(p.warnings, kOutOfRange);

  falls = grid.reduce(falls, Max{});
  if (falls) for_each_rolled(grid, count + 1, [&](u32 segment) { lists.starts[segment] = 0; });
  const Span covered = falls ? Span{0, 0} : Span{lists.starts[0], lists.starts[count]};
  if (grid.is_first_thread()) p.totals[0] = count, p.totals[1] = covered.end;
  for_each_rolled(grid, ceil_div(p.positions, p.spacing), [&](u32 i) {
    const u32 position = i * p.spacing;
    u32 segment = kNone;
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

// Laid out as `ReduceParams` in src/ops/points/segment_reduce/gpu.rs.
struct ReduceParams {
  View<2> values, reduced, winners;
  View<1> sizes;
  Segments lists;
  Array<u32> totals;
  Reduce reduce;
};

template <typename Item, u32 kWidth, bool kTracks, Alignment kAlignment = kAligned>
DEVICE void reduce(const ReduceParams& p) {
  const SegmentReducer<kWidth, kAlignment, Item, kTracks> reducer(p.lists, p.values, p.reduced,
                                                                  p.reduce, &p.winners);
  const u32 count = p.totals[0], windows = ceil_div(p.totals[1], kChunk);
  for_each_lane(windows + count, reducer.lanes(),
                [&](u32 job, u32 lane) { reducer.do_job(windows, job, lane); });
  // Only scatter wants sizes, and it has no winners.
  if ((kTracks && kWidth > 1) || !p.sizes.present()) return;
  for_each_lane(count, 1, [&](u32 list, u32) { p.sizes.set_integer(p.lists.size(list), list); });
}

INB_KERNEL(reduce_f32_by_4, ReduceParams, kRowThreads, 9) { reduce<float, 4, false>(p); }
INB_KERNEL(select_f32_by_4, ReduceParams, kRowThreads, 8) { reduce<float, 4, true>(p); }
INB_KERNEL(reduce_half_by_4, ReduceParams, kRowThreads, 10) { reduce<Half, 4, false>(p); }
INB_KERNEL(select_half_by_4, ReduceParams, kRowThreads, 9) { reduce<Half, 4, true>(p); }
INB_KERNEL(reduce_f32, ReduceParams, kRowThreads, 12) { reduce<float, 1, false>(p); }
INB_KERNEL(reduce_any, ReduceParams, kRowThreads, 10) { reduce<Single, 1, true, kAnyAlignment>(p); }
INB_KERNEL(reduce_f64, ReduceParams, kRowThreads, 10) { reduce<double, 1, true, kAnyAlignment>(p); }

// Laid out as `SpreadParams` in src/ops/points/segment_reduce/gpu.rs.
struct SpreadParams {
  View<2> upstream, winners, out;
  View<1> segment_of, sizes, warnings;
  Reduce reduce;
};

template <typename Item, u32 kWidth, Alignment kAlignment = kAligned>
DEVICE void spread(const SpreadParams& p) {
  using Items = Channels<Item, kWidth>;
  using Real = typename Stored<Item>::Real;
  bool outside = false;
  for_each_lane(p.out.shape[0], static_cast<u32>(p.out.shape[1]) / kWidth, [&](u32 row, u32 lane) {
    const u32 channel = lane * kWidth;
    const i64 segment = p.segment_of.get_integer(row);
    Items items = Items::all({});
    if (segment < 0 || segment >= p.upstream.shape[0]) {
      outside |= segment != -1;
    } else {
      items = load_items<Items, kAlignment>(p.upstream.address(segment, channel), p.out.dtype);
      if (p.reduce == kMean) {
        const Real size = p.sizes.get_integer(segment);
#pragma unroll
        for (Item& item : items.values) {
          item =
              Stored<Item>::from_real(Stored<Item>::to_real(item, p.out.dtype) / size, p.out.dtype);
        }
      } else if (p.reduce != kSum) {
        if constexpr (kWidth == 1) {
          if (p.winners.get_integer(segment, channel) != row) items = Items::all({});
        } else {
          const auto winners = p.winners.get<Channels<u32, kWidth>, kAligned>(segment, channel);
#pragma unroll
          for (u32 c = 0; c < kWidth; ++c) {
            if (winners.values[c] != row) items.values[c] = {};
          }
        }
      }
    }
    store_items<kAlignment>(p.out.address(row, channel), p.out.dtype, items);
  });
  if (outside) warn(p.warnings, kOutOfRange);
}

INB_KERNEL(spread_f32_by_4, SpreadParams, kRowThreads, 12) { spread<float, 4>(p); }
INB_KERNEL(spread_half_by_4, SpreadParams, kRowThreads, 12) { spread<Half, 4>(p); }
INB_KERNEL(spread_any, SpreadParams, kRowThreads, 12) { spread<Single, 1, kAnyAlignment>(p); }
INB_KERNEL(spread_f64, SpreadParams, kRowThreads, 12) { spread<double, 1, kAnyAlignment>(p); }
