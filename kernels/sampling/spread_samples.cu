// The gradient of a map that was sampled bilinearly, from the lists of sampling/sample_lists.cuh.
//
// A crew owns a pixel, and gathers from the four lists whose samples reach it. A long list would
// hold its crews up, and be read four times. So a first kernel adds up each whole *run* of a list,
// for all four corners, and leaves the pixels those sums and fewer samples than a run has.

#include "sampling/crews.cuh"
#include "sampling/sample_lists.cuh"

FOR_HOST constexpr u32 kRunSamples = 32;
// A very long list is added in two levels, since one chain would round too often.
FOR_HOST constexpr u32 kRunsOfPartialSum = 256;

struct SpreadParams {
  View<4> gradient, map;  // Both by image, row or pixel, group and channel.
  LevelTable levels;
  SampleLists lists;
  // By run, corner and channel. A run that starts at position p is number p / kRunSamples.
  Array<uint4> run_sums;

  template <typename Real>
  DEVICE Vector<Real, kLaneChannels>& run_sum(u32 run, u32 corner, u32 chunk) const {
    using Sum = Vector<Real, kLaneChannels>;
    const u64 index =
        ((u64{run} * kCorners + corner) * chunks_of(map) + chunk) * kCrewLanes + member_id();
    return reinterpret_cast<Sum&>(run_sums[index * (sizeof(Sum) / sizeof(uint4))]);
  }
};

template <typename Rows>
DEVICE void add_runs(const SpreadParams& p) {
  using Real = typename Rows::Real;
  const SampleLists& lists = p.lists;
  const u32 runs = lists.sorted.length / kRunSamples, blocks = ceil_div(runs, kBlockCrews);
#pragma unroll 1
  for (u32 task = blockIdx.x; task < blocks * chunks_of(p.map); task += gridDim.x) {
    // If the run exists, it covers this position.
    const u32 chunk = task / blocks, run = task % blocks * kBlockCrews + crew_id();
    const u32 covered = min(run, runs - 1) * kRunSamples + kRunSamples - 1;
    const u32 list = lists.sorted[covered].y, plane = list / lists.plane_lists;
    const uint2 span = lists.spans[list];
    const u32 begin = covered - (covered - span.x) % kRunSamples;
    const bool exists =
        run < runs && begin + kRunSamples <= span.y && (list + 1) % lists.plane_lists != 0;
    if (lanes_where(exists) == 0) continue;

    const u32 groups = p.map.shape[2];
    const Rows gradient(p.gradient, plane / groups, plane % groups, chunk);
    Vector<Real, kLaneChannels> sums[kCorners] = {};
#pragma unroll 1
    for (u32 first = 0; first < kRunSamples; first += kCrewLanes) {
      Note<Real> own = {0, 0, 0, kNone};
      if (exists) own = lists.note<Real>(lists.sorted[begin + first + member_id()].x);
#pragma unroll 4
      for (u32 member = 0; member < kCrewLanes; ++member) {
        const Note<Real> note = {from_member(own.across, member), from_member(own.down, member),
                                 from_member(own.weight, member), from_member(own.row, member)};
        const auto loaded = gradient.load(note.row);
#pragma unroll
        for (u32 corner = 0; corner < kCorners; ++corner) {
          if (note.reaches(corner)) Rows::add(sums[corner].values, note.weight_at(corner), loaded);
        }
      }
    }
#pragma unroll
    for (u32 corner = 0; corner < kCorners; ++corner) {
      if (exists) p.run_sum<Real>(run, corner, chunk) = sums[corner];
    }
  }
}

// The lists that reach a pixel, by which corner of their samples it is.
struct PixelLists {
  uint2 spans[kCorners];

  DEVICE PixelLists(const SampleLists& lists, u32 plane, const Place& place) {
#pragma unroll
    for (u32 corner = 0; corner < kCorners; ++corner) {
      const bool exists = place.width != 0 && place.x >= corner % 2 && place.y >= corner / 2;
      const u32 home = place.pixel - corner / 2 * place.width - corner % 2;
      spans[corner] = exists ? lists.spans[plane * lists.plane_lists + home] : uint2{};
    }
  }

  DEVICE u32 runs(u32 corner) const { return (spans[corner].y - spans[corner].x) / kRunSamples; }

  // The position and the corner of one of the samples that are in no run, or kNone.
  DEVICE uint2 loose(u32 index) const {
    uint2 found = {kNone, 0};
#pragma unroll
    for (u32 corner = 0; corner < kCorners; ++corner) {
      const u32 count = (spans[corner].y - spans[corner].x) % kRunSamples;
      if (index < count) found = make_uint2(spans[corner].y - count + index, corner);
      // Once it is found, this wraps around to more than any count.
      index -= count;
    }
    return found;
  }
};

template <typename Rows>
DEVICE void add_loose_samples(const SampleLists& lists, const PixelLists& own, const Rows& gradient,
                              typename Rows::Reals& sums) {
  using Real = typename Rows::Real;
#pragma unroll 1
  for (u32 index = member_id();; index += kCrewLanes) {
    const uint2 found = own.loose(index);
    if (lanes_where(found.x != kNone) == 0) return;
    u32 row = kNone;
    Real weight = 0;
    if (found.x != kNone) {
      const Note<Real> note = lists.note<Real>(lists.sorted[found.x].x);
      if (note.reaches(found.y)) row = note.row, weight = note.weight_at(found.y);
    }
    typename Rows::Loaded loaded[kCrewLanes];
#pragma unroll
    for (u32 member = 0; member < kCrewLanes; ++member)
      loaded[member] = gradient.load(from_member(row, member));
#pragma unroll
    for (u32 member = 0; member < kCrewLanes; ++member)
      Rows::add(sums, from_member(weight, member), loaded[member]);
  }
}

template <typename Real>
DEVICE void add_run_sums(const SpreadParams& p, const PixelLists& own, u32 chunk,
                         Real (&sums)[kLaneChannels]) {
#pragma unroll
  for (u32 corner = 0; corner < kCorners; ++corner) {
    const u32 begin = own.spans[corner].x / kRunSamples, end = begin + own.runs(corner);
#pragma unroll 1
    for (u32 first = begin; first < end; first += kRunsOfPartialSum) {
      Real partial[kLaneChannels] = {};
#pragma unroll 4
      for (u32 run = first; run < min(first + kRunsOfPartialSum, end); ++run) {
        const auto sum = p.run_sum<Real>(run, corner, chunk);
#pragma unroll
        for (u32 i = 0; i < kLaneChannels; ++i) partial[i] += sum.values[i];
      }
#pragma unroll
      for (u32 i = 0; i < kLaneChannels; ++i) sums[i] += partial[i];
    }
  }
}

template <typename Rows>
DEVICE void gather_pixels(const SpreadParams& p) {
  using Real = typename Rows::Real;
  const Levels levels(p.levels);
  for_each_row(p.map, chunks_of(p.map), [&](const CrewTask& task) {
    const Place place = levels.place_in_turn(task.row);
    const PixelLists own(p.lists, task.image * static_cast<u32>(p.map.shape[2]) + task.group,
                         place);
    const Real start = levels.are_sound() ? 0 : NAN;
    Real sums[kLaneChannels] = {start, start, start, start};
    add_loose_samples(p.lists, own, Rows(p.gradient, task.image, task.group, task.chunk), sums);
    add_run_sums(p, own, task.chunk, sums);
    Rows(p.map, task.image, task.group, task.chunk).store(place.pixel, sums);
  });
}

INB_KERNEL(add_runs_f32, SpreadParams, kCrewThreads, 2) { add_runs<LaneRows<float, float>>(p); }
INB_KERNEL(add_runs_f16, SpreadParams, kCrewThreads, 2) { add_runs<LaneRows<float, f16>>(p); }
INB_KERNEL(add_runs_bf16, SpreadParams, kCrewThreads, 2) { add_runs<LaneRows<float, bf16>>(p); }
INB_KERNEL(add_runs_loose, SpreadParams, kCrewThreads, 1) { add_runs<LaneRows<float, void>>(p); }
INB_KERNEL(add_runs_f64, SpreadParams, kCrewThreads, 1) { add_runs<LaneRows<double, void>>(p); }

INB_KERNEL(gather_pixels_f32, SpreadParams, kCrewThreads, 2) {
  gather_pixels<LaneRows<float, float>>(p);
}
INB_KERNEL(gather_pixels_f16, SpreadParams, kCrewThreads, 2) {
  gather_pixels<LaneRows<float, f16>>(p);
}
INB_KERNEL(gather_pixels_bf16, SpreadParams, kCrewThreads, 2) {
  gather_pixels<LaneRows<float, bf16>>(p);
}
INB_KERNEL(gather_pixels_loose, SpreadParams, kCrewThreads, 1) {
  gather_pixels<LaneRows<float, void>>(p);
}
INB_KERNEL(gather_pixels_f64, SpreadParams, kCrewThreads, 1) {
  gather_pixels<LaneRows<double, void>>(p);
}
