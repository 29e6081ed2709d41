// The gradients of deformable attention's locations and weights, which each have one owner. It also
// notes the samples, from which sampling/spread_samples.cu gathers the gradient of the values.

#include "sampling/attention.cuh"
#include "sampling/sample_lists.cuh"

// Each output may be absent.
struct AttendBackParams : Attention {
  View<4> grad_out;
  View<6> grad_locations;
  View<5> grad_weights;
  SampleLists lists;
  bool notes_samples;
};

// Two lanes that differ in one bit each have a term of two sums. Each takes one sum.
template <typename Real>
DEVICE Real merged(Real of_lower, Real of_upper, u32 bit) {
  const bool is_upper = lane_id() & bit;
  return (is_upper ? of_upper : of_lower) +
         __shfl_xor_sync(kAllLanes, is_upper ? of_lower : of_upper, bit);
}

// For the corners of this lane's sample: the sum over channels of the value times the gradient.
template <typename Rows>
DEVICE void find_products(const AttendBackParams& p, const CrewTask& task, u32 query,
                          typename Rows::Real (&products)[kCorners]) {
  using Real = typename Rows::Real;
  constexpr u32 kHalf = kCrewLanes / 2;
  Real sums[kHalf][kCorners] = {};
#pragma unroll 1
  for (u32 chunk = 0; chunk < chunks_of(p.values); ++chunk) {
    const Rows values(p.values, task.image, task.group, chunk);
    const auto gradient = Rows(p.grad_out, task.image, task.group, chunk).load(query);
#pragma unroll
    for (u32 member = 0; member < kHalf; ++member) {
      typename Rows::Loaded loaded[2][kCorners];
#pragma unroll
      for (u32 i = 0; i < 2; ++i) {
        const auto pixels = corner_pixels()[member + i * kHalf];
#pragma unroll
        for (u32 corner = 0; corner < kCorners; ++corner)
          loaded[i][corner] = values.load(pixels.values[corner]);
      }
#pragma unroll
      for (u32 corner = 0; corner < kCorners; ++corner) {
        Real own[2] = {};
#pragma unroll
        for (u32 i = 0; i < 2 * kLaneChannels; ++i) {
          own[i % 2] = fma(Rows::channel(gradient, i / 2),
                           Rows::channel(loaded[i % 2][corner], i / 2), own[i % 2]);
        }
        sums[member][corner] += merged(own[0], own[1], 4);
      }
    }
  }
#pragma unroll
  for (u32 corner = 0; corner < kCorners; ++corner) {
    products[corner] = merged(merged(sums[0][corner], sums[2][corner], 2),
                              merged(sums[1][corner], sums[3][corner], 2), 1);
  }
}

template <typename Real>
DEVICE void store_gradients(const AttendBackParams& p, const CrewTask& task, u32 query,
                            const Sample<Real>& own, const Real (&products)[kCorners],
                            bool are_levels_sound) {
  const bool counts = own.at.is_inside || !p.has_open_border;
  const auto result = [&](Real value) { return !are_levels_sound ? NAN : counts ? value : 0; };
  if (p.grad_weights.present()) {
    p.grad_weights.set_real(result(own.at.value(products)), task.image, query, task.group,
                            own.level_number, own.point);
  }
  if (!p.grad_locations.present()) return;
  const Real slopes[2] = {own.level.width * own.at.slope_across(products),
                          own.level.height * own.at.slope_down(products)};
#pragma unroll
  for (u32 axis = 0; axis < 2; ++axis) {
    p.grad_locations.set_real(result(own.weight * slopes[axis]), task.image, query, task.group,
                              own.level_number, own.point, axis);
  }
}

template <typename Rows>
DEVICE void attend_back(const AttendBackParams& p) {
  using Real = typename Rows::Real;
  const Levels levels(p.levels);
  for_each_row(p.grad_out, 1, [&](const CrewTask& task) {
    const u32 query = p.query_in_turn(levels, task.row);
    const u32 plane = task.image * static_cast<u32>(p.values.shape[2]) + task.group;
#pragma unroll 1
    for (u32 index = member_id(); index - member_id() < p.samples(); index += kCrewLanes) {
      const auto own = Sample<Real>::read(p, levels, task, query, index);
      if (own.exists && p.notes_samples) {
        p.lists.add((plane * p.queries() + query) * p.samples() + index, plane, own.at, own.level,
                    own.weight, query);
      }
      if (!p.grad_locations.present() && !p.grad_weights.present()) continue;
      __syncwarp();
      post_corners(own);
      __syncwarp();
      Real products[kCorners];
      find_products<Rows>(p, task, query, products);
      if (own.exists) store_gradients(p, task, query, own, products, levels.are_sound());
    }
  });
}

INB_KERNEL(attend_back_f32, AttendBackParams, kCrewThreads, 1) {
  attend_back<LaneRows<float, float>>(p);
}
INB_KERNEL(attend_back_f16, AttendBackParams, kCrewThreads, 1) {
  attend_back<LaneRows<float, f16>>(p);
}
INB_KERNEL(attend_back_bf16, AttendBackParams, kCrewThreads, 1) {
  attend_back<LaneRows<float, bf16>>(p);
}
INB_KERNEL(attend_back_loose, AttendBackParams, kCrewThreads, 1) {
  attend_back<LaneRows<float, void>>(p);
}
INB_KERNEL(attend_back_f64, AttendBackParams, kCrewThreads, 1) {
  attend_back<LaneRows<double, void>>(p);
}
