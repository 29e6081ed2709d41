// The operands of deformable convolution's two products over places, each for every group:
//
//   forward   sampled rows of the input    times the weight, by output channel
//   backward  rows of the output's gradient  times the weight, by tap and input channel
//
// A step of common/row_tile.cuh has four pieces of one tap's channels. If a group has only one or
// two pieces, it has those of a *bundle* of four or two taps instead. Steps go through all bundles
// before the next pieces, since the taps of a patch read the same lines of the cache.
#pragma once

#include "common/row_tile.cuh"
#include "sampling/deformation.cuh"
#include "sparse/packed_weight.cuh"

// One sample: the rows of the input at its corners, or kNone, and their weights with the mask.
struct Corners {
  uint4 rows;
  float4 weights;
};

struct PlaceProduct {
  Deformation deformation;
  Channels channels;
  // By mask channel, image and turn. It is empty in the backward product.
  Array<Corners> corners;
  PackedWeight packed;  // With an `Octet` for each group, step and eight columns.
  u32 bundles;
  bool is_forward;

  DEVICE u32 rows() const { return deformation.images() * deformation.places(); }
  DEVICE u32 steps() const { return bundles * packed.bundle_steps; }
};
