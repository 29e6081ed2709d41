"""Neighbour lists and clustering of point clouds."""

from __future__ import annotations

import sys
from typing import Optional, Sequence, Tuple, Union

from . import _native
from ._arguments import flag, ignored_label, integer, real
from ._arrays import Adapter, Array, Descriptor, Shaped, adapter_for, matrix_shape
from ._dispatch import dispatched
from ._error import Error
from ._native import MAX_LENGTH
from ._segments import segment_reduce

Table = Union[Sequence[float], Shaped]
# The described spans and neighbours, or None for a search by radius.
Lists = Tuple[Optional[Descriptor], Optional[Descriptor]]


@dispatched
def neighbors(
    xyz: Array, radius: float, *, scenes: Array | None = None, max_neighbors: int | None = None
) -> tuple[Array, Array]:
    """Lists the points of its scene that are closer than `radius` to each point, itself included.

    Args:
        xyz: float32 [N, 3].
        scenes: int32 or int64 [N], in any order.
        max_neighbors: Each list stops at its lowest this many. HAIS's stop at 1000.

    Returns:
        spans: int64 [N, 2], the start and length of each list.
        neighbors: int32 [E], the lists one after another, each ascending.
    """
    arrays = adapter_for("xyz", xyz)
    xyz = arrays.under_autocast(xyz)
    described = arrays.describe("xyz", xyz)
    points, most = matrix_shape("xyz", described)[0], _neighbor_limit(max_neighbors)
    spans = arrays.empty(xyz, (points, 2), arrays.int64)
    (listed,) = _native.neighbors(
        described,
        _optional(arrays, "scenes", scenes),
        real("radius", radius),
        most,
        arrays.describe("spans", spans),
        arrays.maker(xyz, arrays.int32),
    )
    return spans, listed


@dispatched
def cluster(
    xyz: Array,
    radius: float,
    *,
    labels: Array | None = None,
    scenes: Array | None = None,
    min_size: int = 1,
    max_neighbors: int | None = None,
) -> tuple[Array, Array]:
    """The connected components of a cloud, ordered by their lowest point.

    Args:
        xyz: float32 [N, 3].
        radius: Points of one label and scene are neighbours when they are closer than this.
        labels: int32 or int64 [N].
        scenes: int32 or int64 [N], in any order.
        min_size: Smaller clusters are left out.
        max_neighbors: Gives the result of `cluster_lists` on lists that are cut to this length,
            without storing them. With 1000, these are the clusters of HAIS and PointGroup.

    Returns:
        int64 members and offsets. Cluster k is `members[offsets[k]:offsets[k + 1]]`, ascending.
    """
    arrays = adapter_for("xyz", xyz)
    xyz = arrays.under_autocast(xyz)
    return _native.cluster(
        arrays.describe("xyz", xyz),
        _optional(arrays, "labels", labels),
        _optional(arrays, "scenes", scenes),
        None,
        None,
        (real("radius", radius), _min_size(min_size), _neighbor_limit(max_neighbors)),
        arrays.maker(xyz, arrays.int64, arrays.int64),
    )


@dispatched
def cluster_lists(
    spans: Array, neighbors: Array, *, labels: Array | None = None, min_size: int = 1
) -> tuple[Array, Array]:
    """Gives each point to the lowest one that reaches it, following lists through equal labels.

    Args:
        spans: int32 or int64 [N, 2], the start and length of each point's list.
        neighbors: int32 or int64 [E].

    Returns:
        Members and offsets, as for `cluster`.
    """
    arrays = adapter_for("spans", spans)
    return _native.cluster(
        None,
        _optional(arrays, "labels", labels),
        None,
        arrays.describe("spans", spans),
        arrays.describe("neighbors", neighbors),
        (0.0, _min_size(min_size), 0),
        arrays.maker(spans, arrays.int64, arrays.int64),
    )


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
    options = (
        real("radius", radius),
        _neighbor_limit(max_neighbors),
        joining,
        ignored_label(ignore_index),
    )
    return _aggregate(xyz, labels, scenes, (None, None), class_sizes, class_radii, options)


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
    arrays = adapter_for("xyz", xyz)
    lists = arrays.describe("spans", spans), arrays.describe("neighbors", neighbors)
    options = 0.0, 0, _joining(set_aggregation, disjoint), ignored_label(ignore_index)
    return _aggregate(xyz, labels, scenes, lists, class_sizes, class_radii, options)


@dispatched
def cluster_centres(xyz: Array, members: Array, offsets: Array) -> Array:
    """The mean of each cluster's points, [P, 3]. It has no gradient.

    For the output of `cluster`, these are the bits by which `aggregate` joins fragments.
    """
    adapter_for("xyz", xyz).refuse_gradient("xyz", xyz)
    return segment_reduce(xyz, offsets, "mean", members=members)


def _aggregate(
    xyz: Array,
    labels: Array,
    scenes: Array | None,
    lists: Lists,
    class_sizes: Table,
    class_radii: Table,
    options: tuple[float, int, int, tuple[bool, int]],
) -> tuple[Array, Array]:
    arrays = adapter_for("xyz", xyz)
    xyz = arrays.under_autocast(xyz)
    return _native.aggregate(
        arrays.describe("xyz", xyz),
        arrays.describe("labels", labels),
        _optional(arrays, "scenes", scenes),
        *lists,
        arrays.describe_table("class_sizes", class_sizes, xyz),
        arrays.describe_table("class_radii", class_radii, xyz),
        options,
        arrays.maker(xyz, arrays.int64, arrays.int64),
    )


def _optional(arrays: Adapter, name: str, array: object) -> Descriptor | None:
    return None if array is None else arrays.describe(name, array)


def _min_size(min_size: int) -> int:
    return integer("min_size", min_size, sys.maxsize)


def _neighbor_limit(max_neighbors: int | None) -> int:
    if max_neighbors is None:
        return 0
    limit = integer("max_neighbors", max_neighbors, sys.maxsize)
    if limit == 0:
        raise Error("max_neighbors is 0; it must be positive, or None for no limit")
    return min(limit, MAX_LENGTH)


def _joining(set_aggregation: bool, disjoint: bool) -> int:
    if not flag("set_aggregation", set_aggregation):
        return _native.NO_JOINING
    return _native.JOIN_ONLY if flag("disjoint", disjoint) else _native.JOIN_AND_LIST
