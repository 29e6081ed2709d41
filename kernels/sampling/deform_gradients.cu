// The steps of deformable convolution's gradients that are not products or lists.

#include "sampling/crews.cuh"
#include "sampling/deformation.cuh"
#include "sparse/pairs.cuh"

FOR_HOST constexpr u32 kWeighingCrews = 32;
FOR_HOST constexpr u32 kFinishingThreads = 256;
constexpr u32 kBiasThreads = 1024;

struct Weighing : Deformation {
  // Packed, by image, row, offset group and channel. A row of `columns` is a place's tap.
  View<4> input, columns;
  View<4> grad_offsets, grad_mask;  // If either is present, `columns` holds its gradient at first.
  bool writes_columns;

  DEVICE bool has_gradients() const { return grad_offsets.present() || grad_mask.present(); }
};

// By a crew, for one sample. Gives, for each corner, the sum over this lane's channels of the value
// times the column's gradient. That gradient is then replaced by the column.
template <typename T, typename Real>
DEVICE void weigh_sample(const Weighing& p, u32 image, u32 group, u32 row,
                         const u32 (&pixels)[kCorners], const Real (&weights)[kCorners],
                         Real (&products)[kCorners]) {
  const Format<T> format;
  using Loaded = BitsVector<Format<T>, kLaneChannels>;
  if (row == kNone || p.columns.shape[3] == 0) return;
  Loaded* const column = reinterpret_cast<Loaded*>(p.columns.address(image, row, group, 0));
  const Loaded* corners[kCorners];
#pragma unroll
  for (u32 corner = 0; corner < kCorners; ++corner) {
    const u32 pixel = pixels[corner];
    corners[corner] = reinterpret_cast<const Loaded*>(
        pixel == kNone ? nullptr : p.input.address(image, pixel, group, 0));
  }
#pragma unroll 1
  for (u32 i = member_id(); i < static_cast<u32>(p.columns.shape[3]) / kLaneChannels;
       i += kCrewLanes) {
    Loaded gradient = {}, values[kCorners] = {};
    if (p.has_gradients()) gradient = column[i];
#pragma unroll
    for (u32 corner = 0; corner < kCorners; ++corner) {
      if (corners[corner] != nullptr) values[corner] = corners[corner][i];
    }
    Real sums[kLaneChannels] = {};
#pragma unroll
    for (u32 k = 0; k < kCorners * kLaneChannels; ++k) {
      const u32 corner = k / kLaneChannels, channel = k % kLaneChannels;
      const Real value = format.widen(values[corner].values[channel]);
      products[corner] = fma(format.widen(gradient.values[channel]), value, products[corner]);
      sums[channel] = fma(weights[corner], value, sums[channel]);
    }
    if (p.writes_columns) column[i] = narrow_vector(format, sums);
  }
}

template <typename Real>
DEVICE void store_gradients(const Weighing& p, u32 image, u32 channel, OutputPlace place,
                            const TapSample<Real>& own, const Real (&products)[kCorners]) {
  if (p.grad_mask.present())
    p.grad_mask.set_real(own.at.value(products), image, channel, place.y, place.x);
  if (!p.grad_offsets.present()) return;
  const Real slopes[2] = {own.at.slope_down(products), own.at.slope_across(products)};
#pragma unroll
  for (u32 axis = 0; axis < 2; ++axis)
    p.grad_offsets.set_real(own.mask * slopes[axis], image, 2 * channel + axis, place.y, place.x);
}

// A crew takes one tap of eight places. Each lane works out one sample, and all then weigh each.
template <typename T>
DEVICE void weigh_samples(const Weighing& p) {
  using Real = typename Format<T>::Real;
  const u32 eights = ceil_div(p.places(), kCrewLanes);
  const u32 tasks = p.images() * p.offset_groups * eights * p.taps();
#pragma unroll 1
  for (u32 first = blockIdx.x * kWeighingCrews; first < tasks;
       first += gridDim.x * kWeighingCrews) {
    const u32 task = min(first + crew_id(), tasks - 1), tap = task % p.taps();
    const u32 plane = task / p.taps() / eights,
              turn = task / p.taps() % eights * kCrewLanes + member_id();
    const u32 image = plane / p.offset_groups, group = plane % p.offset_groups;
    const bool exists = first + crew_id() < tasks && turn < p.places();
    const OutputPlace place = p.place_in_turn(min(turn, p.places() - 1));
    const auto own = p.sample<Real>(image, group * p.taps() + tap, place);
    const u32 own_row = exists ? p.number_of(place) * p.taps() + tap : kNone;
    Real own_products[kCorners] = {};
#pragma unroll 1
    for (u32 member = 0; member < kCrewLanes; ++member) {
      u32 pixels[kCorners];
      Real weights[kCorners], products[kCorners] = {};
#pragma unroll
      for (u32 corner = 0; corner < kCorners; ++corner) {
        pixels[corner] = from_member(own.at.pixel(corner, p.level()), member);
        weights[corner] = from_member(own.mask * own.at.share(corner), member);
      }
      weigh_sample<T>(p, image, group, from_member(own_row, member), pixels, weights, products);
#pragma unroll
      for (u32 corner = 0; corner < kCorners; ++corner) {
#pragma unroll
        for (u32 bit = 1; bit < kCrewLanes; bit *= 2)
          products[corner] += __shfl_xor_sync(kAllLanes, products[corner], bit);
        if (member == member_id()) own_products[corner] = products[corner];
      }
    }
    if (exists) store_gradients(p, image, group * p.taps() + tap, place, own, own_products);
  }
}

INB_KERNEL(weigh_f32, Weighing, kWeighingCrews* kCrewLanes, 4) { weigh_samples<float>(p); }
INB_KERNEL(weigh_f16, Weighing, kWeighingCrews* kCrewLanes, 4) { weigh_samples<f16>(p); }
INB_KERNEL(weigh_bf16, Weighing, kWeighingCrews* kCrewLanes, 4) { weigh_samples<bf16>(p); }
INB_KERNEL(weigh_f64, Weighing, kWeighingCrews* kCrewLanes, 1) { weigh_samples<double>(p); }

// Adds one batch's part of the weight's gradient. f64 has no list, and takes its product here.
struct Finishing : PairSums {
  Channels channels;
  View<4> grad_weight;
  Array<double> of_earlier_batches;  // Empty if there is one batch.
  bool is_first, is_last;
};

DEVICE double sum_of_batch(const Finishing& p, u32 tap, u32 taps, u32 output, u32 input) {
  const u32 groups = p.channels.groups;
  double sum = 0;
  if (p.features.dtype == kF64) {
#pragma unroll 1
    for (u32 row = 0; row < p.grad_out.shape[0] / groups; ++row) {
      sum = fma(p.grad_out.get<double, kAligned>(row * groups + tap % groups, output),
                p.features.get<double, kAligned>(row * taps + tap, input), sum);
    }
    return sum;
  }
  const u32 longest = p.list.longest_share(), end = p.list.first_share(tap + 1, longest);
#pragma unroll 8
  for (u32 share = p.list.first_share(tap, longest); share < end; ++share) {
    const float2 partial = p.partial_sum(share, output, input);
    sum += input % 2 == 0 ? partial.x : partial.y;
  }
  return sum;
}

INB_KERNEL(finish_weight_gradient, Finishing, kFinishingThreads, 1) {
  const u32 groups = p.channels.groups, across = p.grad_weight.shape[3];
  const u32 taps = groups * across * p.grad_weight.shape[2];
  // The host has checked that these are fewer than 2^31.
  for (u32 i = blockIdx.x * kFinishingThreads + thread_id(); i < taps * p.outputs * p.inputs;
       i += gridDim.x * kFinishingThreads) {
    const u32 padded = i % p.inputs, input = p.channels.input_at(padded);
    const u32 output = i / p.inputs % p.outputs, tap = i / p.inputs / p.outputs;
    if (input == kNone) continue;
    const double sum =
        sum_of_batch(p, tap, taps, output, padded) + (p.is_first ? 0 : p.of_earlier_batches[i]);
    if (!p.is_last) p.of_earlier_batches[i] = sum;
    if (!p.is_last) continue;
    p.grad_weight.set_real(sum, tap % groups * p.outputs + output, input, tap / groups / across,
                           tap / groups % across);
  }
}

struct BiasGradient {
  View<4> grad_out;
  View<1> grad_bias;
};

// A block takes a channel.
INB_KERNEL(bias_gradient, BiasGradient, kBiasThreads, 1) {
  __shared__ double of_warps[kLanes];
  const u32 width = p.grad_out.shape[3], places = p.grad_out.shape[2] * width;
  for (u32 channel = blockIdx.x; channel < p.grad_bias.shape[0]; channel += gridDim.x) {
    double sum = 0;
    for (u32 place = thread_id(); place < places; place += kBiasThreads) {
      for (u32 image = 0; image < p.grad_out.shape[0]; ++image)
        sum += p.grad_out.get_real<double>(image, channel, place / width, place % width);
    }
    sum = warp_reduce(sum, Sum{});
    if (lane_id() == 0) of_warps[warp_id()] = sum;
    __syncthreads();
    sum = warp_reduce(of_warps[lane_id()], Sum{});
    if (thread_id() == 0) p.grad_bias.set_real(sum, channel);
    __syncthreads();
  }
}
