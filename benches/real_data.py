"""Real inputs, from the folder that INBOUNDS_TEST_DATA names."""

import os
from pathlib import Path

import numpy as np


class Unavailable(Exception):
    """No folder was named. A named folder that lacks a file is an ordinary error."""


def _path(name):
    folder = os.environ.get("INBOUNDS_TEST_DATA")
    if not folder:
        raise Unavailable("INBOUNDS_TEST_DATA is not set")
    return Path(folder, name)


def face_detections(name):
    rows = np.load(_path(f"{name}.npy"))
    return rows[:, :4].copy(), rows[:, 4].copy()


def kitti():
    return np.fromfile(_path("kitti_000008.bin"), "<f4").reshape(-1, 4)


def nuscenes():
    return np.fromfile(_path("nuscenes_10sweeps_f16.bin"), "<f2").reshape(-1, 5).astype(np.float32)
