"""Putting points into the cells of a grid."""

from __future__ import annotations

from typing import Sequence

from . import _native
from ._arguments import choice, integer, reals
from ._arrays import Array, Shaped, adapter_for, matrix_shape
from ._dispatch import dispatched
from ._native import MAX_LENGTH

_PADDED, _MEAN = 1, 2
_FEATURES = {"padded": _PADDED, "mean": _MEAN, "both": _PADDED | _MEAN}


@dispatched
def voxel_coords(
    points: Array, voxel_size: Sequence[float] | Shaped, point_range: Sequence[float] | Shaped
) -> Array:
    """The cell of each point, floor((p - least) / size) in float32, as in mmcv.

    Args:
        points: float32 [N, at least 3], starting with x, y, z.
        voxel_size: A cell's size along x, y and z.
        point_range: The least x, y and z, then the greatest.

    Returns:
        int32 [N, 3], as z, y, x. A point outside the grid, or not finite, gets -1, -1, -1.
    """
    arrays = adapter_for("points", points)
    points = arrays.under_autocast(points)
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
        features: "padded" for each voxel's points, "mean" for their mean instead, or "both".
        return_map: Whether to return `point_to_voxel`.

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
    size, columns = matrix_shape("points", described)
    max_points = integer("max_points", max_points, MAX_LENGTH, 1)
    max_voxels = integer("max_voxels", max_voxels, MAX_LENGTH, 1)
    wanted = choice("features", features, _FEATURES)
    described_lengths, room = None, max_voxels
    if lengths is not None:
        described_lengths = arrays.describe("lengths", lengths)
        # The library refuses any rank but 1.
        room *= max(described_lengths[3], default=0)

    # The call is bound by these steps, so each output takes as few as it can.
    empty, address, shrink = arrays.empty, arrays.address, arrays.shrink
    room, fields, dtype = min(room, size), 3 if lengths is None else 4, points.dtype
    voxels = empty(points, (room, max_points, columns), dtype) if wanted & _PADDED else None
    means = empty(points, (room, columns), dtype) if wanted & _MEAN else None
    coords = empty(points, (room, fields), arrays.int32)
    counts = empty(points, (room,), arrays.int32)
    point_to_voxel = empty(points, (size,), arrays.int64) if return_map else None
    found = _native.voxelize(
        described,
        described_lengths,
        reals("voxel_size", voxel_size, 3),
        reals("point_range", point_range, 6),
        max_points,
        max_voxels,
        room,
        None if voxels is None else address(voxels),
        address(coords),
        address(counts),
        None if means is None else address(means),
        None if point_to_voxel is None else address(point_to_voxel),
        arrays.lender(points),
    )
    results: tuple[Array, ...] = shrink(coords, found, fields), shrink(counts, found)
    if means is not None:
        results = shrink(means, found, columns), *results
    if voxels is not None:
        results = shrink(voxels, found, max_points, columns), *results
    return results if point_to_voxel is None else (*results, point_to_voxel)
