// The steps of the weight gradient around its product: counting the pairs, listing them, and adding
// the shares' partial sums in order. sparse/pairs.cuh defines those.
//
// A block counts and lists a *band* of rows, and each of its warps a *run* of that band.

#include "sparse/pairs.cuh"

FOR_HOST constexpr u32 kBandRuns = 8;
FOR_HOST constexpr u32 kAddThreads = 256;
constexpr u32 kBrokenBit = 1u << 31;

struct PairParams : WeightGradient {
  PairList list;
  // By band or run, and then by tap. A band's count has `kBrokenBit` if a link is out of range.
  Array<u32> band_counts, earlier_in_band;
  Array<u32> is_broken;  // For each tap.
  u32 run_rows;          // A multiple of the lanes.
  u32 adders;            // The lanes that share the adding of an element: a power of two.
};

DEVICE u32 own_run() { return blockIdx.x * kBandRuns + warp_id(); }

// For each 32 rows of the warp's run, calls take(i, link) with the link of each at this lane's tap,
// and then finish(the first of those rows).
template <typename Take, typename Finish>
DEVICE void read_run(const PairParams& p, u32 tap, Take take, Finish finish) {
  const u32 begin = own_run() * p.run_rows, end = min(begin + p.run_rows, p.links.rows());
#pragma unroll 1
  for (u32 first = begin; first < end; first += kLanes) {
    p.links.load<kLanes>(min(first + lane_id(), end - 1), tap,
                         [&](u32 i, u32 link) { take(i, i < end - first ? link : kNone); });
    finish(first);
  }
}

INB_KERNEL(count_pairs, PairParams, kBandRuns* kLanes, 2) {
  __shared__ u32 of_runs[kBandRuns][kLanes];
  const u32 taps = p.links.taps();
#pragma unroll 1
  for (u32 tap = lane_id(); tap - lane_id() < taps; tap += kLanes) {
    u32 count = 0;
    bool is_broken = false;
    const auto take = [&](u32, u32 link) {
      count += p.links.is_row(link);
      is_broken |= p.links.is_stray(link);
    };
    read_run(p, tap, take, [](u32) {});
    if (is_broken) p.links.stray.raise();
    of_runs[warp_id()][lane_id()] = count | (is_broken ? kBrokenBit : 0);
    __syncthreads();
    u32 earlier = 0;
    for (u32 run = 0; run < warp_id(); ++run) {
      earlier += of_runs[run][lane_id()] & ~kBrokenBit;
      is_broken |= of_runs[run][lane_id()] >= kBrokenBit;
    }
    if (tap < taps) p.earlier_in_band[u64{own_run()} * taps + tap] = earlier;
    if (tap < taps && warp_id() == kBandRuns - 1) {
      p.band_counts[blockIdx.x * taps + tap] = (earlier + count) | (is_broken ? kBrokenBit : 0);
    }
    __syncthreads();
  }
}

struct TapCounts {
  u32 in_earlier_bands, in_all, broken_bit;
};

// By a whole block, with a tap for each lane.
DEVICE TapCounts add_up_bands(const PairParams& p, u32 tap) {
  __shared__ TapCounts of_warps[kBandRuns][kLanes];
  TapCounts own = {}, all = {};
#pragma unroll 8
  for (u32 band = warp_id(); band < gridDim.x; band += kBandRuns) {
    const u32 count = tap < p.links.taps() ? p.band_counts[band * p.links.taps() + tap] : 0;
    own.in_earlier_bands += band < blockIdx.x ? count & ~kBrokenBit : 0;
    own.in_all += count & ~kBrokenBit;
    own.broken_bit |= count & kBrokenBit;
  }
  of_warps[warp_id()][lane_id()] = own;
  __syncthreads();
  for (const auto& of_warp : of_warps) {
    all.in_earlier_bands += of_warp[lane_id()].in_earlier_bands;
    all.in_all += of_warp[lane_id()].in_all;
    all.broken_bit |= of_warp[lane_id()].broken_bit;
  }
  __syncthreads();
  return all;
}

// A warp reads links with a lane for each tap, and writes pairs with a lane for each row.
INB_KERNEL(list_pairs, PairParams, kBandRuns* kLanes, 2) {
  __shared__ u32 of_runs[kBandRuns][kLanes][kLanes + 1];
  auto& links = of_runs[warp_id()];
  const u32 taps = p.links.taps();
  u32 listed = 0;
#pragma unroll 1
  for (u32 first_tap = 0; first_tap < taps; first_tap += kLanes) {
    const u32 tap = first_tap + lane_id();
    const TapCounts counts = add_up_bands(p, tap);
    const u32 end = listed + warp_inclusive_sum(counts.in_all), start = end - counts.in_all;
    listed = from_lane(end, kLanes - 1);
    if (own_run() == 0 && tap < taps) {
      p.list.starts[tap] = start;
      p.is_broken[tap] = counts.broken_bit;
    }
    u32 next = start + counts.in_earlier_bands;
    if (tap < taps) next += p.earlier_in_band[u64{own_run()} * taps + tap];
    u32 first = next;
    const auto take = [&](u32 i, u32 link) {
      links[lane_id()][i] = link;
      next += p.links.is_row(link);
    };
    read_run(p, tap, take, [&](u32 first_row) {
      __syncwarp();
#pragma unroll 4
      for (u32 lane = 0; lane < min(taps - first_tap, kLanes); ++lane) {
        const u32 link = links[lane][lane_id()];
        const u32 earlier = __popc(lanes_where(p.links.is_row(link)) & lanes_below());
        const u32 position = from_lane(first, lane) + earlier;
        if (p.links.is_row(link)) p.list.pairs[position] = make_uint2(first_row + lane_id(), link);
      }
      first = next;
      __syncwarp();
    });
  }
  if (own_run() == 0 && lane_id() == 0) p.list.starts[taps] = listed;
}

INB_KERNEL(add_partial_sums, PairParams, kAddThreads, 1) {
  const u32 inputs = p.grad_weight.shape[2], twos = ceil_div(inputs, 2u);
  const u64 of_tap = p.grad_weight.shape[0] * twos, of_block = kAddThreads / p.adders;
  const u32 blocks_of_tap = ceil_div(of_tap, of_block), longest = p.list.longest_share();
  for (u32 index = blockIdx.x; index < blocks_of_tap * p.links.taps(); index += gridDim.x) {
    const u32 tap = index / blocks_of_tap, adder = thread_id() % p.adders;
    const u64 element = index % blocks_of_tap * of_block + thread_id() / p.adders;
    const u32 end = element < of_tap ? p.list.first_share(tap + 1, longest) : 0;
    float2 sums = p.is_broken[tap] ? make_float2(NAN, NAN) : make_float2(0, 0);
#pragma unroll 8
    for (u32 share = p.list.first_share(tap, longest) + adder; share < end; share += p.adders) {
      const float2 partial = p.list.partial_sums[share * of_tap + element];
      sums.x += partial.x;
      sums.y += partial.y;
    }
    for (u32 step = 1; step < p.adders; step *= 2) {
      sums.x += __shfl_xor_sync(kAllLanes, sums.x, step);
      sums.y += __shfl_xor_sync(kAllLanes, sums.y, step);
    }
    if (adder != 0 || element >= of_tap) continue;
    const u32 output = element / twos, input = element % twos * 2;
    p.grad_weight.set(sums.x, output, p.link_tap(tap), input);
    if (input + 1 < inputs) p.grad_weight.set(sums.y, output, p.link_tap(tap), input + 1);
  }
}
