// Deformable convolution: where its samples fall, and how its channels lie in scratch.
//
// A *place* is a pixel of the output. Its *columns* are its samples of every input channel at every
// tap, times the mask.
#pragma once

#include "sampling/bilinear.cuh"

// Places are taken in squares of this side, so that a run of them samples a patch of the input.
constexpr u32 kPlaceSquare = 8;

struct OutputPlace {
  u32 y, x;
};

template <typename Real>
struct TapSample {
  Bilinear<Real> at;
  Real mask;
};

// Pairs are down, and then across.
struct Deformation {
  View<4> offsets, mask;
  u32 height, width;
  u32 kernel[2], stride[2], padding[2], dilation[2];
  u32 offset_groups;
  bool has_open_border;

  DEVICE u32 images() const { return offsets.shape[0]; }
  DEVICE u32 places() const { return offsets.shape[2] * offsets.shape[3]; }
  DEVICE u32 taps() const { return kernel[0] * kernel[1]; }
  DEVICE Level level() const { return {0, height, width}; }
  DEVICE u32 number_of(OutputPlace place) const { return place.y * offsets.shape[3] + place.x; }

  // Takes each place once as `turn` goes through them.
  DEVICE OutputPlace place_in_turn(u32 turn) const {
    const u32 down = offsets.shape[2], across = offsets.shape[3];
    const u32 top = turn / (kPlaceSquare * across) * kPlaceSquare, in_band = turn - top * across;
    const u32 rows = min(down - top, kPlaceSquare);
    const u32 left = in_band / (kPlaceSquare * rows) * kPlaceSquare;
    const u32 in_square = in_band - left * rows, columns = min(across - left, kPlaceSquare);
    return {top + in_square / columns, left + in_square % columns};
  }

  // `channel` is the mask's: the offset group times the taps, plus the tap.
  template <typename Real>
  DEVICE TapSample<Real> sample(u32 image, u32 channel, OutputPlace place) const {
    const u32 tap = channel % taps();
    const auto position = [&](u32 axis, u32 of_place, u32 of_tap) {
      const i32 whole = of_place * stride[axis] + of_tap * dilation[axis] - padding[axis];
      return static_cast<Real>(whole) +
             offsets.get_real<Real>(image, 2 * channel + axis, place.y, place.x);
    };
    const Real y = position(0, place.y, tap / kernel[1]), x = position(1, place.x, tap % kernel[1]);
    Bilinear<Real> at(x, y, level(), has_open_border);
    if (!has_open_border && (isnan(x) || isnan(y))) at.across = at.down = NAN;
    return {at, mask.present() ? mask.get_real<Real>(image, channel, place.y, place.x) : 1};
  }
};

// The input channels come in *segments*, each within one group of the weight and one of the
// offsets. In scratch, zeros pad each segment, and each group's output channels, to whole pieces.
struct Channels {
  u32 groups, segment, padded_segment;
  u32 padded_inputs, outputs, padded_outputs;  // Of one group.

  // The weight's input channel at a padded one of a group, or kNone.
  DEVICE u32 input_at(u32 padded) const {
    const u32 whole = padded / padded_segment, rest = padded % padded_segment;
    return padded < padded_inputs && rest < segment ? whole * segment + rest : kNone;
  }
};
