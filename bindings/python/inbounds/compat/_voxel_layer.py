"""mmdetection3d 0.x's `voxel_layer`. Its scatter pads up to 0.10, and reduces from 0.11 on."""

from __future__ import annotations

from typing import Any, Sequence

from .._error import Error, Status
from . import _voxels
from ._derivatives import gradient
from ._fallback import by_name
from ._outputs import check_indices
from ._upstream import Tensor, is_older


def hard_voxelize(
    points: Tensor,
    voxels: Tensor,
    coors: Tensor,
    num_points_per_voxel: Tensor,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int,
    max_voxels: int,
    NDim: int = 3,
    deterministic: bool = True,
) -> int:
    outputs, grid = (voxels, coors, num_points_per_voxel), (voxel_size, coors_range)
    stops = is_older("mmdet3d", (0, 13))
    return _voxels.hard_voxelize(
        points, *outputs, *grid, max_points, max_voxels, NDim, stops_when_full=stops
    )


def dynamic_point_to_voxel_forward(points: Tensor, coors: Tensor, *rest: Any) -> list[Tensor]:
    """`rest` is the reduction, or else the grid, which plays no part."""
    if len(rest) != 2:
        return _voxels.dynamic_scatter(points, coors, *rest)
    if len(points) != len(coors):
        message = f"there are {len(points)} points, but {len(coors)} rows of coors"
        raise Error(message, Status.TOO_SMALL)
    # Only this value in this column marks a point as rejected.
    kept = (coors[:, 0] != -1).nonzero()[:, 0]
    voxels, places, firsts, counts = _voxels.by_first_appearance(coors[kept, :3])
    padded = points.new_zeros(len(counts), int(counts.max()) if len(counts) else 0, points.shape[1])
    padded[voxels, places] = points[kept]
    maps = (own.new_full((len(points),), -1).index_copy_(0, kept, own) for own in (places, voxels))
    return [padded, coors[kept[firsts]], counts.int(), *(own.int() for own in maps)]


@gradient("grad_voxels", into="grad_points")
def dynamic_point_to_voxel_backward(grad_points: Tensor, grad_voxels: Tensor, *rest: Any) -> None:
    """`rest` is what the forward call of the same version returned."""
    if len(rest) != 2:
        return _voxels.dynamic_scatter_backward(grad_points, grad_voxels, *rest)
    kept = rest[1] >= 0
    places, voxels = (indices[kept].long() for indices in rest)
    check_indices("coor_to_voxelidx", voxels, grad_voxels.shape[0])
    check_indices("point_to_voxelidx", places, grad_voxels.shape[1])
    grad_points[kept] = grad_voxels[voxels, places]


FUNCTIONS = {
    "mmdet3d.ops.voxel.voxel_layer": by_name(
        _voxels.dynamic_voxelize,
        hard_voxelize,
        dynamic_point_to_voxel_forward,
        dynamic_point_to_voxel_backward,
    )
}
