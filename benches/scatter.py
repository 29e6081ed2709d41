"""Rows for scatter."""

from functools import partial

import numpy as np
import torch

import inbounds

from . import real_data, references, workloads
from .row import Row, Trial, upload, verify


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


_kitti = partial(_scatter, real_data.kitti, workloads.KITTI_VOXELS)
_nuscenes = partial(_scatter, real_data.nuscenes, workloads.FINE_VOXELS)

ROWS = [
    Row("scatter max 64 channels KITTI", partial(_kitti, 64, "max"), 6, small=True),
    Row("scatter max 64 channels nuScenes", partial(_nuscenes, 64, "max"), 5),
    Row(
        "scatter mean 5 channels nuScenes", partial(_nuscenes, 5, "mean"), target_us=105, small=True
    ),
]
