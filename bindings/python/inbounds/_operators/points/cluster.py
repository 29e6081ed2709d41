"""Aggregating the clusters of a point cloud."""

from __future__ import annotations

from typing import Any

from ..._arguments import flag
from ..._arrays import Array, adapter_for
from ..._dispatch import dispatched
from ..._generated import calls, shapes
from ..._types import (
    Table,
)
from .segments import segment_reduce

__all__ = ["aggregate", "aggregate_lists", "cluster_centres"]


@dispatched
def aggregate(
    xyz: Array,
    labels: Array,
    radius: float,
    class_sizes: Table,
    class_radii: Table,
    *,
    scenes: Array | None = None,
    max_neighbors: int | None = None,
    set_aggregation: bool = True,
    disjoint: bool = False,
    ignore_index: int | None = None,
) -> tuple[Array, Array]:
    """HAIS's hierarchical aggregation of the clusters that `cluster` finds.

    A cluster of at least 0.3 of its class's size is a primary. Any other is a fragment, and joins
    the nearest primary of its class and scene, if that is within reach.

    Args:
        xyz: float32 [N, 3].
        labels: int32 or int64 [N]. Each is from 0 to K - 1, or the `ignore_index`.
        radius: As for `cluster`.
        class_sizes: For each of K classes, the mean number of points in an instance, such as
            `SCANNET_SIZES`.
        class_radii: For each class, the mean radius of an instance, such as `SCANNET_RADII`.
        scenes: int32 or int64 [N], in any order.
        max_neighbors: As for `cluster`. HAIS has 1000.
        set_aggregation: If false, no fragment joins.
        disjoint: If true, a fragment that joins is not also listed on its own.
        ignore_index: Points with this label are in no cluster.

    Returns:
        Members and offsets, as for `cluster`: the fragments of at least 0.05 of their class's size,
        and then the primaries with what joined them.
    """
    joining = _joining(set_aggregation, disjoint)
    return calls.aggregate(
        xyz, labels, radius, class_sizes, class_radii, scenes, joining, ignore_index, max_neighbors
    )


@dispatched
def aggregate_lists(
    xyz: Array,
    labels: Array,
    spans: Array,
    neighbors: Array,
    class_sizes: Table,
    class_radii: Table,
    *,
    scenes: Array | None = None,
    set_aggregation: bool = True,
    disjoint: bool = False,
    ignore_index: int | None = None,
) -> tuple[Array, Array]:
    """`aggregate` of the clusters that `cluster_lists` finds."""
    joining = _joining(set_aggregation, disjoint)
    return calls.aggregate_lists(
        xyz, labels, spans, neighbors, class_sizes, class_radii, scenes, joining, ignore_index
    )


@dispatched
def cluster_centres(xyz: Array, members: Array, offsets: Array) -> Array:
    """The mean of each cluster's points, [P, 3]. It has no gradient.

    For the output of `cluster`, these are the bits by which `aggregate` joins fragments.
    """
    adapter_for("xyz", xyz).refuse_gradient("xyz", xyz)
    return segment_reduce(xyz, offsets, "mean", members=members)


def cluster_centres_shapes(arrays: Any, *, xyz: Any, offsets: Any, **_: Any) -> Any:
    return shapes.segment_reduce(arrays, values=xyz, offsets=offsets)


def _joining(set_aggregation: bool, disjoint: bool) -> str:
    if not flag("set_aggregation", set_aggregation):
        return "never"
    return "join_only" if flag("disjoint", disjoint) else "join_and_list"
