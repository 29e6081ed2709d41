// The rule that puts a point in a cell. The division is a true one, as a reciprocal moves points
// across cells.
#pragma once

#include "common/prelude.cuh"

struct Cell {
  u32 along[3];  // x, y, z. Zero unless inside.
  bool inside, finite;
};

// Laid out as `Grid` in src/ops/points/voxel_coords/mod.rs.
struct VoxelGrid {
  float least[3], size[3], cells[3];

  DEVICE Cell cell_of(const float (&position)[3]) const {
    float along[3];
    Cell cell = {{}, true, true};
#pragma unroll
    for (u32 axis = 0; axis < 3; ++axis) {
      along[axis] = floorf((position[axis] - least[axis]) / size[axis]);
      cell.inside &= along[axis] >= 0.f && along[axis] < cells[axis];
      cell.finite &= isfinite(position[axis]);
    }
#pragma unroll
    for (u32 axis = 0; axis < 3; ++axis) {
      cell.along[axis] = cell.inside ? static_cast<u32>(along[axis]) : 0;
    }
    return cell;
  }
};
