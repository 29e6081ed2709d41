"""Rows for cluster and aggregate."""

import functools
from functools import partial

import numpy as np

import inbounds

from . import references, workloads
from .row import Row, Trial, upload, verify

RADIUS = 0.03
TABLES = workloads.CLASS_SIZES, workloads.CLASS_RADII
# Above this, SciPy's list of every neighbour pair takes seconds.
SCIPY_POINTS = 20_000
HARD_POINTS = 1_000_000


def _verify_clusters(ours, expected):
    verify(ours[1], expected[1])
    verify(ours[0], expected[0])


def _aggregate(count, scene_count, device):
    room = workloads.shifted_room(count, scene_count)

    def call(function, xyz, labels, scenes):
        return partial(function, xyz, labels, RADIUS, *TABLES, scenes=scenes)

    independent = count <= SCIPY_POINTS
    reference = call(references.aggregate if independent else inbounds.aggregate, *room)
    ours = call(inbounds.aggregate, *upload(device, *room))
    _verify_clusters(ours(), reference())
    return Trial(ours, "SciPy" if independent else "our CPU path")


@functools.lru_cache(maxsize=1)
def _hard_clouds():
    return workloads.hard_clouds(HARD_POINTS)


def _cluster(name, known_clusters, device):
    """`known_clusters` is the number of clusters, which take the points in turn, or None."""
    xyz = _hard_clouds()[name]
    ours = partial(inbounds.cluster, *upload(device, xyz), RADIUS)
    if known_clusters is None:
        _verify_clusters(ours(), inbounds.cluster(xyz, RADIUS))
        return Trial(ours, "our CPU path")
    clusters = [np.arange(first, len(xyz), known_clusters) for first in range(known_clusters)]
    _verify_clusters(ours(), references.members_and_offsets(clusters))
    return Trial(ours, "its construction")


_KNOWN_CLUSTERS = {"coincident": 1, "thread": 1, "blobs_out_of_reach": 2, "far_outlier": None}

ROWS = [
    Row(
        "aggregate shifted_room(20_000)", partial(_aggregate, 20_000, 1), target_us=200, small=True
    ),
    Row("aggregate shifted_room(100_000)", partial(_aggregate, 100_000, 1), target_us=500),
    Row("aggregate shifted_room(400_000, 4)", partial(_aggregate, 400_000, 4), target_us=1_500),
    Row("aggregate shifted_room(1_000_000)", partial(_aggregate, 1_000_000, 1), target_us=4_000),
    *(
        Row(f"cluster {name}({HARD_POINTS:_})", partial(_cluster, name, known))
        for name, known in _KNOWN_CLUSTERS.items()
    ),
]
