// CARAFE for any window, scale, dtype and layout, with a thread for each element of a result.

#include "sampling/carafe.cuh"

FOR_HOST constexpr u32 kPlainThreads = 256;

// Stores sum(Real{}, image, channel, y, x) in each element.
template <typename SumOf>
DEVICE void fill(const View<4>& result, SumOf sum) {
  const u32 width = result.shape[3], pixels = result.shape[2] * width, channels = result.shape[1];
  for (u64 i = u64{blockIdx.x} * kPlainThreads + thread_id();
       i < u64{pixels} * channels * result.shape[0]; i += u64{gridDim.x} * kPlainThreads) {
    const u32 plane = i / pixels, pixel = i % pixels;
    const u32 image = plane / channels, channel = plane % channels;
    const u32 y = pixel / width, x = pixel % width;
    const double value =
        result.dtype == kF64 ? sum(0.0, image, channel, y, x) : sum(0.f, image, channel, y, x);
    result.set_real(value, image, channel, y, x);
  }
}

template <typename Real, typename... Index>
DEVICE Real read(Real, const View<4>& view, Index... index) {
  return view.get_real<Real, kInlineUsual>(index...);
}

INB_KERNEL(carafe_plain, Reassembly, kPlainThreads, 4) {
  fill(p.out, [&](auto sum, u32 image, u32 channel, u32 y, u32 x) {
    const u32 top = y / p.scale - p.side / 2, left = x / p.scale - p.side / 2;
    u32 tap = channel / p.group_channels() * p.side * p.side;
    for (u32 row = top; row != top + p.side; ++row) {
      for (u32 column = left; column != left + p.side; ++column, ++tap) {
        if (!p.has_pixel(row, column)) continue;
        sum = fma(read(sum, p.masks, image, tap, y, x),
                  read(sum, p.input, image, channel, row, column), sum);
      }
    }
    return sum;
  });
}

INB_KERNEL(carafe_masks_plain, Reassembly, kPlainThreads, 4) {
  fill(p.masks, [&](auto sum, u32 image, u32 tap, u32 y, u32 x) {
    const u32 row = y / p.scale + tap / p.side % p.side - p.side / 2;
    const u32 column = x / p.scale + tap % p.side - p.side / 2;
    const u32 first = tap / p.side / p.side * p.group_channels();
    const u32 end = p.has_pixel(row, column) ? first + p.group_channels() : first;
    for (u32 channel = first; channel < end; ++channel) {
      sum = fma(read(sum, p.out, image, channel, y, x),
                read(sum, p.input, image, channel, row, column), sum);
    }
    return sum;
  });
}

INB_KERNEL(carafe_input_plain, Reassembly, kPlainThreads, 4) {
  fill(p.input, [&](auto sum, u32 image, u32 channel, u32 y, u32 x) {
    const u32 top = y - p.side / 2, left = x - p.side / 2;
    u32 tap = (channel / p.group_channels() + 1) * p.side * p.side - 1;
    for (u32 row = top; row != top + p.side; ++row) {
      for (u32 column = left; column != left + p.side; ++column, --tap) {
        for (u32 i = 0; p.has_pixel(row, column) && i < p.scale * p.scale; ++i) {
          const u32 down = row * p.scale + i / p.scale, across = column * p.scale + i % p.scale;
          sum = fma(read(sum, p.masks, image, tap, down, across),
                    read(sum, p.out, image, channel, down, across), sum);
        }
      }
    }
    return sum;
  });
}
