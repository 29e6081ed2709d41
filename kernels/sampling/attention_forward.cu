// Multi-scale deformable attention. The header gives the algorithm.

#include "sampling/attention.cuh"

struct AttendParams : Attention {
  View<4> out;
};

template <typename Rows>
DEVICE void attend(const AttendParams& p) {
  using Real = typename Rows::Real;
  const Levels levels(p.levels);
  p.tasks.for_each([&](const CrewTask& task) {
    const u32 query = p.query_in_turn(levels, task.row);
    const Rows values(p.values, task.image, task.group, task.chunk);
    const Real start = levels.are_sound() ? 0 : NAN;
    Real sums[kLaneChannels] = {start, start, start, start};
    for_each_sample<Rows>(p, levels, task, query, [&](const Sample<Real>& own) {
      const u32 members = min(p.samples() - (own.index - member_id()), kCrewLanes);
      Vector<Real, kCorners> weights;
#pragma unroll
      for (u32 corner = 0; corner < kCorners; ++corner)
        weights.values[corner] = own.weight * own.at.share(corner);
      __syncwarp();
      post_corners(own);
      on_board<Real, kCorners>(member_id()) = weights;
      __syncwarp();
#pragma unroll 1
      for (u32 member = 0; member < members; member += 2) {
        typename Rows::Loaded loaded[2][kCorners];
#pragma unroll
        for (u32 i = 0; i < 2; ++i) {
          const auto pixels = corner_pixels(member + i);
#pragma unroll
          for (u32 corner = 0; corner < kCorners; ++corner)
            loaded[i][corner] = values.load(pixels.values[corner]);
        }
#pragma unroll
        for (u32 i = 0; i < 2; ++i) {
          const auto of_corners = on_board<Real, kCorners>(member + i);
#pragma unroll
          for (u32 corner = 0; corner < kCorners; ++corner)
            Rows::add(sums, of_corners.values[corner], loaded[i][corner]);
        }
      }
    });
    Rows(p.out, task.image, task.group, task.chunk).store(query, sums);
  });
}

INB_KERNEL(attend_f32, AttendParams, kCrewThreads, 2) { attend<LaneRows<float, float>>(p); }
INB_KERNEL(attend_f16, AttendParams, kCrewThreads, 2) { attend<LaneRows<float, f16>>(p); }
INB_KERNEL(attend_bf16, AttendParams, kCrewThreads, 2) { attend<LaneRows<float, bf16>>(p); }
INB_KERNEL(attend_loose, AttendParams, kCrewThreads, 1) { attend<LaneRows<float, void>>(p); }
INB_KERNEL(attend_f64, AttendParams, kCrewThreads, 1) { attend<LaneRows<double, void>>(p); }
