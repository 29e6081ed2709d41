"""Rows for Soft-NMS. No peer runs it on a GPU."""

from functools import partial

import numpy as np
import torch
from torchvision import ops

import inbounds

from .. import workloads
from ..row import Row, Sweep, Trial, upload, verify

IOU, SIGMA, MIN_SCORE = 0.3, 0.5, 1e-3
# The check below takes a matrix of all boxes by this many picks.
CHECKED_PICKS = 2000


def _check_picks(boxes, scores, groups, method, keep, decayed):
    """Replays the picks: each must have had its reported score, and been the best at its turn."""
    picks, reported = keep[:CHECKED_PICKS], decayed[:CHECKED_PICKS]
    iou = ops.box_iou(boxes[picks], boxes)
    if groups is not None:
        iou *= groups[picks, None] == groups
    weights = (
        torch.where(iou >= IOU, 1 - iou, 1) if method == "linear" else (-(iou**2) / SIGMA).exp()
    )
    turns = torch.arange(len(picks), device=picks.device)
    weights[turns, picks] = 0
    at_turn = torch.cat([scores[None], weights]).cumprod(0)
    verify(reported, at_turn[turns, picks], rtol=1e-4)
    verify(reported, at_turn[:-1].amax(1), rtol=1e-4)
    assert decayed[-1] >= MIN_SCORE
    assert len(keep) > CHECKED_PICKS or at_turn[-1].max() < MIN_SCORE * (1 + 1e-4)


def _trial(make_input, method, device):
    boxes, scores, groups = (*upload(device, *make_input()), None)[:3]
    options = {"method": method, "sigma": SIGMA, "min_score": MIN_SCORE, "groups": groups}
    ours = partial(inbounds.soft_nms, boxes, scores, IOU, **options)
    _check_picks(boxes, scores, groups, method, *ours())
    return Trial(ours, "a replay in PyTorch")


def _one_group(count):
    return workloads.detections(count)[:2]


def _identical(count):
    return np.tile(np.float32([10, 10, 50, 50]), (count, 1)), workloads.scattered(count)[1]


def _linear(make_input, count, device):
    return _trial(partial(make_input, count), "linear", device)


def _rows(work, make_input, **how):
    return [
        Row(f"soft_nms {method} {work}", partial(_trial, make_input, method), **how)
        for method in ("linear", "gaussian")
    ]


ROWS = [
    *_rows(
        "by class detections(5_000, 80)",
        partial(workloads.detections, 5_000, 80),
        target_us=300,
        small=True,
    ),
    *_rows("detections(1_000)", partial(_one_group, 1_000), small=True),
    *_rows("detections(5_000)", partial(_one_group, 5_000), small=True),
    *_rows("detections(100_000)", partial(_one_group, 100_000)),
    *_rows("scattered(100_000)", partial(workloads.scattered, 100_000)),
    *_rows("identical(100_000)", partial(_identical, 100_000)),
]

SWEEPS = [
    Sweep("soft_nms linear detections(N)", partial(_linear, _one_group), 16, 100_000),
    Sweep(
        "soft_nms linear by class detections(N, 80)",
        partial(_linear, partial(workloads.detections, classes=80)),
        16,
        100_000,
    ),
]
