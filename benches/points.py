"""Rows for scatter, cluster and aggregate."""

import functools
from functools import partial

import numpy as np
import torch

import inbounds

from . import real_data, references, workloads
from .row import Row, Trial, upload, verify

RADIUS = 0.03
TABLES = workloads.CLASS_SIZES, workloads.CLASS_RADII
# Above this, SciPy's list of every neighbour pair takes seconds.
SCIPY_POINTS = 20_000
HARD_POINTS = 1_000_000


def _torch_scatter(features, coords, reduce):
    z, y, x = coords.long().unbind(1)
    keys, voxel = torch.unique((z << 40) | (y << 20) | x, return_inverse=True)
    reduced = features.new_empty(len(keys), features.shape[1])
    index = voxel[:, None].expand_as(features)
    reduction = "amax" if reduce == "max" else reduce
    return reduced.scatter_reduce_(0, index, features, reduction, include_self=False), voxel


def _scatter(read_scan, grid, channels, reduce, device):
    cells = references.voxel_coords(read_scan(), *grid[:2])
    cells = cells[cells[:, 0] >= 0]
    values = np.random.default_rng(0).standard_normal((len(cells), channels), np.float32)
    features, coords = upload(device, values, cells)
    ours = partial(inbounds.scatter, features, coords, reduce)
    peer = partial(_torch_scatter, features, coords, reduce)

    reduced, voxel_coords, point_to_voxel, counts = ours()
    expected, expected_voxel = peer()
    verify(reduced, expected, atol=0 if reduce == "max" else 1e-5)
    verify(point_to_voxel, expected_voxel)
    verify(voxel_coords[point_to_voxel], coords)
    verify(counts, expected_voxel.bincount())
    return Trial(ours, "PyTorch", {"unique + scatter_reduce": peer})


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


_kitti = partial(_scatter, real_data.kitti, workloads.KITTI_VOXELS)
_nuscenes = partial(_scatter, real_data.nuscenes, workloads.FINE_VOXELS)
_KNOWN_CLUSTERS = {"coincident": 1, "thread": 1, "blobs_out_of_reach": 2, "far_outlier": None}

ROWS = [
    Row("scatter max 64 channels KITTI", partial(_kitti, 64, "max"), 6, small=True),
    Row("scatter max 64 channels nuScenes", partial(_nuscenes, 64, "max"), 5),
    Row(
        "scatter mean 5 channels nuScenes", partial(_nuscenes, 5, "mean"), target_us=105, small=True
    ),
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
