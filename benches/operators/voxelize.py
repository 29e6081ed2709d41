"""Rows for hard voxelization."""

from functools import partial

import numpy as np

import inbounds

from .. import answers, real_data, workloads
from ..row import Row, Sweep, Trial, upload, verify


def _padded(read_scan, options, device):
    scan = read_scan()
    ours = partial(inbounds.voxelize, *upload(device, scan), *options)
    for actual, expected in zip(ours(), answers.voxelize(scan, *options)):
        verify(actual, expected)
    return Trial(ours, "NumPy")


def _means(device):
    scan, options = real_data.nuscenes(), workloads.FINE_VOXELS
    ours = partial(inbounds.voxelize, *upload(device, scan), *options, features="mean")
    voxels, _, counts = answers.voxelize(scan, *options)
    verify(ours()[0], voxels.sum(axis=1, dtype=float) / counts[:, None], rtol=1e-7)
    return Trial(ours, "NumPy")


def _batch(device):
    clouds = [workloads.lidar(120_000, seed=seed) for seed in range(8)]
    points, lengths = upload(device, np.concatenate(clouds), np.array(list(map(len, clouds))))
    ours = partial(inbounds.voxelize, points, *workloads.PILLARS, lengths=lengths)
    voxels, coords, counts = ours()
    parts = zip(*(answers.voxelize(cloud, *workloads.PILLARS) for cloud in clouds))
    for actual, expected in zip((voxels, coords[:, 1:], counts), parts):
        verify(actual, np.concatenate(expected))
    return Trial(ours, "NumPy")


def _lidar(count, device):
    return _padded(partial(workloads.lidar, count), workloads.PILLARS, device)


def _one_cell():
    return np.random.default_rng(0).uniform(0.01, 0.19, (120_000, 4)).astype(np.float32)


_kitti = partial(_padded, real_data.kitti, workloads.KITTI_VOXELS)
_nuscenes = partial(_padded, real_data.nuscenes, workloads.FINE_VOXELS)

ROWS = [
    Row("voxelize KITTI", _kitti, target_us=54, small=True),
    Row("voxelize lidar(120,000) pillars", partial(_lidar, 120_000), target_us=69, small=True),
    Row("voxelize nuScenes", _nuscenes, target_us=94, small=True),
    Row("voxelize nuScenes, means only", _means),
    Row("voxelize 8 x lidar(120,000) pillars", _batch),
    Row("voxelize 120,000 points in one cell", partial(_padded, _one_cell, workloads.PILLARS)),
]

SWEEPS = [Sweep("voxelize lidar(N) pillars", _lidar, 16, 1_100_000)]
