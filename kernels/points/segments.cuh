// Reducing lists of rows by a fixed tree: chunks of 32 rows in order, then their results in chunks
// of 32, and so on. Lanes lie across channels, and each chunk is a job of its own, so a long list
// spreads over the device. The thread that delivers the last part of a group goes on to fold the
// group, so nothing waits. src/ops/points/segments/cpu.rs follows the same tree, and gets the same
// bits.
#pragma once

#include "common/grid.cuh"
#include "points/rows.cuh"

FOR_HOST constexpr u32 kChunk = 32;

enum Reduce : u32 { kSum, kMean, kMax, kMin };

// Grid::for_each, where unrolling would cost more in code than it gains.
template <typename Index, typename Visit>
DEVICE void for_each_rolled(const Grid& grid, Index count, Visit visit) {
#pragma unroll 1
  for (Index i = grid.warp() * kLanes + lane_id(); i < count; i += grid.warps() * kLanes) visit(i);
}

// A window is kChunk positions of `rows`.
struct Segments {
  // The lists, one after another, with kNone for a row that does not exist, which counts as NaN.
  // If it is empty, position i is row i.
  Array<u32> rows;
  // The list that each position is in, or kNone. A reducer reads each window's first only.
  Array<u32> segment_at;
  Array<u32> starts;    // Where each list starts, and where the last one ends.
  Array<u32> partials;  // Two results for each window.
  Array<u32> arrivals;  // A counter for each window and lane.

  DEVICE u32 size(u32 segment) const { return starts[segment + 1] - starts[segment]; }

  // A barrier, or the end of the kernel, must come between this and a reduction of `width`
  // channels a thread.
  DEVICE void clear_arrivals(const Grid& grid, u32 width) const {
    for_each_rolled(grid, arrivals.length >> (__ffs(width) - 1), [&](u64 i) { arrivals[i] = 0; });
  }
};

// The scratch of a kernel that makes lists, and of the reduction that follows it.
struct ListSpace {
  GridSpace grid;
  Segments lists;
  Array<u32> totals;  // Of lists, and of positions up to the last list's end.
};

// The result of some rows, and with kTracks the row that each value came from.
template <typename Real, u32 kWidth, bool kTracks>
struct Folded {
  Vector<Real, kWidth> reals;
  Vector<u32, kWidth> winners;
};

template <typename Real, u32 kWidth>
struct Folded<Real, kWidth, false> {
  Vector<Real, kWidth> reals;
};

// Reduces kWidth channels a thread. Wider than one needs packed rows, aligned to that width. With
// kTracks, it can also report the first row that has each minimum or maximum. A wide one that
// tracks cannot add.
template <typename AnyFormat, u32 kWidth, bool kTracks = false>
class SegmentReducer {
  using Real = typename AnyFormat::Real;
  using Items = BitsVector<AnyFormat, kWidth>;
  using Result = Folded<Real, kWidth, kTracks>;

 public:
  DEVICE SegmentReducer(const Segments& lists, const View<2>& in, const View<2>& out, Reduce reduce,
                        const View<2>* winners = nullptr)
      : lists_(lists), in_(in), out_(out), winners_(winners), reduce_(reduce) {}

  DEVICE u32 lanes() const { return static_cast<u32>(in_.shape[1]) / kWidth; }

  // Writes a row of `out` for each of `count` lists. No barrier follows the last write.
  DEVICE void run(Grid& grid, u32 count) const {
    const u32 windows = ceil_div(lists_.starts[count], kChunk);
    lists_.clear_arrivals(grid, kWidth);
    grid.sync();
    grid.for_each(u64{windows + count} * lanes(),
                  [&](u64 i) { do_job(windows, i / lanes(), i % lanes()); });
  }

  // There is a job for each window, and then one for each list's first chunk. Windows come first
  // since theirs are the longest. With `gives_nan`, the lists are empty.
  DEVICE void do_job(u32 windows, u32 job, u32 lane, bool gives_nan = false) const {
    const u32 segment = job < windows ? lists_.segment_at[job * kChunk] : job - windows;
    if (segment == kNone) return;
    const u32 begin = lists_.starts[segment], size = lists_.starts[segment + 1] - begin;
    u32 offset = 0;
    if (job < windows) {
      // A window holds the start of at most one chunk that is not its list's first.
      offset = ceil_div(job * kChunk - begin, kChunk) * kChunk;
      if (offset == 0 || offset >= size) return;
    }
    Result result = fold_rows(begin + offset, min(size - offset, kChunk), lane * kWidth);
    if (size > kChunk && !climb(begin, size, offset, lane, result)) return;
    if (gives_nan) result.reals = result.reals.all(NAN);
    store(segment, size, lane * kWidth, result);
  }

 private:
  static constexpr u32 kInFlight = kWidth == 1 && kTracks ? 2 : 4;

  DEVICE bool adds() const { return (!kTracks || kWidth == 1) && reduce_ <= kMean; }
  // A minimum is the negated maximum of the negated values.
  DEVICE Real sign() const { return reduce_ == kMin ? -1 : 1; }

  DEVICE Result nothing() const {
    Result result;
    result.reals = result.reals.all(adds() ? 0 : -INFINITY);
    if constexpr (kTracks) result.winners = result.winners.all(kNone);
    return result;
  }

  // Calls `use(adds())` with a constant, so that a batch of values takes one branch, not one each.
  template <typename Use>
  DEVICE void with_adding(Use use) const {
    adds() ? use(true) : use(false);
  }

  DEVICE static void absorb(bool adding, Result& result, u32 c, Real next, u32 row) {
    Real& so_far = result.reals.values[c];
    if (adding) {
      so_far += next;
    } else if constexpr (kTracks) {
      u32& winner = result.winners.values[c];
      // The first NaN beats everything.
      const bool beats = !(next <= so_far) && !isnan(so_far);
      if (beats || (next == so_far && winner == kNone)) so_far = next, winner = row;
    } else {
      so_far = (next > so_far) | isnan(next) ? next : so_far;
    }
  }

  // A batch's rows load together, and with them the numbers of the next batch's.
  DEVICE Result fold_rows(u32 first, u32 count, u32 channel) const {
    const bool indirect = lists_.rows.length != 0;
    assert(!indirect || first + count <= lists_.rows.length);
    const u32* listed = indirect ? lists_.rows.data + first : nullptr;
    const auto row_at = [&](u32 done, u32 k) {
      const bool exists = done + k < count;
      u32 row = exists ? first + done + k : kNone;
      if (exists & indirect) row = (listed + done)[k];
      return row;
    };
    const u8* column = settled(in_.data + channel * in_.strides[1]);
    const AnyFormat format{in_.dtype};
    const auto no_effect = format.narrow(adds() ? 0 : -sign() * INFINITY);
    Result result = nothing();
    u32 ahead[kInFlight];
#pragma unroll
    for (u32 k = 0; k < kInFlight; ++k) ahead[k] = row_at(0, k);
#pragma unroll 1
    for (u32 done = 0; done < count; done += kInFlight) {
      u32 rows[kInFlight];
      Items items[kInFlight];
#pragma unroll
      for (u32 k = 0; k < kInFlight; ++k) {
        rows[k] = ahead[k];
        items[k] = Items::all(done + k < count ? format.nan() : no_effect);
        if (rows[k] == kNone) continue;
        assert(rows[k] < in_.shape[0] && channel + kWidth <= in_.shape[1]);
        items[k] = load_vector<kWidth>(format, column + rows[k] * in_.strides[0]);
      }
#pragma unroll
      for (u32 k = 0; k < kInFlight; ++k) ahead[k] = row_at(done + kInFlight, k);
      Real reals[kInFlight][kWidth];
#pragma unroll
      for (u32 i = 0; i < kInFlight * kWidth; ++i) {
        const u32 k = i / kWidth, c = i % kWidth;
        reals[k][c] = format.widen(items[k].values[c]);
      }
      with_adding([&](bool adding) {
        const Real factor = adding ? 1 : sign();
#pragma unroll
        for (u32 i = 0; i < kInFlight * kWidth; ++i) {
          const u32 k = i / kWidth, c = i % kWidth;
          absorb(adding, result, c, factor * reals[k][c], rows[k]);
        }
      });
    }
    return result;
  }

  // A window also holds the start of at most one list that has several chunks.
  DEVICE Result& partial(u32 begin, u32 offset, u32 lane) const {
    const u64 slot = 2 * ((begin + offset) / kChunk) + (offset == 0);
    return reinterpret_cast<Result&>(
        lists_.partials[(slot * lanes() + lane) * (sizeof(Result) / sizeof(u32))]);
  }

  DEVICE Result fold_partials(u32 begin, u32 group, u32 step, u32 parts, u32 lane) const {
    constexpr u32 kPartsInFlight = kTracks ? 2 : 4;
    Result result = partial(begin, group, lane);
    const Result* second = settled(&partial(begin, group + step, lane));
    const u64 stride = u64{step / kChunk * 2} * lanes();
#pragma unroll 1
    for (u32 done = 1; done < parts; done += kPartsInFlight) {
      Result loaded[kPartsInFlight];
#pragma unroll
      for (u32 k = 0; k < kPartsInFlight; ++k) {
        loaded[k] = nothing();
        if (done + k >= parts) continue;
        const Result* part = second + (done + k - 1) * stride;
        assert(part == &partial(begin, group + (done + k) * step, lane));
        loaded[k] = *part;
      }
      with_adding([&](bool adding) {
#pragma unroll
        for (u32 i = 0; i < kPartsInFlight * kWidth; ++i) {
          const u32 k = i / kWidth, c = i % kWidth;
          u32 winner = kNone;
          if constexpr (kTracks) winner = loaded[k].winners.values[c];
          absorb(adding, result, c, loaded[k].reals.values[c], winner);
        }
      });
    }
    return result;
  }

  // Takes the result of the chunk at `offset` up the tree, for as long as this thread is the last
  // of a group to arrive. Returns whether it reached the top.
  DEVICE bool climb(u32 begin, u32 size, u32 offset, u32 lane, Result& result) const {
#pragma unroll 1
    for (u32 step = kChunk; step < size; step *= kChunk) {
      const u32 group = offset & ~(step * kChunk - 1);
      const u32 parts = min(((size - group - 1) >> (__ffs(step) - 1)) + 1, kChunk);
      if (parts > 1) {
        partial(begin, offset, lane) = result;
        __threadfence();
        // No other group, at any level, has its second part in this window.
        const u64 window = (begin + group + step) / kChunk;
        if (atomicAdd(&lists_.arrivals[window * lanes() + lane], 1u) != parts - 1) return false;
        __threadfence();
        result = fold_partials(begin, group, step, parts, lane);
      }
      offset = group;
    }
    return true;
  }

  DEVICE void store(u32 segment, u32 size, u32 channel, Result result) const {
    if (adds() && reduce_ == kMean && size > 1) {
#pragma unroll
      for (Real& real : result.reals.values) real /= static_cast<Real>(size);
    }
#pragma unroll
    for (Real& real : result.reals.values) real *= sign();
    const AnyFormat format{out_.dtype};
    store_vector(format, out_.address(segment, channel),
                 narrow_vector(format, result.reals.values));
    if constexpr (kTracks && kWidth == 1) {
      winners_->set_integer<kInlineNone>(static_cast<i32>(result.winners.values[0]), segment,
                                         channel);
    } else if constexpr (kTracks) {
      winners_->set<kAligned>(result.winners, segment, channel);
    }
  }

  const Segments& lists_;
  const View<2>& in_;
  const View<2>& out_;
  const View<2>* winners_;
  Reduce reduce_;
};
