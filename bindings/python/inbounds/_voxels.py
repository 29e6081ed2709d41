"""Putting points into the cells of a grid."""

from __future__ import annotations

from typing import Sequence

from . import _native
from ._arguments import reals
from ._arrays import Array, Shaped, adapter_for, matrix_shape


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
