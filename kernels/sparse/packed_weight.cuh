// A convolution's weight in the order in which its product reads it, with its scale and bias.
//
// A step of common/row_tile.cuh has four pieces of one tap's channels. If a tap has only one or two
// pieces, it has those of a *bundle* of four or two taps instead. Otherwise a bundle is one tap.
#pragma once

#include "common/row_tile.cuh"
#include "sparse/conv.cuh"

// Two octets have this many channels, mixed so that the sums of a lane are four neighbours.
FOR_HOST constexpr u32 kRunColumns = 16;

struct PackedWeight {
  Array<uint4> pieces;   // An `Octet` for each bundle, each of its steps, and each eight columns.
  Array<float2> affine;  // The factor and the term of each channel.
  u32 tap_pieces, bundle_steps, octets;
  u32 bundle_shift;  // A bundle has two to this power of taps.

  // Which tap of its bundle a piece of a step is from, and which of that tap's first pieces it is.
  DEVICE u32 tap_of(u32 piece) const { return piece << bundle_shift >> 2; }
  DEVICE u32 piece_in_tap(u32 piece) const { return piece & (kStepPieces - 1) >> bundle_shift; }

  DEVICE static u32 channel_of(u32 octet, u32 column) {
    return octet / 2 * kRunColumns + column / 2 * 4 + octet % 2 * 2 + column % 2;
  }
};

struct PackedConvolution : Convolution {
  PackedWeight packed;
};
