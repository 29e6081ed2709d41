// The cell of each point. One thread a point.

#include "common/view.cuh"
#include "points/voxel_grid.cuh"

FOR_HOST constexpr u32 kThreads = 256;

struct VoxelCoordsParams {
  View<2> points, coords;
  View<1> warnings;
  VoxelGrid grid;
};

INB_KERNEL(voxel_coords, VoxelCoordsParams, kThreads, 1) {
  for (i64 i = blockIdx.x * kThreads + threadIdx.x; i < p.points.shape[0];
       i += gridDim.x * kThreads) {
    const Cell cell = p.points.dtype == kF64 ? p.grid.wide.cell_of(p.points, i)
                                             : p.grid.narrow.cell_of(p.points, i);
    if (!cell.finite) warn(p.warnings, kNotFinite);
#pragma unroll
    for (u32 axis = 0; axis < 3; ++axis) {
      p.coords.set_integer(cell.inside ? i64{cell.along[axis]} : -1, i, 2 - axis);
    }
  }
}
