// Sparse convolution and its weight gradient in f64, for checking gradients. A thread sums one
// element of the result, in order, and in two levels, since one long chain would round too often.

#include "sparse/conv.cuh"

FOR_HOST constexpr u32 kPlainThreads = 128;
constexpr u32 kRowsOfPartialSum = 256;

INB_KERNEL(sparse_conv_f64, Convolution, kPlainThreads, 1) {
  for_each_row_and_channel(p.links.rows(), p.out.shape[1], [&](u32 row, u32 channel) {
    const bool is_inside = channel < p.out.shape[1], is_placed = p.order.check_placed(row);
    double sum = 0;
    const bool is_sound = p.links.for_each(row, [&](u32 tap, u32 link) {
      double of_tap = 0;
      for (u32 i = 0; is_inside && i < p.features.shape[1]; ++i) {
        const double weight = p.weight.get_real<double>(channel, p.weight_tap(tap), i);
        of_tap = fma(p.features.get<double>(link, i), weight, of_tap);
      }
      sum += of_tap;
    });
    if (!is_inside) return;
    double factor, term;
    p.find_affine(channel, factor, term);
    sum = fma(sum, factor, term);
    if (p.residual.present()) sum += p.residual.get<double>(row, channel);
    p.out.set(is_sound && is_placed ? p.activated(sum) : double{NAN}, row, channel);
  });
}

INB_KERNEL(sparse_weight_gradient_f64, WeightGradient, kPlainThreads, 1) {
  const u64 outputs = p.grad_weight.shape[0], inputs = p.grad_weight.shape[2];
  // The links are checked even if the gradient has no element.
  const u64 of_tap = max(outputs * inputs, u64{1});
  for (u64 element = u64{blockIdx.x} * kPlainThreads + threadIdx.x;
       element < of_tap * p.links.taps(); element += u64{gridDim.x} * kPlainThreads) {
    const bool exists = outputs * inputs != 0;
    const u32 tap = element / of_tap;
    const u32 output = exists ? element % of_tap / inputs : 0,
              input = exists ? element % inputs : 0;
    bool is_broken = false;
    double sum = 0;
    for (u32 first = 0; first < p.links.rows(); first += kRowsOfPartialSum) {
      double partial = 0;
      for (u32 row = first; row < min(first + kRowsOfPartialSum, p.links.rows()); ++row) {
        const u32 link = p.links.checked(p.links.unchecked(row, p.link_tap(tap)), is_broken);
        if (link == kNone || !exists) continue;
        partial =
            fma(p.grad_out.get<double>(row, output), p.features.get<double>(link, input), partial);
      }
      sum += partial;
    }
    if (exists) p.grad_weight.set(is_broken ? double{NAN} : sum, output, tap, input);
  }
}
