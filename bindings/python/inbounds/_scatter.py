"""Grouping points by voxel, and combining their features."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic

from . import _native
from ._arguments import choice
from ._arrays import Array, adapter_for, matrix_shape
from ._dispatch import dispatched
from ._error import Error, Status
from ._segments import (
    REDUCTIONS,
    reduce_with_gradient,
    segment_select,
    vector_length,
    wants_gradient,
)


@dispatched
def scatter(features: Array, coords: Array, reduce: str) -> tuple[Array, Array, Array, Array]:
    """Combines the features of points with equal coordinates, as mmcv's DynamicScatter does.

    Args:
        features: Floating-point [N, C]. It has a gradient.
        coords: int32 or int64 [N, 1 to 4]. A point with a negative coordinate is dropped.
        reduce: "sum", "mean", "max" or "min". The last two skip NaN, and their gradient goes to
            the lowest-numbered point that has the result.

    Returns:
        For M voxels in lexicographic order: their features, [M, C] with the dtype of `features`;
        their coordinates, [M, D] with the dtype of `coords`; each point's voxel or -1, int64 [N];
        and each voxel's number of points, int64 [M].
    """
    arrays = adapter_for("features", features)
    described_features = arrays.describe("features", features)
    described_coords = arrays.describe("coords", coords)
    if wants_gradient(features):
        voxels = group_points(coords)
        return voxels.reduce(features, reduce), voxels.coords, voxels.point_to_voxel, voxels.counts
    points, channels = matrix_shape("features", described_features)
    cells_shape = matrix_shape("coords", described_coords)
    code = choice("reduce", reduce, REDUCTIONS)

    # The call is bound by these steps, so each output takes as few as it can.
    empty, address, shrink = arrays.empty, arrays.address, arrays.shrink
    reduced = empty(features, (points, channels), features.dtype)
    cells = empty(features, cells_shape, coords.dtype)
    point_to_voxel = empty(features, (points,), arrays.int64)
    counts = empty(features, (points,), arrays.int64)
    found = _native.scatter(
        described_features,
        described_coords,
        code,
        address(reduced),
        address(cells),
        address(point_to_voxel),
        address(counts),
        arrays.lender(features),
    )
    reduced, cells = shrink(reduced, found, channels), shrink(cells, found, cells_shape[1])
    return reduced, cells, point_to_voxel, shrink(counts, found)


@dataclass(frozen=True, eq=False)
class Grouping(Generic[Array]):
    """The voxels of some points. The first three fields are the last three results of `scatter`.

    Voxel v holds the points `members[offsets[v]:offsets[v + 1]]`, ascending. Both are int32.
    """

    coords: Array
    point_to_voxel: Array
    counts: Array
    members: Array
    offsets: Array

    def reduce(self, features: Array, reduce: str) -> Array:
        """The first result of `scatter`, with the same bits and gradient. It never waits."""
        lists = self.offsets, self.members
        return reduce_groups(features, *lists, self.point_to_voxel, self.counts, reduce)


@dispatched
def reduce_groups(
    features: Array,
    offsets: Array,
    members: Array,
    point_to_voxel: Array,
    counts: Array,
    reduce: str,
) -> Array:
    described = adapter_for("features", features).describe("features", features)
    shape, points = matrix_shape("features", described), point_to_voxel.shape[0]
    if shape[0] != points:
        message = f"features has shape {list(shape)}; it must be [{points}, C], like the coords"
        raise Error(message, Status.SHAPE)

    def backward(
        gradient: Array, point_to_voxel: Array, counts: Array, winners: Array | None = None
    ) -> Array:
        return scatter_backward(gradient, point_to_voxel, reduce, counts=counts, winners=winners)

    lists, saved = (offsets, members), (point_to_voxel, counts)
    return reduce_with_gradient("features", features, *lists, reduce, backward, *saved)


def scatter_winners(features: Array, point_to_voxel: Any, reduce: str) -> Array:
    """The winners for `scatter_backward`, for a caller that did not keep the grouping."""
    voxels = group_points(point_to_voxel[:, None])
    return segment_select(features, voxels.offsets, reduce, members=voxels.members)[1]


@dispatched
def group_points(coords: Array) -> Grouping[Array]:
    """The grouping of `scatter` alone, to reduce several feature tensors over."""
    arrays = adapter_for("coords", coords)
    described = arrays.describe("coords", coords)
    points, columns = matrix_shape("coords", described)
    cells = arrays.empty(coords, (points, columns), coords.dtype)
    point_to_voxel = arrays.empty(coords, (points,), arrays.int64)
    counts = arrays.empty(coords, (points,), arrays.int64)
    members = arrays.empty(coords, (points,), arrays.int32)
    offsets = arrays.empty(coords, (points + 1,), arrays.int32)
    voxels, kept = _native.group_points(
        described,
        arrays.describe("voxel_coords", cells),
        arrays.describe("point_to_voxel", point_to_voxel),
        arrays.describe("counts", counts),
        arrays.describe("members", members),
        arrays.describe("offsets", offsets),
        arrays.lender(coords),
    )
    head = arrays.head
    lists = head(members, kept), head(offsets, voxels + 1)
    return Grouping(head(cells, voxels), point_to_voxel, head(counts, voxels), *lists)


@dispatched
def scatter_backward(
    grad_reduced: Array,
    point_to_voxel: Array,
    reduce: str,
    *,
    counts: Array | None = None,
    winners: Array | None = None,
) -> Array:
    """The gradient, [N, C], of the features of `scatter`, for use without autograd.

    "mean" needs the `counts`. "max" and "min" need the `winners` that `segment_select` gives for a
    grouping's offsets and members. The result has no gradient.
    """
    arrays = adapter_for("grad_reduced", grad_reduced)
    upstream = arrays.describe("grad_reduced", grad_reduced)
    voxels = arrays.describe("point_to_voxel", point_to_voxel)
    shape = vector_length("point_to_voxel", voxels), matrix_shape("grad_reduced", upstream)[1]
    out = arrays.empty(grad_reduced, shape, grad_reduced.dtype)
    _native.scatter_backward(
        upstream,
        voxels,
        None if counts is None else arrays.describe("counts", counts),
        None if winners is None else arrays.describe("winners", winners),
        choice("reduce", reduce, REDUCTIONS),
        arrays.describe("out", out),
        arrays.stream(grad_reduced),
    )
    return out
