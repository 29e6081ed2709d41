"""mmdetection3d 0.x's `voxel_layer`. Its scatter pads up to 0.10, and reduces from 0.11 on."""

from __future__ import annotations

from typing import Any, Sequence

from .._error import Error
from . import _shared
from ._fallback import by_name
from ._shared import Tensor


def dynamic_voxelize(
    points: Tensor,
    coors: Tensor,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    NDim: int = 3,
) -> None:
    _shared.dynamic_voxelize(points, voxel_size, coors_range, coors, NDim)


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
    outputs, limits = (voxels, coors, num_points_per_voxel), (max_points, max_voxels)
    return _shared.hard_voxelize(points, voxel_size, coors_range, outputs, limits, NDim)


def dynamic_point_to_voxel_forward(points: Tensor, coors: Tensor, *rest: Any) -> list[Tensor]:
    """`rest` is the reduction, or else the grid, which plays no part."""
    if len(rest) == 1:
        return _shared.dynamic_scatter(points, coors, *rest)
    if len(points) != len(coors):
        raise Error(f"there are {len(points)} points, but {len(coors)} rows of coors")
    voxels, places, firsts, counts = _shared.by_first_appearance(coors)
    padded = points.new_zeros(len(counts), int(counts.max()) if len(counts) else 0, points.shape[1])
    kept = voxels >= 0
    padded[voxels[kept], places[kept]] = points[kept]
    return [padded, coors[firsts], counts.int(), places.int(), voxels.int()]


def dynamic_point_to_voxel_backward(grad_points: Tensor, grad_voxels: Tensor, *rest: Any) -> None:
    """`rest` is what the forward call of the same version returned."""
    if len(rest) > 2:
        return _shared.dynamic_scatter_backward(grad_points, grad_voxels, *rest)
    kept = rest[1] >= 0
    places, voxels = (indices[kept].long() for indices in rest)
    _shared.check_indices("coor_to_voxelidx", voxels, grad_voxels.shape[0])
    _shared.check_indices("point_to_voxelidx", places, grad_voxels.shape[1])
    grad_points[kept] = grad_voxels[voxels, places]


FUNCTIONS = {
    "mmdet3d.ops.voxel.voxel_layer": by_name(
        dynamic_voxelize,
        hard_voxelize,
        dynamic_point_to_voxel_forward,
        dynamic_point_to_voxel_backward,
    )
}
