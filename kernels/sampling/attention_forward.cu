// Multi-scale deformable attention. The header gives the algorithm.

#include "sampling/attention.cuh"

struct AttendParams : Attention {
  View<4> out;
};

template <typename Real>
DEVICE CrewBoard<Real>& corner_weights() {
  __shared__ CrewBoard<Real> board;
  return board;
}

template <typename Rows>
DEVICE void attend(const AttendParams& p) {
  using Real = typename Rows::Real;
  const Levels levels(p.levels);
  for_each_row(p.out, chunks_of(p.out), [&](const CrewTask& task) {
    const u32 query = p.query_in_turn(levels, task.row);
    const Rows values(p.values, task.image, task.group, task.chunk);
    const Real start = levels.are_sound() ? 0 : NAN;
    Real sums[kLaneChannels] = {start, start, start, start};
#pragma unroll 1
    for (u32 first = 0; first < p.samples(); first += kCrewLanes) {
      const auto own = Sample<Real>::read(p, levels, task, query, first + member_id());
      Vector<Real, kCorners> weights;
#pragma unroll
      for (u32 corner = 0; corner < kCorners; ++corner)
        weights.values[corner] = own.weight * own.at.share(corner);
      __syncwarp();
      post_corners(own);
      corner_weights<Real>()[member_id()] = weights;
      __syncwarp();
#pragma unroll 1
      for (u32 member = 0; member < min(p.samples() - first, kCrewLanes); member += 2) {
        typename Rows::Loaded loaded[2][kCorners];
#pragma unroll
        for (u32 i = 0; i < 2; ++i) {
          const auto pixels = corner_pixels()[member + i];
#pragma unroll
          for (u32 corner = 0; corner < kCorners; ++corner)
            loaded[i][corner] = values.load(pixels.values[corner]);
        }
#pragma unroll
        for (u32 i = 0; i < 2; ++i) {
          const auto of_corners = corner_weights<Real>()[member + i];
#pragma unroll
          for (u32 corner = 0; corner < kCorners; ++corner)
            Rows::add(sums, of_corners.values[corner], loaded[i][corner]);
        }
      }
    }
    Rows(p.out, task.image, task.group, task.chunk).store(query, sums);
  });
}

INB_KERNEL(attend_f32, AttendParams, kCrewThreads, 2) { attend<LaneRows<float, float>>(p); }
INB_KERNEL(attend_f16, AttendParams, kCrewThreads, 2) { attend<LaneRows<float, f16>>(p); }
INB_KERNEL(attend_bf16, AttendParams, kCrewThreads, 2) { attend<LaneRows<float, bf16>>(p); }
INB_KERNEL(attend_loose, AttendParams, kCrewThreads, 1) { attend<LaneRows<float, void>>(p); }
INB_KERNEL(attend_f64, AttendParams, kCrewThreads, 1) { attend<LaneRows<double, void>>(p); }
