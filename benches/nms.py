"""Rows for NMS."""

from functools import partial

import numpy as np
import torch
from torchvision import ops

import inbounds

from . import references, workloads
from .real_data import face_detections
from .row import Row, Trial, upload, verify

IOU = 0.5


def _plain(make_input, device):
    boxes, scores = upload(device, *make_input()[:2])
    ours, peer = partial(inbounds.nms, boxes, scores, IOU), partial(ops.nms, boxes, scores, IOU)
    verify(ours(), peer())
    return Trial(ours, "torchvision", {"torchvision": peer})


def _beyond_torchvision(count, device):
    arrays = workloads.scattered(count)
    ours = partial(inbounds.nms, *upload(device, *arrays), IOU)
    verify(ours(), references.nms(*arrays, IOU))
    return Trial(ours, "SciPy")


def _by_class(count, device):
    boxes, scores, classes = upload(device, *workloads.detections(count, 80))
    ours = partial(inbounds.nms, boxes, scores, IOU, groups=classes)
    # batched_nms may move each class aside, which rounds the coordinates.
    members = [torch.where(classes == group)[0] for group in classes.unique()]
    kept = torch.cat([some[ops.nms(boxes[some], scores[some], IOU)] for some in members])
    verify(ours(), kept[scores[kept].argsort(descending=True)])
    peer = partial(ops.batched_nms, boxes, scores, classes, IOU)
    return Trial(ours, "torchvision, class by class", {"batched_nms": peer})


def _identical(count):
    return np.tile(np.float32([10, 10, 50, 50]), (count, 1)), workloads.scattered(count)[1]


def _row(make_input, argument, target_ratio, small=False):
    name = make_input.__name__.lstrip("_")
    work = f"nms {argument}" if isinstance(argument, str) else f"nms {name}({argument:_})"
    return Row(work, partial(_plain, partial(make_input, argument)), target_ratio, small=small)


ROWS = [
    _row(workloads.detections, 1_000, 5, small=True),
    _row(workloads.detections, 5_000, 10, small=True),
    _row(workloads.detections, 20_000, 20),
    _row(workloads.detections, 100_000, 100),
    _row(face_detections, "ultraface640_img1", 50, small=True),
    _row(face_detections, "ultraface1280_img27", 400),
    _row(workloads.scattered, 100_000, 1_000),
    Row("nms scattered(1_000_000)", partial(_beyond_torchvision, 1_000_000), target_us=3_000),
    _row(workloads.chain, 20_000, 10),
    _row(_identical, 20_000, 8, small=True),
    Row("nms by class detections(5_000, 80)", partial(_by_class, 5_000), 10, small=True),
    Row("nms by class detections(30_000, 80)", partial(_by_class, 30_000), 100),
]
