// The parameters of sparse convolution, for its tiled kernels and for the plain one of f64.
#pragma once

#include "sparse/links.cuh"

struct Convolution {
  View<2> features, residual, out;
  View<3> weight;
  View<1> scale, bias;
  Links links;
  RowOrder order;
  bool is_mirrored, has_relu;

  // Which tap of the weight goes with a tap of the links.
  DEVICE u32 weight_tap(u32 tap) const { return is_mirrored ? links.taps() - 1 - tap : tap; }

  template <typename Real>
  DEVICE Real scale_of(u32 channel) const {
    return scale.present() ? scale.get_real<Real, kInlineUsual>(channel) : 1;
  }

  template <typename Real>
  DEVICE Real bias_of(u32 channel) const {
    return bias.present() ? bias.get_real<Real, kInlineUsual>(channel) : 0;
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

// A stride of an operand of the tiled kernels. The host copies one whose stride would not fit.
template <int kRank>
DEVICE u32 pitch_of(const View<kRank>& operand, u32 axis) {
  assert(operand.strides[axis] == static_cast<u32>(operand.strides[axis]));
  return operand.strides[axis];
}
