// Sort keys for scores. Ascending keys are falling scores; NaN comes first, and the two zeros tie.
#pragma once

#include "common/prelude.cuh"

DEVICE u32 score_key(float score) {
  if (isnan(score)) return 0;
  const u32 bits = __float_as_uint(score == 0.f ? 0.f : score);
  return bits >> 31 ? bits : bits ^ 0x7FFFFFFFu;
}

DEVICE u64 score_key(double score) {
  if (isnan(score)) return 0;
  u64 bits = 0;
  if (score != 0.) memcpy(&bits, &score, sizeof bits);
  return bits >> 63 ? bits : bits ^ ~0ull >> 1;
}
