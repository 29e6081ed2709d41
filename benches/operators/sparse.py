"""Rows for single sparse operators, on the cells of real scans. The peer is plain PyTorch."""

import itertools
from functools import partial

import numpy as np
import torch

import inbounds

from .. import real_data, workloads
from ..row import Row, Sweep, Trial, upload, verify

DTYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}
SCANS = {
    "KITTI": (real_data.kitti, workloads.KITTI_VOXELS),
    "nuScenes": (real_data.nuscenes, workloads.FINE_VOXELS),
}
ONES, TWOS, THREES = (1, 1, 1), (2, 2, 2), (3, 3, 3)
TAPS = list(itertools.product((-1, 0, 1), repeat=3))


def _cells(read_scan, voxels, device):
    """A scan's cells in the order of their first points, and the grid."""
    size, extent = voxels[:2]
    coords = inbounds.voxelize(read_scan(), size, extent, 1, 2**30)[1]
    grid = np.round((np.float64(extent[3:]) - extent[:3]) / size)[::-1]
    return *upload(device, np.pad(coords, [(0, 0), (1, 0)])), tuple(map(int, grid))


def _keys(cells, grid):
    """With a margin, so that a cell just outside the grid is none of those inside."""
    z, y, x = (cells[..., 1:].long() + 1).unbind(-1)
    return (z * (grid[1] + 2) + y) * (grid[2] + 2) + x


def _around(cells):
    return cells[:, None] + torch.nn.functional.pad(cells.new_tensor(TAPS), (1, 0))


def _torch_links(cells, grid):
    (keys, rows), wanted = _keys(cells, grid).sort(), _keys(_around(cells), grid)
    found = torch.searchsorted(keys, wanted).clamp(max=len(keys) - 1)
    return torch.where(keys[found] == wanted, rows[found], -1)


def _links(scan, device):
    cells, grid = _cells(*scan, device)
    ours = partial(inbounds.submanifold_links, cells, 1, grid, THREES, ONES)
    peer = partial(_torch_links, cells, grid)
    verify(ours()[0], peer())
    return Trial(ours, "PyTorch", {"sort + searchsorted": peer})


def _new_cells(scan, device):
    cells, grid = _cells(*scan, device)
    new_grid = [(length + 1) // 2 for length in grid]
    ends = cells.new_tensor([1, *new_grid])

    def peer():
        reached = _around(cells).flatten(0, 1)
        return (
            reached[((reached % 2 == 0) & (reached >= 0) & (reached < 2 * ends)).all(1)] // 2
        ).unique(dim=0)

    ours = partial(inbounds.sparse_cells, cells, 1, grid, new_grid, THREES, TWOS, ONES, ONES)
    verify(ours(), peer())
    return Trial(ours, "PyTorch", {"unique": peer})


def _layer(scan, channels, dtype, device):
    """The table, each tap's output and input rows, features, a gradient and a weight."""
    cells, grid = _cells(*scan, device)
    table = inbounds.submanifold_links(cells, 1, grid, THREES, ONES)
    pairs = [((taps >= 0).nonzero()[:, 0], taps[taps >= 0].long()) for taps in table[0].T]
    random = partial(torch.randn, generator=torch.Generator(device).manual_seed(0), device=device)
    rows = random(2, len(cells), channels).to(dtype)
    return table, pairs, *rows, (random(channels, len(TAPS), channels) / channels**0.5).to(dtype)


def _verify(ours, exact, dtype):
    verify(ours.double(), exact, atol=max(torch.finfo(dtype).eps, 1e-5) * float(exact.abs().max()))


def _forward(scan, channels, dtype, device):
    table, pairs, features, _, weight = _layer(scan, channels, dtype, device)

    def peer(features=features, weight=weight):
        out = torch.zeros_like(features)
        for tap, (rows, links) in enumerate(pairs):
            out.index_add_(0, rows, features[links] @ weight[:, tap].T)
        return out

    ours = partial(inbounds.sparse_conv, features, weight, *table)
    _verify(ours(), peer(features.double(), weight.double()), dtype)
    return Trial(ours, "PyTorch in f64", {"gather + matmul": peer})


def _weight_gradient(scan, channels, dtype, device):
    (table, _), pairs, features, upstream, _ = _layer(scan, channels, dtype, device)

    def peer(features=features, upstream=upstream):
        return torch.stack([upstream[rows].T @ features[links] for rows, links in pairs], 1)

    ours = partial(inbounds.sparse_conv_backward_weight, features, table, upstream)
    _verify(ours(), peer(features.double(), upstream.double()), dtype)
    return Trial(ours, "PyTorch in f64", {"gather + matmul": peer})


def _layer_rows(scan, channels, dtype, small=False):
    work, arguments = f"{dtype} {channels} channels {scan}", (SCANS[scan], channels, DTYPES[dtype])
    return [
        Row(f"sparse_conv {work}", partial(_forward, *arguments), small=small),
        Row(
            f"sparse_conv weight gradient {work}",
            partial(_weight_gradient, *arguments),
            small=small,
        ),
    ]


def _synthetic(points):
    return partial(workloads.lidar, points), workloads.FINE_VOXELS


ROWS = [
    *(
        Row(f"sparse links {name}", partial(_links, scan), small=True)
        for name, scan in SCANS.items()
    ),
    *(Row(f"sparse cells {name}", partial(_new_cells, scan)) for name, scan in SCANS.items()),
    *_layer_rows("KITTI", 16, "f32", small=True),
    *_layer_rows("KITTI", 64, "f16"),
    *_layer_rows("nuScenes", 128, "bf16"),
    *(
        row
        for dtype, channels in itertools.product(("f16", "f32"), (32, 64, 128, 256))
        for row in _layer_rows("nuScenes", channels, dtype)
    ),
]

SWEEPS = [
    Sweep(
        "sparse links of N points", lambda n, device: _links(_synthetic(n), device), 1_000, 2**21
    ),
    Sweep(
        "sparse_conv f16 N channels",
        lambda n, device: _forward(_synthetic(100_000), n, torch.float16, device),
        4,
        512,
    ),
]
