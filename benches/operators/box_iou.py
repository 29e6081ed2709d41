"""Rows for the overlap matrices."""

from functools import partial

import numpy as np
import torch
from torchvision import ops

import inbounds

from .. import workloads
from ..row import Row, Sweep, Trial, upload, verify

CHECKED_PAIRS = 2_000


def _upright(rows, columns, device):
    (boxes,) = upload(device, workloads.detections(rows + columns)[0])
    a, b = boxes.split([rows, columns])
    ours, peer = partial(inbounds.box_iou, a, b), partial(ops.box_iou, a, b)
    verify(ours(), peer())
    return Trial(ours, "torchvision", {"torchvision": peer})


def _sliced_iou(a, b):
    """Row by row, by summing thin slices across the boxes of `a`."""
    x, y, w, h, angle = a.double().T[..., None]
    other_x, other_y, other_w, other_h, other_angle = b.double().T[..., None]
    along = ((torch.arange(4096, device=a.device) + 0.5) / 4096 - 0.5) * w
    dx, dy = x + along * angle.cos() - other_x, y + along * angle.sin() - other_y
    low, high = -h / 2, h / 2
    for axis, side in ((other_angle, other_w), (other_angle + np.pi / 2, other_h)):
        at, rate = dx * axis.cos() + dy * axis.sin(), (axis - angle).sin()
        ends = (side / 2 - at) / rate, (-side / 2 - at) / rate
        low, high = low.maximum(torch.minimum(*ends)), high.minimum(torch.maximum(*ends))
    shared = (high - low).clamp(min=0).mean(1, keepdim=True) * w
    return (shared / (w * h + other_w * other_h - shared))[:, 0]


def _rotated(count, device):
    rng = np.random.default_rng(0)
    corners, angles = upload(
        device, workloads.detections(2 * count)[0], np.float32(rng.normal(0.5, 0.1, (2 * count, 1)))
    )
    a, b = torch.cat([ops.box_convert(corners, "xyxy", "cxcywh"), angles], 1).chunk(2)
    ours = partial(inbounds.box_iou_rotated, a, b)
    # Any pairs, and then some of those that overlap most.
    matrix = ours()
    (rows,) = upload(device, rng.integers(0, count, CHECKED_PAIRS))
    for columns in (rows.flip(0), matrix[rows].argmax(1)):
        verify(matrix[rows, columns], _sliced_iou(a[rows], b[columns]), atol=5e-4)
    return Trial(ours, "integration, on a sample")


def _row(rows, columns, target_ratio, small=False):
    work = f"box_iou {rows:_} x {columns:_}"
    return Row(work, partial(_upright, rows, columns), target_ratio, small=small)


ROWS = [
    _row(5_000, 5_000, 15),
    _row(4_999, 4_999, 1),
    _row(10, 10, 1, small=True),
    _row(1_000, 1_000, 1, small=True),
    _row(20, 200_000, 1),
    _row(200_000, 20, 1),
    _row(1_000_000, 1, 1),
    Row("box_iou_rotated 1_000 x 1_000", partial(_rotated, 1_000), small=True),
    Row("box_iou_rotated 5_000 x 5_000", partial(_rotated, 5_000)),
]

SWEEPS = [
    Sweep("box_iou N x N", lambda n, device: _upright(n, n, device), 16, 10_000),
    Sweep("box_iou 200_000 x N", partial(_upright, 200_000), 1, 300),
]
