// The cell of each point. One thread a point; true division, as a reciprocal moves points across
// cells.

#include "common/view.cuh"

constexpr u32 kThreads = 256;

// Laid out as `Params` in src/ops/points/voxel_coords/gpu.rs.
struct VoxelCoordsParams {
  View<2> points, coords;
  View<1> warnings;
  float least[3], size[3], cells[3];
};

INB_KERNEL(voxel_coords, VoxelCoordsParams, kThreads, 1) {
  for (i64 i = blockIdx.x * kThreads + threadIdx.x; i < p.points.shape[0];
       i += gridDim.x * kThreads) {
    float cell[3];
    bool inside = true, finite = true;
#pragma unroll
    for (u32 axis = 0; axis < 3; ++axis) {
      const float position = p.points.get<float>(i, axis);
      cell[axis] = floorf((position - p.least[axis]) / p.size[axis]);
      inside &= cell[axis] >= 0.f && cell[axis] < p.cells[axis];
      finite &= isfinite(position);
    }
    if (!finite) warn(p.warnings, kNotFinite);
#pragma unroll
    for (u32 axis = 0; axis < 3; ++axis) {
      p.coords.set_integer(inside ? static_cast<i32>(cell[axis]) : -1, i, 2 - axis);
    }
  }
}
