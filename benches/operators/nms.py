"""Rows for NMS."""

from functools import partial

import numpy as np
import torch
from torchvision import ops

import inbounds

from .. import answers, workloads
from ..real_data import face_detections
from ..row import Row, Sweep, Trial, upload, verify

IOU = 0.5


def _plain(make_input, device):
    boxes, scores = upload(device, *make_input()[:2])
    ours, peer = partial(inbounds.nms, boxes, scores, IOU), partial(ops.nms, boxes, scores, IOU)
    verify(ours(), peer())
    return Trial(ours, "torchvision", {"torchvision": peer})


def _beyond_torchvision(count, device):
    arrays = workloads.scattered(count)
    ours = partial(inbounds.nms, *upload(device, *arrays), IOU)
    verify(ours(), answers.nms(*arrays, IOU))
    return Trial(ours, "SciPy")


def _class_by_class(boxes, scores, classes):
    """Unlike batched_nms, which may move each class aside and so round the coordinates."""
    members = [torch.where(classes == group)[0] for group in classes.unique()]
    kept = torch.cat([some[ops.nms(boxes[some], scores[some], IOU)] for some in members])
    return kept[scores[kept].argsort(descending=True)]


def _by_class(count, device):
    boxes, scores, classes = upload(device, *workloads.detections(count, 80))
    ours = partial(inbounds.nms, boxes, scores, IOU, groups=classes)
    verify(ours(), _class_by_class(boxes, scores, classes))
    peer = partial(ops.batched_nms, boxes, scores, classes, IOU)
    return Trial(ours, "torchvision, class by class", {"batched_nms": peer})


def _batch(device):
    images = [upload(device, *workloads.detections(2_000, 80, seed)) for seed in range(32)]
    boxes, scores, classes = map(torch.stack, zip(*images))
    ours = partial(inbounds.nms_batch, boxes, scores, IOU, groups=classes)
    for image, keep, count in zip(images, *ours()):
        verify(keep[:count], _class_by_class(*image))
    peer = {"batched_nms, a loop": lambda: [ops.batched_nms(*image, IOU) for image in images]}
    return Trial(ours, "torchvision, class by class", peer)


def _rotated(count, device):
    boxes, scores, _ = workloads.detections(count)
    boxes = workloads.turned(boxes)
    ours = partial(inbounds.nms_rotated, *upload(device, boxes, scores), IOU)
    verify(ours(), answers.nms_rotated(boxes, scores, IOU))
    return Trial(ours, "OpenCV")


def _limited(device):
    arrays = workloads.scattered(1_000_000)
    ours = partial(inbounds.nms, *upload(device, *arrays), IOU, limit=1_000)
    best = np.argsort(-arrays[1])[:5_000]
    verify(ours(), best[answers.nms(arrays[0][best], arrays[1][best], IOU)[:1_000]])
    return Trial(ours, "SciPy", unread_bytes=arrays[0].nbytes)


def _identical(count):
    return np.tile(np.float32([10, 10, 50, 50]), (count, 1)), workloads.scattered(count)[1]


def _detections(count, device):
    return _plain(partial(workloads.detections, count), device)


def _row(make_input, argument, target_ratio, small=False):
    name = make_input.__name__.lstrip("_")
    work = f"nms {argument}" if isinstance(argument, str) else f"nms {name}({argument:_})"
    return Row(work, partial(_plain, partial(make_input, argument)), target_ratio, small=small)


ROWS = [
    _row(workloads.detections, 100, 1, small=True),
    _row(workloads.detections, 1_000, 5, small=True),
    _row(workloads.detections, 5_000, 10, small=True),
    _row(workloads.detections, 20_000, 20),
    _row(workloads.detections, 100_000, 100),
    _row(face_detections, "ultraface640_img1", 50, small=True),
    _row(face_detections, "ultraface1280_img27", 400),
    _row(workloads.scattered, 100_000, 1_000),
    Row("nms scattered(1_000_000)", partial(_beyond_torchvision, 1_000_000), target_us=3_000),
    Row("nms scattered(1_000_000), limit 1_000", _limited),
    _row(workloads.chain, 20_000, 10),
    _row(_identical, 20_000, 8, small=True),
    Row("nms by class detections(5_000, 80)", partial(_by_class, 5_000), 10, small=True),
    Row("nms by class detections(30_000, 80)", partial(_by_class, 30_000), 100),
    Row("nms_batch 32 x detections(2_000, 80)", _batch, 80),
    Row("nms_rotated detections(2_000)", partial(_rotated, 2_000), target_us=91, small=True),
    Row("nms_rotated detections(20_000)", partial(_rotated, 20_000), target_us=510),
]

SWEEPS = [
    Sweep("nms detections(N)", _detections, 16, 100_000),
    Sweep("nms scattered(N)", _beyond_torchvision, 16, 600_000),
    Sweep("nms by class detections(N, 80)", _by_class, 16, 40_000),
    Sweep("nms_rotated detections(N)", _rotated, 16, 10_000),
]
