"""Times sparse networks and layers. Run it as it is for spconv, and under compat for inbounds.

python -m benches.beside_spconv > peer.jsonl
python -m inbounds.compat -m benches.beside_spconv peer.jsonl
"""

from functools import partial

import numpy as np
import spconv.pytorch as sp
import torch

from . import beside, real_data, sparse_networks, workloads
from .beside import DEVICE
from .timing import median_time

DTYPES = {"f16": torch.float16, "f32": torch.float32}
ROOM_VOXELS = (0.02, 0.02, 0.02), (-0.64, -5.12, -0.64, 7.04, 5.12, 3.18)
SCANS = {
    "KITTI": (real_data.kitti, workloads.KITTI_VOXELS),
    "nuScenes": (real_data.nuscenes, workloads.FINE_VOXELS),
    "room": (partial(workloads.room, 200_000), ROOM_VOXELS),
}
NETWORKS = [
    ("SECOND", "KITTI", 4, sparse_networks.second),
    ("CenterPoint", "nuScenes", 5, sparse_networks.centerpoint),
    ("U-Net", "room", 6, sparse_networks.unet),
]
TRAINING_BATCH = 4


def cells_of(scan, batch):
    """In the order of their first points, with the grid and the batch. Odd scenes are mirrored."""
    read, (size, bounds, *_) = SCANS[scan]
    points, (low, high) = read()[:, :3], np.float32(bounds).reshape(2, 3)
    grid, scenes = np.round((high - low) / size).astype(int), []
    for scene in range(batch):
        mirrored = points * np.float32([1, (-1) ** scene, 1])
        xyz = np.floor((mirrored - low) / np.float32(size)).astype(np.int32)
        zyx = xyz[((xyz >= 0) & (xyz < grid)).all(axis=1), ::-1]
        first = np.sort(np.unique(zyx, axis=0, return_index=True)[1])
        scenes.append(np.pad(zyx[first], ((0, 0), (1, 0)), constant_values=scene))
    cells = torch.from_numpy(np.concatenate(scenes)).to(DEVICE)
    return cells, [int(grid[2]) + 1, int(grid[1]), int(grid[0])], batch


def time_of(model, cells, channels, dtype, trains, keeps_maps=False):
    """Training in f16 is under autocast. With a kept map, the features get a gradient too."""
    stored = torch.float32 if trains else DTYPES[dtype]
    features = torch.randn(len(cells[0]), channels, device=DEVICE, dtype=stored)
    features.requires_grad = trains and keeps_maps
    model = model.to(DEVICE, stored).train(trains)
    wanted = [it for it in (features, *model.parameters()) if it.requires_grad]
    mixed = torch.autocast(DEVICE.type, torch.float16, enabled=stored != DTYPES[dtype])
    with mixed, torch.set_grad_enabled(trains):
        first = model(sp.SparseConvTensor(features, *cells))
    gradient = torch.randn_like(first.features)

    def call():
        x = first.replace_feature(features) if keeps_maps else sp.SparseConvTensor(features, *cells)
        with mixed, torch.set_grad_enabled(trains):
            y = model(x).features
        if trains:
            torch.autograd.grad(y, wanted, gradient)

    # spconv chooses its kernels in the first calls.
    call(), call()
    return median_time(call, 1, DEVICE, seconds=0.3)


def rows():
    """Each one's work, and a function that times it."""
    for name, scan, channels, make in NETWORKS:
        for kind, batch in (("inference", 1), ("training", TRAINING_BATCH)):
            cells = cells_of(scan, batch)
            for dtype in DTYPES:
                time = partial(time_of, make(), cells, channels, dtype, kind == "training")
                yield f"{name}, {scan}, {kind}, {dtype}", time
    for scan in ("nuScenes", "room"):
        cells = cells_of(scan, 1)
        time = partial(time_of, sparse_networks.subm(16, 16, "k"), cells, 16, "f16", False)
        yield f"A map and a layer of 16, {scan}, f16", time
        for width in (32, 64, 128, 256):
            for dtype, trains in (("f16", False), ("f16", True), ("f32", False)):
                layer = sparse_networks.subm(width, width, "k")
                time = partial(time_of, layer, cells, width, dtype, trains, keeps_maps=True)
                yield f"A layer of {width}, {scan}, {dtype}{', with gradients' * trains}", time


def times(only):
    return ((work, time()) for work, time in rows() if only in work)


if __name__ == "__main__":
    beside.main(times, "spconv", __doc__)
