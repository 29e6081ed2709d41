"""Hard voxelization."""

from __future__ import annotations

from typing import Any

from ..._arguments import choice
from ..._arrays import Array
from ..._dispatch import dispatched
from ..._generated import calls, shapes
from ..._types import (
    Reals,
)

__all__ = ["voxelize"]

# Whether there are padded voxels, and whether there are means.
_FEATURES = {"padded": (True, False), "mean": (False, True), "both": (True, True)}


@dispatched
def voxelize(
    points: Array,
    voxel_size: Reals,
    point_range: Reals,
    max_points: int,
    max_voxels: int,
    *,
    lengths: Array | None = None,
    features: str = "padded",
    return_map: bool = False,
    padded: bool = False,
) -> tuple[Array, ...]:
    """Hard voxelization, with the result of mmcv's repeatable mode and the cells of `voxel_coords`.

    Voxels come in order of first appearance, and hold their earliest points in order.

    Args:
        points: [N, C] of any real type, starting with x, y, z. They must not require a gradient.
        voxel_size: A cell's size along x, y and z.
        point_range: The least x, y and z, then the greatest.
        max_points: The most points in a voxel.
        max_voxels: The most voxels in a cloud. Later cells are refused, while earlier ones fill.
        lengths: int32 or int64 [B], for clouds of these sizes, one after another in `points`.
            They add up to N.
        features: "padded" for each voxel's points, "mean" for their mean instead, or "both".
        return_map: Whether to return `point_to_voxel`.
        padded: Whether rows of padding may follow the last cloud. They are not read.

    Returns:
        voxels: [M, max_points, C], padded with zeros. Not for "mean".
        means: [M, C]. Not for "padded".
        coords: int32 [M, 3], as z, y, x. With `lengths`, [M, 4], with the cloud first.
        counts: int32 [M], at most `max_points`.
        point_to_voxel: int64 [N], if asked for: the voxel of each point's cell, or -1.
    """
    with_voxels, with_means = choice("features", features, _FEATURES)
    return _arranged(
        *calls.voxelize(
            points,
            voxel_size,
            point_range,
            max_points,
            max_voxels,
            lengths,
            padded,
            with_voxels,
            with_means,
            return_map,
        )
    )


def voxelize_shapes(arrays: Any, *, features: str, **given: Any) -> Any:
    with_voxels, with_means = choice("features", features, _FEATURES)
    return _arranged(
        *shapes.voxelize(arrays, with_voxels=with_voxels, with_means=with_means, **given)
    )


def _arranged(
    voxels: Any, coords: Any, counts: Any, means: Any, point_to_voxel: Any
) -> tuple[Any, ...]:
    if means is None:
        results: tuple[Any, ...] = voxels, coords, counts
    else:
        results = (means, coords, counts) if voxels is None else (voxels, means, coords, counts)
    return results if point_to_voxel is None else (*results, point_to_voxel)
