// The steps of deformable convolution's gradients that are not products or lists.

#include "common/shared_memory.cuh"
#include "common/strided_reals.cuh"
#include "sampling/crews.cuh"
#include "sampling/deformation.cuh"
#include "sparse/pairs.cuh"

FOR_HOST constexpr u32 kWeighingCrews = 16;
// A crew takes one tap of this many places. With more, small maps would leave the device idle.
FOR_HOST constexpr u32 kCrewPlaces = 4;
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
  constexpr u32 kWidth = kPiece / sizeof(T), kAtOnce = 2;
  using Loaded = BitsVector<Format<T>, kWidth>;
  if (row == kNone || p.columns.shape[3] == 0) return;
  const u32 pieces = static_cast<u32>(p.columns.shape[3]) / kWidth;
  uint4* const column = reinterpret_cast<uint4*>(p.columns.address(image, row, group, 0));
  const uintptr_t first_pixel = reinterpret_cast<uintptr_t>(p.input.data) +
                                image * p.input.strides[0] + group * p.input.strides[2];
#pragma unroll 1
  for (u32 first = member_id(); first < pieces; first += kAtOnce * kCrewLanes) {
    uint4 gradients[kAtOnce] = {}, values[kAtOnce][kCorners] = {};
#pragma unroll
    for (u32 corner = 0; corner < kCorners; ++corner) {
      const uintptr_t own = pinned(first_pixel + first * kPiece +
                                   u64{pixels[corner]} * pinned<u32>(p.input.strides[1]));
#pragma unroll
      for (u32 k = 0; k < kAtOnce; ++k) {
        const bool exists = first + k * kCrewLanes < pieces;
        if (corner == 0 && exists && p.has_gradients())
          gradients[k] = column[first + k * kCrewLanes];
        if (exists && pixels[corner] != kNone)
          values[k][corner] = __ldg(reinterpret_cast<const uint4*>(own) + k * kCrewLanes);
      }
    }
#pragma unroll
    for (u32 k = 0; k < kAtOnce; ++k) {
      Real sums[kWidth] = {};
#pragma unroll
      for (u32 i = 0; i < kCorners * kWidth; ++i) {
        const u32 corner = i / kWidth, channel = i % kWidth;
        const Real value = format.widen(bit_cast<Loaded>(values[k][corner]).values[channel]);
        const Real gradient = format.widen(bit_cast<Loaded>(gradients[k]).values[channel]);
        products[corner] = fma(gradient, value, products[corner]);
        sums[channel] = fma(weights[corner], value, sums[channel]);
      }
      if (p.writes_columns && first + k * kCrewLanes < pieces)
        column[first + k * kCrewLanes] = bit_cast<uint4>(narrow_vector(format, sums));
    }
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

// A lane works out each sample of its crew, and all then weigh each.
template <typename T>
DEVICE void weigh_samples(const Weighing& p) {
  using Real = typename Format<T>::Real;
  const u32 runs = ceil_div(p.places(), kCrewPlaces);
  const u32 tasks = p.images() * p.offset_groups * runs * p.taps();
#pragma unroll 1
  for (u32 first = blockIdx.x * kWeighingCrews; first < tasks;
       first += gridDim.x * kWeighingCrews) {
    const u32 task = min(first + crew_id(), tasks - 1), tap = task % p.taps();
    const u32 plane = task / p.taps() / runs,
              turn = task / p.taps() % runs * kCrewPlaces + member_id();
    const u32 image = plane / p.offset_groups, group = plane % p.offset_groups;
    const bool exists = first + crew_id() < tasks && member_id() < kCrewPlaces && turn < p.places();
    const OutputPlace place = p.place_in_turn(min(turn, p.places() - 1));
    const auto own = p.sample<Real>(image, group * p.taps() + tap, place);
    const u32 own_row = exists ? p.number_of(place) * p.taps() + tap : kNone;
    Real own_products[kCorners] = {};
#pragma unroll 1
    for (u32 member = 0; member < kCrewPlaces; ++member) {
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

INB_KERNEL(weigh_f32, Weighing, kWeighingCrews* kCrewLanes, 5) { weigh_samples<float>(p); }
INB_KERNEL(weigh_f16, Weighing, kWeighingCrews* kCrewLanes, 5) { weigh_samples<f16>(p); }
INB_KERNEL(weigh_bf16, Weighing, kWeighingCrews* kCrewLanes, 5) { weigh_samples<bf16>(p); }
INB_KERNEL(weigh_f64, Weighing, kWeighingCrews* kCrewLanes, 1) { weigh_samples<double>(p); }

// Adds one batch's part of the weight's gradient. f64 has no list, and takes its product here.
struct Finishing : PairSums {
  Channels channels;
  View<4> grad_weight;
  Array<double> of_earlier_batches;  // Empty if there is one batch.
  bool is_first, is_last;
};

// Of two neighbouring input channels.
DEVICE void add_batch(const Finishing& p, u32 tap, u32 taps, u32 output, u32 input,
                      double (&sums)[2]) {
  const u32 groups = p.channels.groups;
  if (p.features.dtype == kF64) {
#pragma unroll 1
    for (u32 row = 0; row < p.grad_out.shape[0] / groups; ++row) {
#pragma unroll
      for (u32 k = 0; k < 2; ++k) {
        sums[k] = fma(p.grad_out.get<double, kAligned>(row * groups + tap % groups, output),
                      p.features.get<double, kAligned>(row * taps + tap, input + k), sums[k]);
      }
    }
    return;
  }
  const u32 longest = p.list.longest_share(), end = p.list.first_share(tap + 1, longest);
#pragma unroll 8
  for (u32 share = p.list.first_share(tap, longest); share < end; ++share) {
    const float2 partial = p.partial_sum(share, output, input);
    sums[0] += partial.x, sums[1] += partial.y;
  }
}

// Neighbouring threads take the taps, whose results lie side by side.
INB_KERNEL(finish_weight_gradient, Finishing, kFinishingThreads, 1) {
  const u32 groups = p.channels.groups, across = p.grad_weight.shape[3];
  const u32 taps = groups * across * p.grad_weight.shape[2], pairs = p.inputs / 2;
  // The host has checked that these are fewer than 2^31.
  for (u32 i = blockIdx.x * kFinishingThreads + thread_id(); i < taps * p.outputs * pairs;
       i += gridDim.x * kFinishingThreads) {
    const u32 tap = i % taps, padded = i / taps % pairs * 2, output = i / taps / pairs;
    double sums[2] = {};
    add_batch(p, tap, taps, output, padded, sums);
#pragma unroll
    for (u32 k = 0; k < 2; ++k) {
      if (!p.is_first) sums[k] += p.of_earlier_batches[2 * i + k];
      if (!p.is_last) p.of_earlier_batches[2 * i + k] = sums[k];
      const u32 input = p.channels.input_at(padded + k);
      if (!p.is_last || input == kNone) continue;
      p.grad_weight.set_real(sums[k], tap % groups * p.outputs + output, input,
                             tap / groups / across, tap / groups % across);
    }
  }
}

struct BiasGradient {
  View<4> grad_out;
  View<1> grad_bias;
};

// By one lane, for every 32nd element of a row.
DEVICE double sum_in_row(const View<4>& view, u32 image, u32 channel, u32 y) {
  constexpr u32 kAtOnce = 8;
  const u32 width = view.shape[3], step = view.dtype == kF64 ? kLanes : kAtOnce * kLanes;
  double sum = 0;
#pragma unroll 1
  for (u32 x = lane_id(); x < width; x += step) {
    if (view.dtype == kF64) {
      sum += view.get<double>(image, channel, y, x);
      continue;
    }
    float values[kAtOnce];
    load_reals(view.address(image, channel, y, x), view.strides[3] * kLanes,
               ceil_div(width - x, kLanes), view.dtype, values);
#pragma unroll
    for (const float value : values) sum += value;
  }
  return sum;
}

// A block takes a channel, and its warps the rows.
INB_KERNEL(bias_gradient, BiasGradient, kBiasThreads, 1) {
  __shared__ double of_warps[kLanes];
  for (u32 channel = blockIdx.x; channel < p.grad_bias.shape[0]; channel += gridDim.x) {
    double sum = 0;
    for (u32 y = warp_id(); y < p.grad_out.shape[2]; y += kBiasThreads / kLanes) {
      for (u32 image = 0; image < p.grad_out.shape[0]; ++image)
        sum += sum_in_row(p.grad_out, image, channel, y);
    }
    sum = warp_reduce(sum, Sum{});
    if (lane_id() == 0) of_warps[warp_id()] = sum;
    __syncthreads();
    sum = warp_reduce(of_warps[lane_id()], Sum{});
    if (thread_id() == 0) p.grad_bias.set_real(sum, channel);
    __syncthreads();
  }
}
