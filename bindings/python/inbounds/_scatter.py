"""Combining the features of points."""

from __future__ import annotations

from . import _native
from ._arguments import choice
from ._arrays import Array, adapter_for, matrix_shape

_REDUCTIONS = {"sum": _native.SUM, "mean": _native.MEAN, "max": _native.MAX}


def scatter(features: Array, coords: Array, reduce: str) -> tuple[Array, Array, Array, Array]:
    """Combines the features of points with equal coordinates, as mmcv's DynamicScatter does.

    Args:
        features: float32 [N, C]. There is no gradient yet, so they must not require one.
        coords: int32 or int64 [N, 1 to 4]. A point with a negative coordinate is dropped.
        reduce: "sum", "mean" or "max".

    Returns:
        For M voxels in lexicographic order: their features, float32 [M, C]; their coordinates,
        [M, D] with the dtype of `coords`; each point's voxel or -1, int64 [N]; and each voxel's
        number of points, int64 [M].
    """
    arrays = adapter_for("features", features)
    described_features = arrays.describe("features", features)
    described_coords = arrays.describe("coords", coords)
    arrays.refuse_gradient("features", features)
    points, channels = matrix_shape("features", described_features)
    reduced = arrays.empty(features, (points, channels), features.dtype)
    cells = arrays.empty(features, matrix_shape("coords", described_coords), coords.dtype)
    point_to_voxel = arrays.empty(features, (points,), arrays.int64)
    counts = arrays.empty(features, (points,), arrays.int64)
    voxels = _native.scatter(
        described_features,
        described_coords,
        choice("reduce", reduce, _REDUCTIONS),
        arrays.describe("reduced", reduced),
        arrays.describe("voxel_coords", cells),
        arrays.describe("point_to_voxel", point_to_voxel),
        arrays.describe("voxel_counts", counts),
        arrays.stream(features),
    )
    head = arrays.head
    return head(reduced, voxels), head(cells, voxels), point_to_voxel, head(counts, voxels)
