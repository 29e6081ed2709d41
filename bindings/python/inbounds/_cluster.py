"""Clustering of point clouds."""

from __future__ import annotations

from typing import Sequence

from . import _native
from ._arguments import integer, real
from ._arrays import Array, Shaped, adapter_for, matrix_shape
from ._error import Error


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
        max_neighbors: This version supports only None, which counts every neighbour.

    Returns:
        int64 members and offsets. Cluster k is `members[offsets[k]:offsets[k + 1]]`, ascending.
    """
    _refuse_neighbor_limit(max_neighbors)
    arrays = adapter_for("xyz", xyz)
    described = arrays.describe("xyz", xyz)
    points = matrix_shape("xyz", described)[0]
    members = arrays.empty(xyz, (points,), arrays.int64)
    offsets = arrays.empty(xyz, (points + 1,), arrays.int64)
    clusters, member_count = _native.cluster(
        described,
        None if labels is None else arrays.describe("labels", labels),
        None if scenes is None else arrays.describe("scenes", scenes),
        real("radius", radius),
        integer("min_size", min_size, 2**63 - 1),
        arrays.describe("members", members),
        arrays.describe("offsets", offsets),
        arrays.stream(xyz),
    )
    return arrays.head(members, member_count), arrays.head(offsets, clusters + 1)


def aggregate(
    xyz: Array,
    labels: Array,
    radius: float,
    class_sizes: Sequence[float] | Shaped,
    class_radii: Sequence[float] | Shaped,
    *,
    scenes: Array | None = None,
    max_neighbors: int | None = None,
) -> tuple[Array, Array]:
    """HAIS's hierarchical aggregation of the clusters that `cluster` finds.

    A cluster of at least 0.3 of its class's size is a primary. Any other is a fragment, and joins
    the nearest primary of its class and scene, if that is within reach.

    Args:
        xyz: float32 [N, 3].
        labels: int32 or int64 [N]. A point whose label is not 0 to K - 1 is in no cluster.
        radius: As for `cluster`.
        class_sizes: For each of K classes, the mean number of points in an instance.
        class_radii: For each class, the mean radius of an instance.
        scenes: int32 or int64 [N], in any order.
        max_neighbors: This version supports only None, which counts every neighbour.

    Returns:
        Members and offsets, as for `cluster`: the fragments of at least 0.05 of their class's size,
        joined or not, and then the primaries with what joined them.
    """
    _refuse_neighbor_limit(max_neighbors)
    arrays = adapter_for("xyz", xyz)
    described = arrays.describe("xyz", xyz)
    points = matrix_shape("xyz", described)[0]
    members = arrays.empty(xyz, (2 * points,), arrays.int64)
    offsets = arrays.empty(xyz, (points + 1,), arrays.int64)
    clusters, member_count = _native.aggregate(
        described,
        arrays.describe("labels", labels),
        None if scenes is None else arrays.describe("scenes", scenes),
        arrays.describe_table("class_sizes", class_sizes, xyz),
        arrays.describe_table("class_radii", class_radii, xyz),
        real("radius", radius),
        arrays.describe("members", members),
        arrays.describe("offsets", offsets),
        arrays.stream(xyz),
    )
    return arrays.head(members, member_count), arrays.head(offsets, clusters + 1)


def _refuse_neighbor_limit(max_neighbors: int | None) -> None:
    if max_neighbors is not None:
        raise Error(f"max_neighbors is {max_neighbors!r}; this version supports only None")
