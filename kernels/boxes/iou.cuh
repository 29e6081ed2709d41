// The rule by which one box suppresses another. Boxes are x1, y1, x2, y2 in a float4.
#pragma once

#include "common/prelude.cuh"

// torchvision's GPU arithmetic, which fuses the worse box's area into the sum.
DEVICE bool suppresses(float4 better, float4 worse, float threshold) {
  const float width = fmaxf(fminf(better.z, worse.z) - fmaxf(better.x, worse.x), 0.f);
  const float height = fmaxf(fminf(better.w, worse.w) - fmaxf(better.y, worse.y), 0.f);
  const float shared = width * height;
  if (shared == 0.f && threshold >= 0.f) return false;
  const float area = (better.z - better.x) * (better.w - better.y);
  const float areas = fmaf(worse.z - worse.x, worse.w - worse.y, area);
  return shared / (areas - shared) > threshold;
}

// Ascending keys are falling scores. NaN comes first, and the two zeros tie.
DEVICE u32 score_key(float score) {
  if (isnan(score)) return 0;
  const u32 bits = __float_as_uint(score == 0.f ? 0.f : score);
  return bits >> 31 ? bits : bits ^ 0x7FFFFFFFu;
}
