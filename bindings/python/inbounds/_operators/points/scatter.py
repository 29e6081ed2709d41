"""Grouping points by voxel, and combining their features."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic

from ..._arguments import choice
from ..._arrays import Array, adapter_for
from ..._dispatch import dispatched
from ..._error import Error, Status
from ..._generated import calls, shapes
from ..._types import (
    Length,
)
from .segments import SELECTIONS

__all__ = ["Grouping", "group_points", "scatter"]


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
    return calls.scatter(features, coords, reduce)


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
        return calls.segment_reduce(features, offsets, reduce, members)
    lists = {
        "offsets": offsets,
        "members": members,
        "point_to_voxel": point_to_voxel,
        "counts": counts,
    }
    if choice("reduce", reduce, calls.REDUCE) in SELECTIONS.values():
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
    return calls.segment_select(features, offsets, reduce, members)


def _check_rows(features: Array, point_to_voxel: Array) -> None:
    shape, points = features.shape, point_to_voxel.shape[0]
    if len(shape) != 2 or shape[0] != points:
        message = f"features has shape {list(shape)}; it must be [{points}, C], like the coords"
        raise Error(message, Status.SHAPE)


@dispatched
def scatter_winners(
    features: Array, point_to_voxel: Array, reduce: str, voxels: Length = 0
) -> Array:
    """The winners for `scatter_backward`, for a caller that did not keep the grouping.

    `voxels` tells a compiler their number.
    """
    numbers: Any = point_to_voxel
    groups = group_points(numbers[:, None])
    return calls.segment_select(features, groups.offsets, reduce, groups.members)[1]


@dispatched
def group_points(coords: Array) -> Grouping[Array]:
    """The grouping of `scatter` alone, to reduce several feature tensors over."""
    arrays = adapter_for("coords", coords)
    if arrays.is_tracked(coords):
        return Grouping(*arrays.recorded(calls.group_points)(coords=coords))
    return Grouping(*calls.group_points(coords))


def reduce_groups_shapes(arrays: Any, *, features: Any, offsets: Any, **_: Any) -> Any:
    return shapes.segment_reduce(arrays, values=features, offsets=offsets)


def scatter_winners_shapes(arrays: Any, *, features: Any, voxels: Any, **_: Any) -> Any:
    return arrays.empty(features, (voxels, features.shape[1]), arrays.int32)
