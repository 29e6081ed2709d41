"""Putting points into the cells of a grid."""

from __future__ import annotations

from typing import Sequence

from . import _native
from ._arguments import choice, flag, integer, reals
from ._arrays import Array, Shaped, adapter_for, matrix_shape
from ._dispatch import dispatched
from ._native import MAX_LENGTH

_PADDED, _MEAN = 1, 2
_FEATURES = {"padded": _PADDED, "mean": _MEAN, "both": _PADDED | _MEAN}


@dispatched
def voxel_coords(
    points: Array, voxel_size: Sequence[float] | Shaped, point_range: Sequence[float] | Shaped
) -> Array:
    """The cell of each point, floor((p - least) / size), as in mmcv.

    Args:
        points: Real [N, at least 3], starting with x, y, z. The arithmetic is float64 if they
            are, and otherwise float32.
        voxel_size: A cell's size along x, y and z.
        point_range: The least x, y and z, then the greatest.

    Returns:
        int32 [N, 3], as z, y, x. A point outside the grid, or not finite, gets -1, -1, -1.
    """
    arrays = adapter_for("points", points)
    described = arrays.describe("points", points)
    coords = arrays.empty(points, (matrix_shape("points", described)[0], 3), arrays.int32)
    _native.voxel_coords(
        described,
        reals("voxel_size", voxel_size, 3),
        reals("point_range", point_range, 6),
        arrays.describe("coords", coords),
        arrays.stream(points),
    )
    return coords


@dispatched
def voxelize(
    points: Array,
    voxel_size: Sequence[float] | Shaped,
    point_range: Sequence[float] | Shaped,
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
    arrays = adapter_for("points", points)
    described = arrays.describe("points", points)
    arrays.refuse_gradient("points", points)
    wanted, size = choice("features", features, _FEATURES), matrix_shape("points", described)[0]
    has_voxels, has_means = bool(wanted & _PADDED), bool(wanted & _MEAN)
    real, index = (points.dtype,), (arrays.int32, arrays.int32)
    point_to_voxel = arrays.empty(points, (size,), arrays.int64) if return_map else None
    results = _native.voxelize(
        described,
        None if lengths is None else arrays.describe("lengths", lengths),
        reals("voxel_size", voxel_size, 3),
        reals("point_range", point_range, 6),
        integer("max_points", max_points, MAX_LENGTH, 1),
        integer("max_voxels", max_voxels, MAX_LENGTH, 1),
        flag("padded", padded),
        has_voxels,
        has_means,
        None if point_to_voxel is None else arrays.address(point_to_voxel),
        arrays.maker(points, *real * has_voxels, *index, *real * has_means),
    )
    if has_means:
        # The library has them last.
        results = *results[:-3], results[-1], *results[-3:-1]
    return results if point_to_voxel is None else (*results, point_to_voxel)
