// The parameters of sparse convolution, for its tiled kernels and for the plain one of f64.
#pragma once

#include "sparse/links.cuh"

struct Convolution {
  View<2> features, residual, out;
  View<3> weight;
  View<1> mean, variance, scale, bias;
  double epsilon;
  Links links;
  RowOrder order;
  bool is_mirrored, has_relu;

  // Which tap of the weight goes with a tap of the links.
  DEVICE u32 weight_tap(u32 tap) const { return is_mirrored ? links.taps() - 1 - tap : tap; }

  // The batch norm, if there is one, is folded into the scale and the bias.
  template <typename Real>
  DEVICE void find_affine(u32 channel, Real& factor, Real& term) const {
    const auto read = [&](const View<1>& values, Real unless) {
      return values.present() ? values.get_real<Real, kInlineUsual>(channel) : unless;
    };
    factor = read(scale, 1);
    term = read(bias, 0);
    if (!mean.present()) return;
    factor /= sqrt(read(variance, 0) + static_cast<Real>(epsilon));
    term -= read(mean, 0) * factor;
  }

  // A NaN stays one.
  template <typename Real>
  DEVICE Real activated(Real value) const {
    return has_relu && value < 0 ? 0 : value;
  }
};

struct WeightGradient {
  View<2> features, grad_out;
  View<3> grad_weight;
  Links links;
  bool is_mirrored;

  DEVICE u32 link_tap(u32 tap) const { return is_mirrored ? links.taps() - 1 - tap : tap; }
};

// The stride of an operand's rows. The host copies one whose stride would not fit.
DEVICE u32 pitch_of(const View<2>& operand) {
  assert(operand.strides[0] == static_cast<u32>(operand.strides[0]));
  return operand.strides[0];
}
