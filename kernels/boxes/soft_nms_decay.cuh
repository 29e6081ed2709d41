// How a pick lowers another box's score, with the arithmetic of src/ops/boxes/soft_nms/decay.rs.
// Boxes are x1, y1, x2, y2 in a float4.
#pragma once

#include "common/view.cuh"

// What the parameters of both kernels start with.
struct SoftNmsViews {
  View<2> boxes;
  View<1> scores, groups, keep, decayed, count, warnings;
};

enum Method : u32 { kLinear, kGaussian, kNaive };

// A box that overlaps none.
DEVICE float4 nowhere() { return make_float4(INFINITY, INFINITY, -INFINITY, -INFINITY); }

// Two to a power of at most 0, from operations that round alike everywhere. Never above 1.
DEVICE float power_of_two(float exponent) {
  // Adding this rounds to an integer, which lands in the lowest bits.
  constexpr float kRounder = 12582912.f;
  const float rounded = exponent + kRounder;
  const float rest = exponent - (rounded - kRounder);
  // Taylor's series.
  float sum = 1.540353e-4f;
  sum = sum * rest + 1.3333558e-3f;
  sum = sum * rest + 9.618129e-3f;
  sum = sum * rest + 5.550411e-2f;
  sum = sum * rest + 0.2402265f;
  sum = sum * rest + 0.6931472f;
  sum = sum * rest + 1.f;
  return exponent < -125.f ? 0.f : sum * __uint_as_float((__float_as_uint(rounded) + 127) << 23);
}

template <typename Real>
struct DecayRule {
  Method method;
  // Scores decay when the IoU is above this. Negative only if disjoint boxes decay too.
  Real threshold;
  Real rate;  // The Gaussian weight is a function of this times the squared IoU.
  Real offset;
  // A score below this becomes zero. A subnormal one could stop falling, and so keep a heap of
  // duplicates alive for a quadratic number of decays.
  Real least;
};

struct Overlap {
  float shared, joint;
};

struct Decay : DecayRule<float> {
  // What the box takes part as.
  DEVICE float4 stand_in(float4 box, bool finite) const {
    if (threshold < 0.f) return make_float4(0.f, 0.f, 1.f, 1.f);
    return finite ? box : nowhere();
  }

  // What the score takes part as: 0 if it takes none. Their bits are ordered like the scores.
  DEVICE float stand_in(float score) const {
    if (isnan(score)) return __uint_as_float(0x7FFFFFFFu);
    return score < least ? 0.f : score;
  }

  DEVICE float area(float4 box) const {
    return (box.z - box.x + offset) * (box.w - box.y + offset);
  }

  DEVICE Overlap overlap(float4 a, float4 b) const {
    const float width = fmaxf(fminf(a.z, b.z) - fmaxf(a.x, b.x) + offset, 0.f);
    const float height = fmaxf(fminf(a.w, b.w) - fmaxf(a.y, b.y) + offset, 0.f);
    const float shared = width * height;
    return {shared, area(a) + area(b) - shared};
  }

  // Needs no division. False only if the weight is 1.
  DEVICE bool may_lower(Overlap overlap) const {
    return overlap.shared > 0.f && overlap.shared >= threshold * overlap.joint;
  }

  // From 0 to 1, and the same for either order of the boxes.
  DEVICE float weight(float4 a, float4 b) const {
    const Overlap both = overlap(a, b);
    if (!may_lower(both)) return 1.f;
    const float iou = both.shared / both.joint;
    if (!(iou > threshold)) return 1.f;
    if (method == kGaussian) return power_of_two(iou * iou * rate);
    return method == kLinear ? 1.f - iou : 0.f;
  }

  DEVICE float lowered(float score, float weight) const {
    const float product = score * weight;
    return !isfinite(score) ? score : product < least ? 0.f : product;
  }

  // Four comparisons against this rule out most pairs: see `meets`.
  DEVICE float4 reach(float4 box) const {
    return make_float4(box.x - offset, box.y - offset, box.z + offset, box.w + offset);
  }
};

DEVICE bool meets(float4 reach, float4 box) {
  return (box.x <= reach.z) & (box.z >= reach.x) & (box.y <= reach.w) & (box.w >= reach.y);
}
