// The products of sampling/deform_product.cuh in f64, with a thread for each element.

#include "sampling/deformation.cuh"

FOR_HOST constexpr u32 kWideThreads = 128;

struct WideProduct : Deformation {
  Channels channels;
  View<2> source;  // Packed rows.
  View<4> weight, out;
  View<1> bias;
  View<3> columns;

  DEVICE double weight_at(u32 output, u32 input, u32 tap) const {
    return weight.get_real<double, kInlineUsual>(output, input, tap / kernel[1], tap % kernel[1]);
  }
};

template <typename Visit>
DEVICE void for_each_element(u64 count, Visit visit) {
  for (u64 i = u64{blockIdx.x} * kWideThreads + thread_id(); i < count;
       i += u64{gridDim.x} * kWideThreads) {
    visit(i);
  }
}

INB_KERNEL(deform_forward_f64, WideProduct, kWideThreads, 1) {
  const Channels& channels = p.channels;
  const u32 outputs = p.out.shape[1], of_offset_group = p.source.shape[1] / p.offset_groups;
  for_each_element(u64{p.images()} * p.places() * outputs, [&](u64 i) {
    const u32 output = i % outputs, row = i / outputs, image = row / p.places();
    const OutputPlace place = p.place_in_turn(row % p.places());
    const Level level = {image * p.level().pixels(), p.height, p.width};
    const u32 first_of_group = output / channels.outputs * channels.padded_inputs;
    double sum = 0;
    for (u32 first = 0; first < channels.padded_inputs; first += channels.padded_segment) {
      const u32 channel = first_of_group + first;
      for (u32 tap = 0; tap < p.taps(); ++tap) {
        const auto own = p.sample<double>(image, channel / of_offset_group * p.taps() + tap, place);
        for (u32 k = 0; k < channels.segment; ++k) {
          double values[kCorners];
#pragma unroll
          for (u32 corner = 0; corner < kCorners; ++corner) {
            const u32 pixel = own.at.pixel(corner, level);
            values[corner] =
                pixel == kNone ? 0 : p.source.get<double, kAligned>(pixel, channel + k);
          }
          sum = fma(own.mask * own.at.value(values),
                    p.weight_at(output, channels.input_at(first + k), tap), sum);
        }
      }
    }
    if (p.bias.present()) sum += p.bias.get_real<double, kInlineUsual>(output);
    p.out.set(sum, image, output, place.y, place.x);
  });
}

INB_KERNEL(deform_columns_f64, WideProduct, kWideThreads, 1) {
  const Channels& channels = p.channels;
  const u32 width = p.columns.shape[2];
  for_each_element(p.columns.shape[0] * p.taps() * width, [&](u64 i) {
    const u32 channel = i % width, tap = i / width % p.taps(), row = i / width / p.taps();
    const u32 group = channel / channels.padded_inputs;
    const u32 input = channels.input_at(channel % channels.padded_inputs);
    double sum = 0;
    for (u32 k = 0; input != kNone && k < channels.outputs; ++k) {
      sum = fma(p.source.get<double, kAligned>(row, group * channels.padded_outputs + k),
                p.weight_at(group * channels.outputs + k, input, tap), sum);
    }
    p.columns.set<kAligned>(sum, row, tap, channel);
  });
}
