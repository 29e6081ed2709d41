// Fills the tables of deformable convolution. Each is left out by leaving its array empty.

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

// Zero where any index is padding.
DEVICE float weight_at(const Preparation& p, u32 group, u32 output, u32 tap, u32 padded_input) {
  const u32 input = p.channels.input_at(padded_input), across = p.deformation.kernel[1];
  if (output >= p.channels.outputs || tap >= p.deformation.taps() || input == kNone) return 0;
  return p.weight.get_real<float, kInlineUsual>(group * p.channels.outputs + output, input,
                                                tap / across, tap % across);
}

// A thread takes one element, and the threads of a piece then hand theirs to the first.
template <typename T>
DEVICE void pack_weight(const Preparation& p) {
  constexpr u32 kWidth = kPiece / sizeof(T), kOctetPieces = sizeof(Octet<T>) / kPiece;
  const PackedWeight& packed = p.packed;
  for_each_item(packed.pieces.length / kOctetPieces * kLanes * kWidth, [&](u64 item) {
    const u32 element = item % kWidth, piece = item / kWidth % kStepPieces;
    const u32 in_octet = item / kWidth / kStepPieces % 8, octet = item / kWidth / kLanes;
    const u32 column = packed.channel_of(octet % packed.octets, in_octet);
    const u32 group = octet / packed.octets / p.steps(), step = octet / packed.octets % p.steps();
    const u32 tap = (step % p.bundles << packed.bundle_shift) + packed.tap_of(piece);
    const u32 depth =
        (step / p.bundles * kStepPieces + packed.piece_in_tap(piece)) * kWidth + element;
    const u32 inputs = p.channels.padded_inputs;
    const float own =
        weight_at(p, group, p.is_forward ? column : depth, p.is_forward ? tap : column / inputs,
                  p.is_forward ? depth : column % inputs);
    float values[kWidth];
#pragma unroll
    for (u32 i = 0; i < kWidth; ++i) values[i] = from_lane(own, lane_id() - element + i);
    if (element != 0) return;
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
