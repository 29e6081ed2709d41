// Bilinear samples, listed by pixel so that a map's gradient can be gathered in a fixed order.
//
// An operator notes each sample, with the row of the gradient that it spreads. A sample's *home* is
// its first corner that is in the map. Each image and group, or *plane*, has a list for each home
// and a last one for samples that have none. Samples are numbered plane by plane.
#pragma once

#include "sampling/bilinear.cuh"

// A fraction is negated if the home is the sample's second corner along that axis.
template <typename Real>
struct alignas(16) Note {
  Real across, down, weight;
  u32 row;

  // Whether it reaches a corner, counted from its home, and with what weight.
  DEVICE bool reaches(u32 corner) const {
    return !(corner % 2 != 0 && signbit(across)) && !(corner / 2 != 0 && signbit(down));
  }
  DEVICE Real weight_at(u32 corner) const {
    return weight * (share(across, corner % 2) * share(down, corner / 2));
  }

 private:
  DEVICE static Real share(Real fraction, u32 step) {
    return step != 0 || signbit(fraction) ? fabs(fraction) : 1 - fraction;
  }
};

struct SampleLists {
  Array<uint4> notes;
  Array<u32> list_of;   // Each sample's.
  Array<uint2> sorted;  // A sample and its list. Each list is one run, in the order of its samples.
  Array<uint2> spans;   // Where each list begins and ends there.
  u32 plane_lists;

  template <typename Real>
  DEVICE Note<Real>& note(u32 sample) const {
    return reinterpret_cast<Note<Real>&>(notes[u64{sample} * (sizeof(Note<Real>) / sizeof(uint4))]);
  }

  template <typename Real>
  DEVICE void add(u32 sample, u32 plane, const Bilinear<Real>& at, const Level& level, Real weight,
                  u32 row) const {
    const u32 home = level.start + max(at.top, 0) * level.width + max(at.left, 0);
    list_of[sample] = plane * plane_lists + (at.is_inside ? home : plane_lists - 1);
    note<Real>(sample) = {at.left < 0 ? -at.across : at.across, at.top < 0 ? -at.down : at.down,
                          weight, row};
  }
};
