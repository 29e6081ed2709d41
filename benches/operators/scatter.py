"""Rows for scatter and segment reductions."""

from functools import partial

import numpy as np
import torch

import inbounds

from .. import answers, real_data, workloads
from ..row import Row, Sweep, Trial, upload, verify


def _torch_scatter(features, coords, reduce):
    z, y, x = coords.long().unbind(1)
    keys, voxel = torch.unique((z << 40) | (y << 20) | x, return_inverse=True)
    reduced = features.new_empty(len(keys), features.shape[1])
    index = voxel[:, None].expand_as(features)
    reduction = "amax" if reduce == "max" else reduce
    return reduced.scatter_reduce_(0, index, features, reduction, include_self=False), voxel


def _inputs(read_scan, grid, channels, device):
    cells = answers.voxel_coords(read_scan(), *grid[:2])
    cells = cells[cells[:, 0] >= 0]
    values = np.random.default_rng(0).standard_normal((len(cells), channels), np.float32)
    return upload(device, values, cells)


_kitti = partial(_inputs, real_data.kitti, workloads.KITTI_VOXELS)
_nuscenes = partial(_inputs, real_data.nuscenes, workloads.FINE_VOXELS)


def _crowded(channels, device):
    """Nine points in ten share one voxel."""
    features, coords = _nuscenes(channels, device)
    return features, coords * (torch.arange(len(coords), device=device) % 10 == 0)[:, None]


def _scatter(inputs, channels, reduce, device):
    features, coords = inputs(channels, device)
    ours = partial(inbounds.scatter, features, coords, reduce)
    peer = partial(_torch_scatter, features, coords, reduce)

    reduced, voxel_coords, point_to_voxel, counts = ours()
    expected, expected_voxel = peer()
    verify(reduced, expected, atol=0 if reduce == "max" else 1e-5)
    verify(point_to_voxel, expected_voxel)
    verify(voxel_coords[point_to_voxel], coords)
    verify(counts, expected_voxel.bincount())
    return Trial(ours, "PyTorch", {"unique + scatter_reduce": peer})


def _lidar_max(count, channels, device):
    inputs = partial(_inputs, partial(workloads.lidar, count), workloads.FINE_VOXELS)
    return _scatter(inputs, channels, "max", device)


def _grouped(channels, device):
    features, coords = _nuscenes(channels, device)
    ours = partial(inbounds.group_points(coords).reduce, features, "max")
    verify(ours(), _torch_scatter(features, coords, "max")[0])
    return Trial(ours, "PyTorch")


def _max_backward(channels, device):
    features, coords = _nuscenes(channels, device)
    voxels = inbounds.group_points(coords)
    reduced, winners = inbounds.segment_select(
        features, voxels.offsets, "max", members=voxels.members
    )
    upstream = torch.randn_like(reduced)
    ours = partial(
        inbounds.scatter_backward, upstream, voxels.point_to_voxel, "max", winners=winners
    )

    # PyTorch shares a gradient among ties, so the first of them is found apart.
    greatest, voxel = _torch_scatter(features, coords, "max")
    points = torch.arange(len(features), device=device)[:, None]
    ties = torch.where(features == greatest[voxel], points, len(features))
    first = _torch_scatter(ties, coords, "amin")[0]
    verify(ours(), upstream[voxel] * (first[voxel] == points))
    return Trial(ours, "PyTorch")


def _segment_max(channels, device):
    """Instances of a room, as HAIS pools them."""
    rng = np.random.default_rng(0)
    offsets = np.append(0, np.cumsum(rng.lognormal(7, 1, 100).astype(np.int64) + 1))
    values, offsets = upload(
        device, rng.standard_normal((offsets[-1], channels), np.float32), offsets
    )
    ours = partial(inbounds.segment_reduce, values, offsets, "max")
    peer = partial(torch.segment_reduce, values, "max", offsets=offsets, unsafe=True)
    verify(ours(), peer())
    return Trial(ours, "PyTorch", {"torch.segment_reduce": peer})


ROWS = [
    Row("scatter max 64 channels KITTI", partial(_scatter, _kitti, 64, "max"), 6, small=True),
    Row("scatter max 64 channels nuScenes", partial(_scatter, _nuscenes, 64, "max"), 5),
    Row(
        "scatter mean 5 channels nuScenes",
        partial(_scatter, _nuscenes, 5, "mean"),
        target_us=105,
        small=True,
    ),
    Row("scatter max backward 64 channels nuScenes", partial(_max_backward, 64), target_us=80),
    Row(
        "scatter max 64 channels nuScenes, one crowded voxel",
        partial(_scatter, _crowded, 64, "max"),
    ),
    Row("scatter max 64 channels nuScenes, grouped already", partial(_grouped, 64)),
    Row("segment max 32 channels, 100 instances", partial(_segment_max, 32), small=True),
]

SWEEPS = [
    Sweep("scatter max 64 channels lidar(N)", lambda n, on: _lidar_max(n, 64, on), 16, 1_100_000),
    Sweep("scatter max N channels lidar(120_000)", partial(_lidar_max, 120_000), 1, 300),
]
