// The focal loss of one logit. src/ops/boxes/focal_loss/formula.rs gives the same bits, which is
// why the exponential and the logarithm are written out here.
//
// Let z be the logit, negated for the target's class, so that w = sigmoid(z) is the probability of
// the wrong answer. The loss is w^gamma * softplus(z). Everything is built from exp(-|z|), which
// cannot overflow, by sums and products of positive terms, which cannot cancel.
#pragma once

#include "common/exponential.cuh"

template <typename Real>
DEVICE Real polynomial(Real, Real highest) {
  return highest;
}

// Coefficients come from the constant one up.
template <typename Real, typename... Higher>
DEVICE Real polynomial(Real x, Real lowest, Higher... higher) {
  return fma(polynomial(x, higher...), x, lowest);
}

// The f32 form of `decay`.
DEVICE float decay(float x) {
  constexpr float shift = 0x1.8p23f + 127;
  const float shifted = fmaf(x, -1.44269502f, shift);
  const float rest = fmaf(shifted - shift, -0.693147182f, -x);
  return polynomial(rest, 1.f, 0.9999997f, 0.49999148f, 0.16667637f, 0.041898098f, 0.008290283f) *
         __uint_as_float(__float_as_uint(shifted) << 23);
}

// ln(1 + x) / x, for x from 0 to 1.
DEVICE float log_ratio(float x) {
  return polynomial(x, 1.f, -0.4999818f, 0.33284065f, -0.24536866f, 0.17847207f, -0.1090229f,
                    0.04498663f, -0.008778953f);
}

// By the series of 2 atanh(x / (2 + x)).
DEVICE double log_ratio(double x) {
  const double scale = 1 / (2 + x), square = (x * scale) * (x * scale);
  double sum = 0;
#pragma unroll
  for (int n = 33; n > 0; n -= 2) sum = fma(sum, square, 2.0 / n);
  return sum * scale;
}

// 1 / (1 + x), for x from 0 to 1. A division would branch, and keep a thread's logits from
// overlapping.
DEVICE float inverse_of_one_plus(float x) {
  const float guess = polynomial(x, 1.f, -0.956498f, 0.6925052f, -0.23708875f);
  const float error = fmaf(-x, guess, 1.f - guess);
  return fmaf(guess, fmaf(error, error, error), guess);
}

DEVICE double inverse_of_one_plus(double x) { return 1 / (1 + x); }

// The loss, or its derivative by z. `kSquared` says that gamma is 2. A z of -infinity gives 0.
template <bool kDerivative, bool kSquared, typename Real>
DEVICE Real focal(Real z, Real gamma) {
  const Real small = decay(min(fabs(z), kVanished<Real>));
  const Real ratio = log_ratio(small), inverse = inverse_of_one_plus(small);
  const bool is_right = z < 0;
  const Real wrong = is_right ? small * inverse : inverse;
  const Real focus =
      kSquared ? wrong * wrong
               : decay(min(gamma * fma(small, ratio, is_right ? -z : 0), kVanished<Real>));
  // Comparisons, unlike min and max, let a NaN through.
  const Real excess = is_right ? 0 : z;
  if (!kDerivative) return focus * fma(small, ratio, excess);
  const Real softplus = fma(small, ratio, excess > kVanished<Real> ? kVanished<Real> : excess);
  const Real right = is_right ? inverse : small * inverse;
  return focus * fma(gamma * right, softplus, wrong);
}
