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
  CrewTasks pixels;
  // By run, corner and channel. A run that starts at position p is number p / kRunSamples.
  Array<uint4> run_sums;

  DEVICE u32 lanes_of_row() const { return chunks_of(map) * kCrewLanes; }

  template <typename Real>
  DEVICE Vector<Real, kLaneChannels>& run_sum(u32 run, u32 corner, u32 lane_of_row) const {
    using Sum = Vector<Real, kLaneChannels>;
    const u64 index = (u64{run} * kCorners + corner) * lanes_of_row() + lane_of_row;
    return reinterpret_cast<Sum&>(run_sums[index * (sizeof(Sum) / sizeof(uint4))]);
  }
};

// By a whole warp, for one sample in each lane of a crew.
template <typename Rows, typename Real>
DEVICE void add_to_corners(const Rows& gradient, const Note<Real>& own,
                           Vector<Real, kLaneChannels> (&sums)[kCorners]) {
  constexpr u32 kAtOnce = 4;
  Real weights[kCorners];
  u32 reached = 0;
#pragma unroll
  for (u32 corner = 0; corner < kCorners; ++corner)
    weights[corner] = own.weight_at(corner), reached |= own.reaches(corner) << corner;
#pragma unroll 1
  for (u32 first = 0; first < kCrewLanes; first += kAtOnce) {
    typename Rows::Loaded loaded[kAtOnce];
#pragma unroll
    for (u32 k = 0; k < kAtOnce; ++k) loaded[k] = gradient.load(from_member(own.row, first + k));
#pragma unroll
    for (u32 k = 0; k < kAtOnce; ++k) {
      const u32 corners = from_member(reached, first + k) | 1;
#pragma unroll
      for (u32 corner = 0; corner < kCorners; ++corner) {
        const Real weight = from_member(weights[corner], first + k);
        if (corners >> corner & 1) Rows::add(sums[corner].values, weight, loaded[k]);
      }
    }
  }
}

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
    const auto note_at = [&](u32 i) {
      if (!exists || i >= kRunSamples) return Note<Real>{0, 0, 0, kNone};
      return lists.note<Real>(lists.sorted[begin + i].x);
    };
    Note<Real> ahead = note_at(member_id());
#pragma unroll 1
    for (u32 i = member_id(); i < kRunSamples; i += kCrewLanes) {
      const Note<Real> own = ahead;
      ahead = note_at(i + kCrewLanes);
      add_to_corners(gradient, own, sums);
    }
#pragma unroll
    for (u32 corner = 0; corner < kCorners; ++corner) {
      if (exists) p.run_sum<Real>(run, corner, chunk * kCrewLanes + member_id()) = sums[corner];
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

  // Of the samples that are in no run.
  DEVICE u32 loose(u32 corner) const { return (spans[corner].y - spans[corner].x) % kRunSamples; }
};

// The samples that are in no run, corner by corner.
template <u32 kMembers, typename Rows>
DEVICE void add_loose_samples(const SampleLists& lists, const PixelLists& own, const Rows& gradient,
                              typename Rows::Reals& sums) {
  using Real = typename Rows::Real;
  constexpr u32 kAtOnce = 8;
  u32 ends[kCorners], count = 0;
#pragma unroll
  for (u32 corner = 0; corner < kCorners; ++corner) ends[corner] = count += own.loose(corner);
  const u32 most = kMembers == kLanes ? count : warp_max(count);
  u32 corner_ahead;
  const auto note_at = [&](u32 index) {
    u32 position = own.spans[0].y - ends[0];
    corner_ahead = 0;
#pragma unroll
    for (u32 corner = 1; corner < kCorners; ++corner) {
      if (index >= ends[corner - 1])
        position = own.spans[corner].y - ends[corner], corner_ahead = corner;
    }
    if (index >= count) return Note<Real>{0, 0, -Real{0}, kNone};
    return lists.note<Real>(lists.sorted[position + index].x);
  };
  Note<Real> ahead = note_at(thread_id() % kMembers);
#pragma unroll 1
  for (u32 first = 0; first < most; first += kMembers) {
    const bool counts = ahead.reaches(corner_ahead);
    const u32 row = counts ? ahead.row : kNone;
    // Adding -0 changes no sum, not even one of -0.
    const Real weight = counts ? ahead.weight_at(corner_ahead) : -Real{0};
    ahead = note_at(first + kMembers + thread_id() % kMembers);
#pragma unroll 1
    for (u32 member = 0; member < (kMembers == kAtOnce ? 1 : min(most - first, kMembers));
         member += kAtOnce) {
      typename Rows::Loaded loaded[kAtOnce];
#pragma unroll
      for (u32 k = 0; k < kAtOnce; ++k)
        loaded[k] = gradient.load(from_member<kMembers>(row, member + k));
#pragma unroll
      for (u32 k = 0; k < kAtOnce; ++k)
        Rows::add(sums, from_member<kMembers>(weight, member + k), loaded[k]);
    }
  }
}

template <typename Real>
DEVICE void add_run_sums(const SpreadParams& p, const PixelLists& own, u32 lane_of_row,
                         Real (&sums)[kLaneChannels]) {
  const bool has_runs = (own.runs(0) | own.runs(1) | own.runs(2) | own.runs(3)) != 0;
  if (!has_runs || lane_of_row >= p.lanes_of_row()) return;
#pragma unroll
  for (u32 corner = 0; corner < kCorners; ++corner) {
    const u32 begin = own.spans[corner].x / kRunSamples, end = begin + own.runs(corner);
#pragma unroll 1
    for (u32 first = begin; first < end; first += kRunsOfPartialSum) {
      Real partial[kLaneChannels] = {};
#pragma unroll 4
      for (u32 run = first; run < min(first + kRunsOfPartialSum, end); ++run) {
        const auto sum = p.run_sum<Real>(run, corner, lane_of_row);
#pragma unroll
        for (u32 i = 0; i < kLaneChannels; ++i) partial[i] += sum.values[i];
      }
#pragma unroll
      for (u32 i = 0; i < kLaneChannels; ++i) sums[i] += partial[i];
    }
  }
}

// With many channels, a whole warp is one crew, and so reads the lists less often.
template <typename Rows, u32 kMembers = kCrewLanes>
DEVICE void gather_pixels(const SpreadParams& p) {
  using Real = typename Rows::Real;
  const Levels levels(p.levels);
  p.pixels.for_each<kMembers>([&](const CrewTask& task) {
    const Place place = levels.place_in_turn(task.row);
    const PixelLists own(p.lists, task.image * static_cast<u32>(p.map.shape[2]) + task.group,
                         place);
    const Real start = levels.are_sound() ? 0 : NAN;
    Real sums[kLaneChannels] = {start, start, start, start};
    const Rows gradient(p.gradient, task.image, task.group, task.chunk, kMembers);
    add_loose_samples<kMembers>(p.lists, own, gradient, sums);
    add_run_sums(p, own, task.chunk * kMembers + thread_id() % kMembers, sums);
    Rows(p.map, task.image, task.group, task.chunk, kMembers).store(place.pixel, sums);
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

INB_KERNEL(gather_wide_pixels_f32, SpreadParams, kCrewThreads, 2) {
  gather_pixels<LaneRows<float, float>, kLanes>(p);
}
INB_KERNEL(gather_wide_pixels_f16, SpreadParams, kCrewThreads, 2) {
  gather_pixels<LaneRows<float, f16>, kLanes>(p);
}
INB_KERNEL(gather_wide_pixels_bf16, SpreadParams, kCrewThreads, 2) {
  gather_pixels<LaneRows<float, bf16>, kLanes>(p);
}
