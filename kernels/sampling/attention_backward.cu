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

// For the corners of this lane's sample: the sum over a chunk of the value times the gradient.
template <typename Rows, typename Real>
DEVICE void add_products(const Rows& values, const typename Rows::Loaded& gradient,
                         Real (&products)[kCorners]) {
#pragma unroll 1
  for (u32 member = 0; member < kCrewLanes; member += 2) {
    Real sums[2][kCorners] = {};
#pragma unroll
    for (u32 k = 0; k < 2; ++k) {
      const auto pixels = corner_pixels(member + k);
#pragma unroll
      for (u32 corner = 0; corner < kCorners; ++corner) {
        const auto loaded = values.load(pixels.values[corner]);
#pragma unroll
        for (u32 i = 0; i < kLaneChannels; ++i)
          sums[k][corner] =
              fma(Rows::channel(gradient, i), Rows::channel(loaded, i), sums[k][corner]);
      }
    }
#pragma unroll
    for (u32 corner = 0; corner < kCorners; ++corner) {
      Real sum = merged(sums[0][corner], sums[1][corner], 1);
#pragma unroll
      for (u32 bit = 2; bit < kCrewLanes; bit *= 2) sum += __shfl_xor_sync(kAllLanes, sum, bit);
      if (member == member_id() / 2 * 2) products[corner] += sum;
    }
  }
}

template <typename Rows, typename Real>
DEVICE void store_gradients(const AttendBackParams& p, const CrewTask& task, u32 query,
                            const Sample<Real>& own, const Real (&products)[kCorners],
                            bool are_levels_sound) {
  const bool counts = own.at.is_inside || !p.has_open_border;
  const auto result = [&](Real value) { return !are_levels_sound ? NAN : counts ? value : 0; };
  if (p.grad_weights.present()) {
    OfSamples<Rows, 5>(p.grad_weights, task, query)
        .store(result(own.at.value(products)), own.level_number, own.point);
  }
  if (!p.grad_locations.present()) return;
  const Real slopes[2] = {own.level.width * own.at.slope_across(products),
                          own.level.height * own.at.slope_down(products)};
  const OfSamples<Rows, 6> gradients(p.grad_locations, task, query);
#pragma unroll
  for (u32 axis = 0; axis < 2; ++axis)
    gradients.store(result(own.weight * slopes[axis]), own.level_number, own.point, axis);
}

template <typename Rows>
DEVICE void attend_back(const AttendBackParams& p) {
  using Real = typename Rows::Real;
  const Levels levels(p.levels);
  p.tasks.for_each([&](const CrewTask& task) {
    const u32 query = p.query_in_turn(levels, task.row);
    const u32 plane = task.image * static_cast<u32>(p.values.shape[2]) + task.group;
    for_each_sample<Rows>(p, levels, task, query, [&](const Sample<Real>& own) {
      if (own.exists && p.notes_samples) {
        p.lists.add((plane * p.queries() + query) * p.samples() + own.index, plane, own.at,
                    own.level, own.weight, query);
      }
      if (!p.grad_locations.present() && !p.grad_weights.present()) return;
      __syncwarp();
      post_corners(own);
      __syncwarp();
      Real products[kCorners] = {};
#pragma unroll 1
      for (u32 chunk = 0; chunk < chunks_of(p.values); ++chunk) {
        add_products(Rows(p.values, task.image, task.group, chunk),
                     Rows(p.grad_out, task.image, task.group, chunk).load(query), products);
      }
      if (own.exists) store_gradients<Rows>(p, task, query, own, products, levels.are_sound());
    });
  });
}

INB_KERNEL(attend_back_f32, AttendBackParams, kCrewThreads, 2) {
  attend_back<LaneRows<float, float>>(p);
}
INB_KERNEL(attend_back_f16, AttendBackParams, kCrewThreads, 2) {
  attend_back<LaneRows<float, f16>>(p);
}
INB_KERNEL(attend_back_bf16, AttendBackParams, kCrewThreads, 2) {
  attend_back<LaneRows<float, bf16>>(p);
}
INB_KERNEL(attend_back_loose, AttendBackParams, kCrewThreads, 1) {
  attend_back<LaneRows<float, void>>(p);
}
INB_KERNEL(attend_back_f64, AttendBackParams, kCrewThreads, 1) {
  attend_back<LaneRows<double, void>>(p);
}
