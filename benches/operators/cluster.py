"""Rows for neighbors, cluster and aggregate."""

import functools
from functools import partial

import numpy as np

import inbounds

from .. import answers, workloads
from ..row import Row, Sweep, Trial, upload, verify

RADIUS = 0.03
CUT = 1000
TABLES = workloads.CLASS_SIZES, workloads.CLASS_RADII
# Above this, SciPy's list of every neighbour pair takes seconds.
SCIPY_POINTS = 20_000
HARD_POINTS = 1_000_000


def _verify_clusters(ours, expected):
    verify(ours[1], expected[1])
    verify(ours[0], expected[0])


def _aggregate(count, scene_count, cut, device):
    room = workloads.shifted_room(count, scene_count)

    def call(function, xyz, labels, scenes, **keywords):
        return partial(function, xyz, labels, RADIUS, *TABLES, scenes=scenes, **keywords)

    ours = call(inbounds.aggregate, *upload(device, *room), max_neighbors=cut)
    if count <= SCIPY_POINTS and cut is None:
        _verify_clusters(ours(), call(answers.aggregate, *room)())
        return Trial(ours, "SciPy")
    _verify_clusters(ours(), call(inbounds.aggregate, *room, max_neighbors=cut)())
    return Trial(ours, "our CPU path")


def _one_room(cut, count, device):
    return _aggregate(count, 1, cut, device)


def _neighbors(device):
    xyz = workloads.shifted_room(100_000)[0]
    ours = partial(inbounds.neighbors, *upload(device, xyz), RADIUS, max_neighbors=CUT)
    for actual, expected in zip(ours(), inbounds.neighbors(xyz, RADIUS, max_neighbors=CUT)):
        verify(actual, expected)
    return Trial(ours, "our CPU path")


def _aggregate_lists(device):
    xyz, labels, _ = upload(device, *workloads.shifted_room(100_000))
    lists = inbounds.neighbors(xyz, RADIUS, max_neighbors=CUT)
    ours = partial(inbounds.aggregate_lists, xyz, labels, *lists, *TABLES)
    _verify_clusters(ours(), inbounds.aggregate(xyz, labels, RADIUS, *TABLES, max_neighbors=CUT))
    return Trial(ours, "aggregate")


@functools.lru_cache(maxsize=1)
def _hard_clouds():
    room = workloads.shifted_room(HARD_POINTS)[0]
    return {"shifted_room": room} | workloads.hard_clouds(HARD_POINTS)


def _cluster(name, cut, device):
    xyz = _hard_clouds()[name]
    ours = partial(inbounds.cluster, *upload(device, xyz), RADIUS, max_neighbors=cut)
    known = _KNOWN_CLUSTERS.get(name)
    if known is None:
        _verify_clusters(ours(), inbounds.cluster(xyz, RADIUS, max_neighbors=cut))
        return Trial(ours, "our CPU path")
    # A cut leaves each heap its first points, and the rest alone.
    joined = cut * known if cut and name != "thread" else len(xyz)
    members, offsets = answers.members_and_offsets(
        [np.arange(first, joined, known) for first in range(known)]
    )
    alone = np.arange(joined, len(xyz))
    _verify_clusters(ours(), (np.append(members, alone), np.append(offsets, alone + 1)))
    return Trial(ours, "its construction")


# The number of clusters, which take the points in turn.
_KNOWN_CLUSTERS = {"coincident": 1, "thread": 1, "blobs_out_of_reach": 2}
_ROOMS = {(20_000, 1): 200, (100_000, 1): 500, (400_000, 4): 1_500, (1_000_000, 1): 4_000}
_CUTS = {None: "", CUT: ", cut"}

ROWS = [
    Row("neighbors shifted_room(100_000), cut", _neighbors, target_us=1_000),
    *(
        Row(
            f"aggregate shifted_room({count:_}{f', {scenes}' * (scenes > 1)}){suffix}",
            partial(_aggregate, count, scenes, cut),
            target_us=target * (4 if cut else 1),
            small=count <= SCIPY_POINTS,
        )
        for cut, suffix in _CUTS.items()
        for (count, scenes), target in _ROOMS.items()
    ),
    Row("aggregate_lists shifted_room(100_000), cut", _aggregate_lists),
    *(
        Row(f"cluster {name}({HARD_POINTS:_}){suffix}", partial(_cluster, name, cut))
        for cut, suffix in _CUTS.items()
        for name in ("shifted_room", *_KNOWN_CLUSTERS, "far_outlier")
    ),
]

SWEEPS = [
    Sweep(f"aggregate shifted_room(N){suffix}", partial(_one_room, cut), 256, 300_000)
    for cut, suffix in _CUTS.items()
]
