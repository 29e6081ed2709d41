// Boxes that are turned about the vertical, and how much two of them overlap.
// src/ops/boxes/box_iou/solid.rs gives the same bits.
#pragma once

#include "boxes/rotated.cuh"
#include "common/view.cuh"

// What the shared part of two boxes is divided by.
enum Divisor : u32 { kUnion, kFirstBox, kNothing };

struct BoxPairs {
  View<2> a, b;
  View<1> warnings;
  Divisor divisor;
  float turn;  // Multiplies every angle.
  // The share of a box's height that is below its z.
  float sunk;
  // Without heights, every box is 1 high and on one level.
  bool has_heights;
  // Whether a box with a negative side overlaps others, and has the area that its sides multiply
  // to.
  bool has_signs;

  // Where a field of a rotated box is among five columns, or among the seven of a 3-D box.
  DEVICE u32 column_of(u32 field) const { return field + (a.shape[1] == 7 ? field / 2 : 0); }
};

constexpr u32 kColumnOfZ = 2, kColumnOfHeight = 5;

template <typename Real>
struct Solid {
  Rotated<Real> base;
  Real z, height;
  bool is_flipped[2];

  // A box that is not finite has a centre of NaN, so it is apart from no other.
  DEVICE static Solid read(const BoxPairs& p, const View<2>& boxes, i64 box) {
    const auto get = [&](u32 column) { return boxes.get_real<Real, kInlineUsual>(box, column); };
    Real at[5], z = 0, height = 1;
#pragma unroll
    for (u32 i = 0; i < 5; ++i) at[i] = get(p.column_of(i));
    if (p.has_heights) z = get(kColumnOfZ), height = get(kColumnOfHeight);
    bool finite = isfinite(z) & isfinite(height);
#pragma unroll
    for (u32 i = 0; i < 5; ++i) finite &= isfinite(at[i]);
    if (!finite) {
      warn(p.warnings, kNotFinite);
      return {{NAN, NAN, 0, 0, 1, 0}, 0, 1, {}};
    }
    const bool flips_w = p.has_signs && at[2] < 0, flips_h = p.has_signs && at[3] < 0;
    if (p.has_signs) at[2] = fabs(at[2]), at[3] = fabs(at[3]);
    const Real width = height > 0 ? at[2] : 0;
    return {rotated_box(at[0], at[1], width, at[3], p.turn * at[4]),
            z,
            height > 0 ? height : 1,
            {flips_w, flips_h}};
  }

  DEVICE bool is_finite() const { return !isnan(base.x); }
  DEVICE Real sign() const { return is_flipped[0] == is_flipped[1] ? 1 : -1; }

  // These two are measured from the level `from`.
  DEVICE Real bottom(const BoxPairs& p, Real from) const { return (z - from) - p.sunk * height; }
  DEVICE Real top(const BoxPairs& p, Real from) const { return (z - from) + (1 - p.sunk) * height; }
};

// Heights are in a unit that keeps the volumes from overflowing.
template <typename Real>
struct Overlap {
  Real area, height = 1, unit = 1, volume, whole;

  DEVICE Overlap(const BoxPairs& p, const Solid<Real>& a, const Solid<Real>& b)
      : area(rotated_overlap(a.base, b.base)) {
    Real of_a = a.sign() * rotated_area(a.base), of_b = b.sign() * rotated_area(b.base);
    if (p.has_heights) {
      const Real span = min(a.top(p, a.z), b.top(p, a.z)) - max(a.bottom(p, a.z), b.bottom(p, a.z));
      if (p.divisor != kNothing) unit = p.divisor == kUnion ? max(a.height, b.height) : a.height;
      height = clamped(span, Real{0}, min(a.height, b.height)) / unit;
      of_a *= a.height / unit, of_b *= b.height / unit;
    }
    volume = area * height;
    whole = p.divisor == kUnion ? of_a + (of_b - volume) : p.divisor == kFirstBox ? of_a : 1;
  }

  DEVICE Real ratio() const { return volume == 0 ? 0 : volume / whole; }
};

template <typename Real>
DEVICE Real overlap_ratio(const BoxPairs& p, const Solid<Real>& a, const Solid<Real>& b) {
  return a.is_finite() && b.is_finite() ? Overlap<Real>(p, a, b).ratio() : NAN;
}
