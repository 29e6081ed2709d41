// Weighted sums of listed rows. For the features' gradient, each term is noted as a sample that
// falls on a pixel's centre, and sampling/spread_samples.cu does the rest.

#include "common/divisor.cuh"
#include "common/warp.cuh"
#include "sampling/gather_terms.cuh"
#include "sampling/sample_lists.cuh"

FOR_HOST constexpr u32 kGatherThreads = 256;
// The channels that a thread takes through one row's terms.
FOR_HOST constexpr u32 kGatherChannels = 8;

struct Gathering : GatherTerms {
  View<3> features, out;
  u32 row_lanes;  // How many of a warp's lanes take neighbouring channels of one row.
  bool is_aligned;
};

template <typename AnyFormat>
DEVICE void gather_row(const Gathering& p, AnyFormat format, u32 item, u32 row, u32 first,
                       u32 step) {
  using Real = typename AnyFormat::Real;
  const u32 channels = p.out.shape[1];
  // From -0, a sum of one term is that term to the bit.
  Real sums[kGatherChannels];
#pragma unroll
  for (Real& sum : sums) sum = -Real{0};
  bool has_term = false, is_lost = false;
#pragma unroll 1
  for (u32 k = 0; k < p.indices.shape[2]; ++k) {
    const auto term = p.term<Real>(item, row, k);
    is_lost |= term.is_stray;
    if (term.source == kNone || first >= channels) continue;
    has_term = true;
    typename AnyFormat::Bits loaded[kGatherChannels];
#pragma unroll
    for (u32 i = 0; i < kGatherChannels; ++i) {
      const u32 channel = min(first + i * step, channels - 1);
      loaded[i] = format.load_read_only(p.features.address(item, channel, term.source));
    }
#pragma unroll
    for (u32 i = 0; i < kGatherChannels; ++i)
      sums[i] = fma(term.weight, format.widen(loaded[i]), sums[i]);
  }
#pragma unroll
  for (u32 i = 0; i < kGatherChannels; ++i) {
    if (first + i * step >= channels) break;
    format.store(p.out.address(item, first + i * step, row), format.narrow(is_lost    ? NAN
                                                                           : has_term ? sums[i]
                                                                                      : 0));
  }
}

// A warp takes a tile of 256 elements, from 32 rows by 8 channels to one row by 256.
template <typename Use>
DEVICE void for_each_tile(const Gathering& p, Use use) {
  constexpr u32 kWarps = kGatherThreads / kLanes;
  const u32 step = p.row_lanes, rows = p.out.shape[2];
  const u32 down = ceil_div(rows, kLanes / step);
  const u32 across = ceil_div(max(static_cast<u32>(p.out.shape[1]), 1u), kGatherChannels * step);
  // The host has checked that the tiles are fewer than 2^31.
  const u32 tiles = static_cast<u32>(p.out.shape[0]) * across * down;
#pragma unroll 1
  for (u32 tile = blockIdx.x * kWarps + warp_id(); tile < tiles; tile += gridDim.x * kWarps) {
    const u32 strip = tile / down, row = tile % down * (kLanes / step) + lane_id() / step;
    const u32 first = strip % across * kGatherChannels * step + lane_id() % step;
    if (row < rows) use(strip / across, row, first, step);
  }
}

INB_KERNEL(weighted_gather_f32, Gathering, kGatherThreads, 4) {
  with_format(p.out.dtype, p.is_aligned, [&](auto format) {
    for_each_tile(p, [&](auto... place) { gather_row(p, format, place...); });
  });
}

INB_KERNEL(weighted_gather_f64, Gathering, kGatherThreads, 1) {
  for_each_tile(p,
                [&](auto... place) { gather_row(p, Format<double, kAnyAlignment>{}, place...); });
}

// The lanes that share the channels of one term. Any layout sums in this order.
FOR_HOST constexpr u32 kTermLanes = 8;

struct WeighingTerms : GatherTerms {
  View<3> features, grad_out, grad_weights;
  Divisor each, rows;
  bool is_aligned;
};

// One lane's share of the sum over two rows' channels.
template <typename AnyFormat>
DEVICE auto product_of(AnyFormat format, const u8* const (&rows)[2], const i64 (&strides)[2],
                       u32 count) {
  constexpr u32 kAtOnce = AnyFormat::kIsAligned ? 8 : 1;
  uintptr_t next[2] = {reinterpret_cast<uintptr_t>(rows[0]), reinterpret_cast<uintptr_t>(rows[1])};
  typename AnyFormat::Real sum = 0;
#pragma unroll 1
  for (u32 first = 0; first < count; first += kAtOnce) {
    typename AnyFormat::Bits loaded[kAtOnce][2] = {};
#pragma unroll
    for (u32 i = 0; i < 2 * kAtOnce; ++i) {
      if (first + i / 2 < count)
        loaded[i / 2][i % 2] = format.load_read_only(reinterpret_cast<const u8*>(next[i % 2]));
      next[i % 2] = pinned(next[i % 2] + kTermLanes * static_cast<u64>(strides[i % 2]));
    }
#pragma unroll
    for (u32 k = 0; k < kAtOnce; ++k) {
      if (first + k < count) sum = fma(format.widen(loaded[k][0]), format.widen(loaded[k][1]), sum);
    }
  }
  return sum;
}

template <typename AnyFormat>
DEVICE void weigh_terms(const WeighingTerms& p, AnyFormat format) {
  using Real = typename AnyFormat::Real;
  constexpr u32 kTerms = kGatherThreads / kTermLanes;
  const u32 channels = p.features.shape[1];
  const u32 count = p.indices.shape[0] * static_cast<u64>(p.indices.shape[1]) * p.indices.shape[2];
#pragma unroll 1
  for (u32 first = blockIdx.x * kTerms; first < count; first += gridDim.x * kTerms) {
    const u32 own = first + thread_id() / kTermLanes;
    u32 item = min(own, count - 1);
    const u32 k = p.each.take_from(item), row = p.rows.take_from(item);
    const auto term = p.term<Real>(item, row, k);
    const u32 end = term.source == kNone || term.is_stray ? 0 : channels;
    Real sum = term.is_stray ? NAN : 0;
    if (const u32 channel = thread_id() % kTermLanes; channel < end) {
      sum = product_of(
          format,
          {p.features.address(item, channel, term.source), p.grad_out.address(item, channel, row)},
          {p.features.strides[1], p.grad_out.strides[1]}, ceil_div(end - channel, kTermLanes));
    }
#pragma unroll
    for (u32 step = kTermLanes / 2; step > 0; step /= 2)
      sum += __shfl_xor_sync(kAllLanes, sum, step);
    if (own < count && thread_id() % kTermLanes == 0) p.grad_weights.set(sum, item, row, k);
  }
}

INB_KERNEL(weigh_terms_f32, WeighingTerms, kGatherThreads, 4) {
  with_format(p.features.dtype, p.is_aligned, [&](auto format) { weigh_terms(p, format); });
}

INB_KERNEL(weigh_terms_f64, WeighingTerms, kGatherThreads, 1) {
  weigh_terms(p, Format<double, kAnyAlignment>{});
}

struct NotingTerms : GatherTerms {
  SampleLists lists;
};

// A stray term goes to the first row with a weight of NaN.
template <typename Real>
DEVICE void note_terms(const NotingTerms& p) {
  const u32 rows = p.indices.shape[1], each = p.indices.shape[2];
  for (u32 i = blockIdx.x * kGatherThreads + thread_id(); i < p.lists.list_of.length;
       i += gridDim.x * kGatherThreads) {
    const u32 item = i / each / rows, row = i / each % rows;
    const auto term = p.term<Real>(item, row, i % each);
    p.lists.list_of[i] =
        item * p.lists.plane_lists + (term.is_stray ? 0 : min(term.source, p.sources));
    p.lists.note<Real>(i) = {-1, -1, term.is_stray ? NAN : term.weight, row};
  }
}

INB_KERNEL(note_terms_f32, NotingTerms, kGatherThreads, 4) { note_terms<float>(p); }
INB_KERNEL(note_terms_f64, NotingTerms, kGatherThreads, 4) { note_terms<double>(p); }
