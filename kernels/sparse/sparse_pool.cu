// Pooling over a table of links, and its gradient over the reversed table. A warp takes 32 channels
// of one row, and goes through the row's links in the order of their taps, as the CPU path does.

#include "points/segments.cuh"
#include "sparse/links.cuh"

FOR_HOST constexpr u32 kPoolThreads = 256;

struct PoolParams {
  View<2> source, out, winners;
  View<1> counts;
  Links links;
  Alarm bad_note;  // For the gradient: a winner or a count is out of range.
  Reduce reduce;
};

template <typename Real>
DEVICE void pool(const PoolParams& p, u32 row, u32 channel) {
  const bool is_inside = channel < p.out.shape[1], selects = p.reduce == kMax || p.reduce == kMin;
  Real result = 0;
  u32 count = 0;
  i32 winner = -1;
  const bool is_sound = p.links.for_each(row, [&](u32 tap, u32 link) {
    const Real value = is_inside ? p.source.get_real<Real>(link, channel) : 0;
    const bool is_better = isnan(value) || (p.reduce == kMax ? value > result : value < result);
    if (!selects) {
      result += value;
    } else if (count == 0 || (is_better && !isnan(result))) {
      result = value;
      winner = tap;
    }
    ++count;
  });
  if (channel == 0) p.counts.set_integer(count, row);
  if (!is_inside) return;
  if (p.reduce == kMean && count != 0) result /= count;
  p.out.set_real(is_sound ? result : Real{NAN}, row, channel);
  p.winners.set_integer(winner, row, channel);
}

template <typename Real>
DEVICE void spread(const PoolParams& p, u32 row, u32 channel) {
  const bool is_inside = channel < p.out.shape[1];
  bool has_bad_note = false;
  Real sum = 0;
  const bool is_sound = p.links.for_each(row, [&](u32 tap, u32 link) {
    if (!is_inside) return;
    const Real gradient = p.source.get_real<Real>(link, channel);
    if (p.reduce == kSum) {
      sum += gradient;
    } else if (p.reduce == kMean) {
      const i64 count = p.counts.get_integer(link);
      has_bad_note |= count < 1 || count > p.links.taps();
      if (!has_bad_note) sum += gradient / static_cast<u32>(count);
    } else {
      const i64 winner = p.winners.get_integer(link, channel);
      has_bad_note |= winner < 0 || winner >= p.links.taps();
      if (winner == tap) sum += gradient;
    }
  });
  if (has_bad_note) p.bad_note.raise();
  if (is_inside) p.out.set_real(is_sound && !has_bad_note ? sum : Real{NAN}, row, channel);
}

INB_KERNEL(sparse_pool, PoolParams, kPoolThreads, 1) {
  for_each_row_and_channel(p.links.rows(), p.out.shape[1], [&](u32 row, u32 channel) {
    p.out.dtype == kF64 ? pool<double>(p, row, channel) : pool<float>(p, row, channel);
  });
}

INB_KERNEL(sparse_pool_backward, PoolParams, kPoolThreads, 1) {
  for_each_row_and_channel(p.links.rows(), p.out.shape[1], [&](u32 row, u32 channel) {
    p.out.dtype == kF64 ? spread<double>(p, row, channel) : spread<float>(p, row, channel);
  });
}
