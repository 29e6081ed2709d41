"""Grouping points by voxel, and combining their features."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic

from . import _native
from ._arguments import choice
from ._arrays import Array, adapter_for, matrix_shape
from ._dispatch import dispatched
from ._error import Error, Status
from ._segments import REDUCTIONS, SELECTIONS, reduce_rows, select_rows, vector_length


@dispatched
def scatter(features: Array, coords: Array, reduce: str) -> tuple[Array, Array, Array, Array]:
    """Combines the features of points with equal coordinates, as mmcv's DynamicScatter does.

    Args:
        features: Floating-point [N, C]. It has a gradient.
        coords: int32 or int64 [N, 1 to 4]. A point with a negative coordinate is dropped.
        reduce: "sum", "mean", "max" or "min". The last two give NaN if a point has one, and their
            gradient goes to the lowest-numbered point that has the result.

    Returns:
        For M voxels in lexicographic order: their features, [M, C] with the dtype of `features`;
        their coordinates, [M, D] with the dtype of `coords`; each point's voxel or -1, int64 [N];
        and each voxel's number of points, int64 [M].
    """
    arrays = adapter_for("features", features)
    if arrays.is_tracked(features):
        if type(coords) is not type(features):
            arrays.describe("coords", coords)  # It refuses another library's array.
        voxels = group_points(coords)
        return voxels.reduce(features, reduce), voxels.coords, voxels.point_to_voxel, voxels.counts
    described_features = arrays.describe("features", features)
    described_coords = arrays.describe("coords", coords)
    points = matrix_shape("features", described_features)[0]
    point_to_voxel = arrays.empty(features, (points,), arrays.int64)
    reduced, cells, counts = _native.scatter(
        described_features,
        described_coords,
        choice("reduce", reduce, REDUCTIONS),
        arrays.address(point_to_voxel),
        arrays.maker(features, features.dtype, coords.dtype, arrays.int64),
    )
    return reduced, cells, point_to_voxel, counts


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
    arrays = adapter_for("features", features)
    if not arrays.is_tracked(features):
        _check_rows(features, point_to_voxel)
        return reduce_rows("features", features, offsets, members, reduce)
    lists = {
        "offsets": offsets,
        "members": members,
        "point_to_voxel": point_to_voxel,
        "counts": counts,
    }
    if choice("reduce", reduce, REDUCTIONS) in SELECTIONS.values():
        return arrays.recorded(select_in_groups)(features=features, **lists, reduce=reduce)[0]
    return arrays.recorded(reduce_groups)(features=features, **lists, reduce=reduce)


def select_in_groups(
    features: Array,
    offsets: Array,
    members: Array,
    point_to_voxel: Array,
    counts: Array,
    reduce: str,
) -> tuple[Array, Array]:
    """`reduce_groups` for "max" or "min", with the winners that its gradient needs."""
    _check_rows(features, point_to_voxel)
    return select_rows("features", features, offsets, members, reduce)


def _check_rows(features: Array, point_to_voxel: Array) -> None:
    shape, points = features.shape, point_to_voxel.shape[0]
    if len(shape) == 2 and shape[0] != points:
        message = f"features has shape {list(shape)}; it must be [{points}, C], like the coords"
        raise Error(message, Status.SHAPE)


@dispatched
def scatter_winners(features: Array, point_to_voxel: Array, reduce: str, voxels: int = 0) -> Array:
    """The winners for `scatter_backward`, for a caller that did not keep the grouping.

    `voxels` tells a compiler their number.
    """
    numbers: Any = point_to_voxel
    groups = group_points(numbers[:, None])
    return select_rows("features", features, groups.offsets, groups.members, reduce)[1]


@dispatched
def group_points(coords: Array) -> Grouping[Array]:
    """The grouping of `scatter` alone, to reduce several feature tensors over."""
    arrays = adapter_for("coords", coords)
    if arrays.is_tracked(coords):
        return Grouping(*arrays.recorded(grouping_of)(coords=coords))
    return Grouping(*grouping_of(coords))


def grouping_of(coords: Array) -> tuple[Array, ...]:
    """The fields of a `Grouping`."""
    arrays = adapter_for("coords", coords)
    described = arrays.describe("coords", coords)
    point_to_voxel = arrays.empty(coords, matrix_shape("coords", described)[:1], arrays.int64)
    cells, counts, members, offsets = _native.group_points(
        described,
        arrays.address(point_to_voxel),
        arrays.maker(coords, coords.dtype, arrays.int64, arrays.int32, arrays.int32),
    )
    return cells, point_to_voxel, counts, members, offsets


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
    grouping's offsets and members.
    """
    arrays = adapter_for("grad_reduced", grad_reduced)
    if arrays.is_tracked(grad_reduced):
        return arrays.recorded(scatter_backward)(
            grad_reduced=grad_reduced,
            point_to_voxel=point_to_voxel,
            reduce=reduce,
            counts=counts,
            winners=winners,
        )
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
