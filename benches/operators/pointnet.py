"""Rows for sampling, searching and gathering points, and for 3-D boxes."""

from functools import partial

import numpy as np
import torch

import inbounds

from .. import workloads
from ..row import Row, Sweep, against_cpu, noise, upload


def rooms(device, count, size):
    return upload(device, np.stack([workloads.room(size, k) for k in range(count)]))[0]


def scans(device, count, size):
    rng = np.random.default_rng(0)
    each = [rng.permutation(workloads.lidar(size, 3, k)) for k in range(count)]
    return upload(device, np.stack(each))[0]


def _sampling(clouds, count, size, picks, device):
    return against_cpu(partial(inbounds.furthest_points, clouds(device, count, size), picks))


def _search(clouds, count, size, queries, options, device):
    points = clouds(device, count, size)
    return against_cpu(partial(inbounds.query_points, points, points[:, :queries], *options))


def _gathering(shape, rows, terms, is_backward, device):
    items, channels, size = shape
    [indices] = upload(
        device, np.random.default_rng(0).integers(size, size=(items, rows, terms), dtype="i4")
    )
    weights = noise(device, items, rows, terms) if terms > 1 else None
    if is_backward:
        given = noise(device, items, channels, rows), indices, size, weights
        return against_cpu(partial(inbounds.weighted_gather_backward, *given))
    return against_cpu(partial(inbounds.weighted_gather, noise(device, *shape), indices, weights))


def _in_boxes(function, size, boxes, arguments, device):
    [cars] = upload(device, workloads.cars(30 * boxes)[0][None, :boxes])
    rest = [noise(device, 1, size, 16) if it == "features" else it for it in arguments]
    return against_cpu(partial(function, scans(device, 1, size), cars, *rest))


def _overlaps(is_backward, device):
    [boxes] = upload(device, workloads.cars(1024)[0])
    if not is_backward:
        return against_cpu(partial(inbounds.box_iou_3d, boxes[::2], boxes[1::2]))
    given = boxes, boxes + noise(device, 1024, 7) * 0.15, torch.ones_like(boxes[:, 0])
    return against_cpu(partial(inbounds.box_iou_3d_backward, *given, aligned=True))


_BY_WORK = {
    "furthest_points 8 rooms, 40_000 to 2_048": partial(_sampling, rooms, 8, 40_000, 2048),
    "furthest_points 4 scans, 16_384 to 4_096": partial(_sampling, scans, 4, 16_384, 4096),
    "furthest_points 1 scan, 120_000 to 16_384": partial(_sampling, scans, 1, 120_000, 16_384),
    "furthest_points 32 shapes, 1_024 to 512": partial(_sampling, rooms, 32, 1024, 512),
    "query_points 8 rooms, first 64 within 0.2": partial(
        _search, rooms, 8, 40_000, 2048, (64, 0.2, "index")
    ),
    "query_points 4 scans, first 32 within 0.5": partial(
        _search, scans, 4, 16_384, 4096, (32, 0.5, "index")
    ),
    "query_points 2 rooms, 16 nearest": partial(_search, rooms, 2, 40_000, None, (16,)),
    "points_in_boxes 250_000 in 200": partial(
        _in_boxes, inbounds.points_in_boxes, 250_000, 200, ()
    ),
    "list_points_in_boxes 16_384 in 128": partial(
        _in_boxes, inbounds.list_points_in_boxes, 16_384, 128, [512]
    ),
    "pool_points_in_boxes 16_384 in 128": partial(
        _in_boxes, inbounds.pool_points_in_boxes, 16_384, 128, ("features", 14, "max")
    ),
    "box_iou_3d 512 x 512": partial(_overlaps, False),
    "box_iou_3d gradients of 1_024 pairs": partial(_overlaps, True),
    "nms_bev cars(4_096)": lambda device: against_cpu(
        partial(inbounds.nms_bev, *upload(device, *workloads.cars(4096)), 0.25)
    ),
}
for suffix, is_backward in ("", False), (" gradient", True):
    _BY_WORK[f"weighted_gather{suffix} interpolating"] = partial(
        _gathering, (4, 256, 4096), 16_384, 3, is_backward
    )
    _BY_WORK[f"weighted_gather{suffix} grouping"] = partial(
        _gathering, (8, 128, 2048), 32_768, 1, is_backward
    )

ROWS = [Row(work, prepare) for work, prepare in _BY_WORK.items()]
SWEEPS = [
    Sweep(
        "furthest_points N to 512",
        lambda n, device: _sampling(scans, 1, n, 512, device),
        512,
        2**18,
    ),
    Sweep(
        "query_points N nearest",
        lambda n, device: _search(rooms, 1, 20_000, 2048, (n,), device),
        1,
        512,
    ),
]
