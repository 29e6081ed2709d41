// The first points in a ball, among those that a window of a dense table names. A warp takes a
// query through its window, 32 cells at a time, and stops when it has enough.

#include "points/point_tree.cuh"

FOR_HOST constexpr u32 kVoxelQueryWarps = 8;

struct QueryingVoxels {
  View<3> points, queries;  // Each is one batch item.
  View<2> cells, indices;
  View<4> table;
  Alarm stray_item, stray_point;
  u32 reach[3];
  float squared_radius;
  bool repeats_first;
};

DEVICE void answer(const QueryingVoxels& p, u32 row) {
  const i64 item = p.cells.get_integer(row, 0);
  if (item < -1 || item >= p.table.shape[0]) p.stray_item.raise();
  u32 firsts[3], sides[3], volume = 0 <= item && item < p.table.shape[0];
#pragma unroll
  for (u32 axis = 0; axis < 3; ++axis) {
    const i64 length = p.table.shape[1 + axis], reach = p.reach[axis];
    const i64 at = min(max(p.cells.get_integer(row, 1 + axis), -reach - 1), length + reach);
    firsts[axis] = max(at - reach, i64{0}),
    sides[axis] = min(at + reach + 1, length) - firsts[axis];
    volume *= sides[axis];
  }
  const TreePoint query = point_at(p.queries, 0, row);
  const u32 most = p.indices.shape[1];
  u32 found = 0;
  i64 padding = -1;
#pragma unroll 1
  for (u32 i = lane_id(); i - lane_id() < volume && found < most; i += kLanes) {
    const u32 z = i / sides[2] / sides[1], y = i / sides[2] % sides[1], x = i % sides[2];
    const i64 named =
        i < volume ? p.table.get_integer(item, firsts[0] + z, firsts[1] + y, firsts[2] + x) : -1;
    // A stray entry takes a place, so that it is reported only if it could have been listed.
    const bool is_stray = named >= p.points.shape[1];
    const bool is_near =
        is_stray ||
        (named >= 0 && !(squared_distance(query, point_at(p.points, 0, named)) > p.squared_radius));
    const u32 lanes = lanes_where(is_near), place = found + __popc(lanes & lanes_below());
    const i64 index = is_stray ? -1 : named;
    if (is_near && place < most) {
      if (is_stray) p.stray_point.raise();
      p.indices.set_integer(index, row, place);
    }
    if (p.repeats_first && found == 0 && lanes != 0) padding = from_lane(index, first_lane(lanes));
    found += __popc(lanes);
  }
  for (u32 place = found + lane_id(); place < most; place += kLanes)
    p.indices.set_integer(padding, row, place);
}

INB_KERNEL(query_voxels, QueryingVoxels, kVoxelQueryWarps* kLanes, 4) {
  for (u32 row = blockIdx.x * kVoxelQueryWarps + warp_id(); row < p.indices.shape[0];
       row += gridDim.x * kVoxelQueryWarps) {
    answer(p, row);
  }
}
