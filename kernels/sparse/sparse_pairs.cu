// The first and the last step of the weight gradient: listing the pairs, and adding the shares'
// partial sums in order. sparse/pairs.cuh defines both.

#include "common/grid.cuh"
#include "sparse/pairs.cuh"

// A warp lists the pairs of this many rows, with a lane for each tap.
FOR_HOST constexpr u32 kRunRows = 32;
FOR_HOST constexpr u32 kAddThreads = 128;

struct PairParams : PairSums {
  GridSpace grid;
  Array<u32> run_starts;  // By tap, and then by run.
  Array<u32> is_broken;   // For each tap.
};

// Calls visit(tap, run, end of the run's rows) for each tap of each run.
template <typename Visit>
DEVICE void for_each_run(const Grid& grid, const Links& links, Visit visit) {
  const u32 turns = ceil_div(links.taps(), kLanes);
  grid.for_each_by_warp(ceil_div(links.rows(), kRunRows) * turns, [&](u32 task) {
    const u32 run = task / turns, tap = task % turns * kLanes + lane_id();
    if (tap < links.taps()) visit(tap, run, min((run + 1) * kRunRows, links.rows()));
  });
}

INB_KERNEL(list_pairs, PairParams, kBlockThreads, 1) {
  Grid grid(p.grid);
  const Links& links = p.links;
  const u32 runs = ceil_div(links.rows(), kRunRows);
  grid.for_each(links.taps(), [&](u32 tap) { p.is_broken[tap] = p.list.starts[tap] = 0; });
  for_each_run(grid, links, [&](u32 tap, u32 run, u32 end) {
    u32 count = 0;
#pragma unroll 8
    for (u32 row = run * kRunRows; row < end; ++row)
      count += links.unchecked(row, tap) < links.input_rows;
    p.run_starts[tap * runs + run] = count;
  });
  grid.sync();
  const u32 total = grid.scan(
      links.taps() * runs, [&](u32 i) { return p.run_starts[i]; },
      [&](u32 i, u32 before, u32) { p.run_starts[i] = before; });
  if (grid.is_first_thread()) p.list.starts[links.taps()] = total;
  grid.sync();
  for_each_run(grid, links, [&](u32 tap, u32 run, u32 end) {
    constexpr u32 kInFlight = 8;
    u32 position = p.run_starts[tap * runs + run];
    if (run == 0) p.list.starts[tap] = position;
    bool is_broken = false;
    for (u32 first = run * kRunRows; first < end; first += kInFlight) {
      u32 loaded[kInFlight];
#pragma unroll
      for (u32 i = 0; i < kInFlight; ++i)
        loaded[i] = first + i < end ? links.unchecked(first + i, tap) : kNone;
#pragma unroll
      for (u32 i = 0; i < kInFlight; ++i) {
        const u32 link = links.checked(loaded[i], is_broken);
        if (link != kNone) p.list.pairs[position++] = make_uint2(first + i, link);
      }
    }
    if (is_broken) atomicOr(&p.is_broken[tap], 1u);
  });
}

INB_KERNEL(add_partial_sums, PairParams, kAddThreads, 1) {
  const u32 outputs = p.grad_weight.shape[0], inputs = p.grad_weight.shape[2];
  const u32 twos = ceil_div(inputs, 2u), length = p.list.share_length();
  for (u64 index = u64{blockIdx.x} * kAddThreads + threadIdx.x;
       index < u64{outputs} * twos * p.links.taps(); index += u64{gridDim.x} * kAddThreads) {
    const u32 input = index % twos * 2, output = index / twos % outputs,
              tap = index / twos / outputs;
    const u32 begin = p.list.starts[tap], end = p.list.starts[tap + 1];
    float2 sums = p.is_broken[tap] ? make_float2(NAN, NAN) : make_float2(0, 0);
    if (begin != end) {
#pragma unroll 8
      for (u32 share = begin / length; share <= (end - 1) / length; ++share) {
        const float2 partial = p.partial_sum(share + tap, output, input);
        sums.x += partial.x;
        sums.y += partial.y;
      }
    }
    p.grad_weight.set(sums.x, output, p.link_tap(tap), input);
    if (input + 1 < inputs) p.grad_weight.set(sums.y, output, p.link_tap(tap), input + 1);
  }
}
