// Fills the tables of deformable convolution. Each is left out by leaving its array empty.

#include "common/strided_reals.cuh"
#include "sampling/deform_product.cuh"
#include "sampling/sample_lists.cuh"
#include "sparse/pairs.cuh"

FOR_HOST constexpr u32 kPreparingThreads = 256;

struct Preparation : PlaceProduct {
  View<4> weight;
  View<1> bias;
  SampleLists lists;  // Whose rows are those of the columns, by place and tap.
  // For the weight's gradient. Each tap and group is a tap there, with a pair for each place.
  PairList pairs;
};

template <typename Visit>
DEVICE void for_each_item(u64 count, Visit visit) {
#pragma unroll 1
  for (u64 i = u64{blockIdx.x} * kPreparingThreads + thread_id(); i < count;
       i += u64{gridDim.x} * kPreparingThreads) {
    visit(i);
  }
}

// A thread takes a piece. Its elements are of one tap and one segment, and differ in their input
// channel going forward, and otherwise in their output channel.
template <typename T>
DEVICE void pack_weight(const Preparation& p) {
  constexpr u32 kWidth = kPiece / sizeof(T), kOctetPieces = sizeof(Octet<T>) / kPiece;
  const PackedWeight& packed = p.packed;
  const Channels& channels = p.channels;
  for_each_item(packed.pieces.length / kOctetPieces * kLanes, [&](u32 item) {
    // Neighbouring warps take the bundles, whose elements share lines of the cache.
    const u32 piece = item % kStepPieces, in_octet = item / kStepPieces % 8;
    const u32 bundle = item / kLanes % p.bundles, rest = item / kLanes / p.bundles;
    const u32 in_step = rest % packed.octets, round = rest / packed.octets;
    const u32 octet = (round * p.bundles + bundle) * packed.octets + in_step;
    const u32 column = packed.channel_of(in_step, in_octet), group = round / packed.bundle_steps;
    const u32 depth =
        (round % packed.bundle_steps * kStepPieces + packed.piece_in_tap(piece)) * kWidth;
    u32 output = column, padded_input = depth;
    u32 tap = (bundle << packed.bundle_shift) + packed.tap_of(piece);
    if (!p.is_forward) {
      output = depth, tap = column / channels.padded_inputs;
      padded_input = column % channels.padded_inputs;
    }
    const u32 input = channels.input_at(padded_input), across = p.deformation.kernel[1];
    float values[kWidth] = {};
    if (output < channels.outputs && tap < p.deformation.taps() && input != kNone) {
      const u32 count = p.is_forward ? channels.segment - padded_input % channels.padded_segment
                                     : channels.outputs - output;
      load_reals(
          p.weight.address(group * channels.outputs + output, input, tap / across, tap % across),
          p.weight.strides[p.is_forward], count, p.weight.dtype, values);
    }
    const auto words = bit_cast<Vector<u32, 4>>(narrow_vector(Format<T>{}, values));
    reinterpret_cast<Octet<T>&>(packed.pieces[u64{octet} * kOctetPieces])
        .set(in_octet, piece, words.values);
  });
}

template <typename Real>
DEVICE void list_samples(const Preparation& p) {
  const Deformation& d = p.deformation;
  for_each_item(max(p.corners.length, p.lists.list_of.length), [&](u32 item) {
    const u32 channel = item / p.rows(), row = item % p.rows(), image = row / d.places();
    const OutputPlace place = d.place_in_turn(row % d.places());
    const auto [at, mask] = d.sample<Real>(image, channel, place);
    if (!p.is_forward) {
      const u32 plane = image * d.offset_groups + channel / d.taps(), tap = channel % d.taps();
      return p.lists.add((plane * d.taps() + tap) * d.places() + row % d.places(), plane, at,
                         d.level(), mask, d.number_of(place) * d.taps() + tap);
    }
    const Level level = {image * d.level().pixels(), d.height, d.width};
    Vector<u32, kCorners> rows;
    Vector<float, kCorners> weights;
#pragma unroll
    for (u32 corner = 0; corner < kCorners; ++corner) {
      rows.values[corner] = at.pixel(corner, level);
      weights.values[corner] = mask * at.share(corner);
    }
    p.corners[item] = {bit_cast<uint4>(rows), bit_cast<float4>(weights)};
  });
}

template <typename T>
DEVICE void prepare(const Preparation& p) {
  if constexpr (sizeof(T) != 8) pack_weight<T>(p);
  list_samples<typename Format<T>::Real>(p);
  for_each_item(p.packed.affine.length, [&](u32 channel) {
    const float bias = p.bias.present() ? p.bias.get_real<float, kInlineUsual>(channel) : 0;
    p.packed.affine[channel] = make_float2(1, bias);
  });
  const u32 groups = p.channels.groups;
  for_each_item(p.pairs.starts.length, [&](u32 tap) { p.pairs.starts[tap] = tap * p.rows(); });
  for_each_item(p.pairs.pairs.length, [&](u32 item) {
    const u32 tap = item / p.rows(), row = item % p.rows();
    p.pairs.pairs[item] =
        make_uint2(row * groups + tap % groups, row * p.deformation.taps() * groups + tap);
  });
}

INB_KERNEL(prepare_deformation_f32, Preparation, kPreparingThreads, 4) { prepare<float>(p); }
INB_KERNEL(prepare_deformation_f16, Preparation, kPreparingThreads, 4) { prepare<f16>(p); }
INB_KERNEL(prepare_deformation_bf16, Preparation, kPreparingThreads, 4) { prepare<bf16>(p); }
INB_KERNEL(prepare_deformation_f64, Preparation, kPreparingThreads, 4) { prepare<double>(p); }
