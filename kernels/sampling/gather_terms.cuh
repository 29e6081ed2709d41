// The terms of a weighted gather: for each row of the result, some sources and their weights.
#pragma once

#include "common/alarm.cuh"
#include "common/view.cuh"

template <typename Real>
struct GatherTerm {
  u32 source;  // Or kNone.
  Real weight;
  bool is_stray;
};

struct GatherTerms {
  View<3> indices, weights;
  Alarm stray;
  u32 sources;

  template <typename Real>
  DEVICE GatherTerm<Real> term(u32 item, u32 row, u32 k) const {
    const i64 index = indices.get_integer<kInlineUsual>(item, row, k);
    const Real weight = weights.present() ? weights.get_real<Real, kInlineUsual>(item, row, k) : 1;
    return checked(index, weight);
  }

  template <typename Real>
  DEVICE GatherTerm<Real> checked(i64 index, Real weight) const {
    const bool is_stray = index < -1 || index >= sources;
    if (is_stray) stray.raise();
    return {is_stray ? kNone : static_cast<u32>(index), weight, is_stray};
  }
};
