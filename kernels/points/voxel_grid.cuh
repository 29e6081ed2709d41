// The rule that puts a point in a cell. The division is a true one, as a reciprocal moves points
// across cells.
#pragma once

#include "common/view.cuh"

struct Cell {
  u32 along[3];  // x, y, z. Zero unless inside.
  bool inside, finite;
};

// Each field is along x, y and z.
template <typename Real>
struct GridAxes {
  Real least[3], size[3], cells[3];

  DEVICE Cell cell_of(const Real (&position)[3]) const {
    Real along[3];
    Cell cell = {{}, true, true};
#pragma unroll
    for (u32 axis = 0; axis < 3; ++axis) {
      along[axis] = floor((position[axis] - least[axis]) / size[axis]);
      cell.inside &= along[axis] >= 0 && along[axis] < cells[axis];
      cell.finite &= isfinite(position[axis]);
    }
#pragma unroll
    for (u32 axis = 0; axis < 3; ++axis) {
      cell.along[axis] = cell.inside ? static_cast<u32>(along[axis]) : 0;
    }
    return cell;
  }

  // For points of any type and alignment.
  DEVICE Cell cell_of(const View<2>& points, u32 point) const {
    Real position[3];
#pragma unroll
    for (u32 axis = 0; axis < 3; ++axis) {
      position[axis] = points.get_real<Real, kInlineUsual>(point, axis);
    }
    return cell_of(position);
  }
};

// Only the axes for the points' precision are filled in. The others are zero.
struct VoxelGrid {
  GridAxes<double> wide;  // For f64 points.
  GridAxes<float> narrow;
  u32 cells[3];
};
