"""The thresholds and the order of ties in upstream's NMS kernels."""

from __future__ import annotations

import math

import numpy as np
import torch

import inbounds

from . import _upstream
from ._upstream import Tensor, as_float32

_GREATEST_EXACT_FLOAT32 = 2**24


def above(threshold: float) -> float:
    """The library's threshold for upstream's test `IoU > threshold`. No IoU is above a NaN."""
    return threshold if threshold == threshold else math.inf


def at_least(threshold: float, boxes: Tensor) -> float:
    """Likewise for `IoU >= threshold`, where that is a float32: the next lower IoU of the boxes."""
    real = np.float64 if boxes.dtype == torch.float64 else np.float32
    return above(float(np.nextafter(real(as_float32(threshold)), real(-math.inf))))


def falling(like: Tensor) -> Tensor:
    """Scores that keep the boxes in their order."""
    dtype = torch.float32 if len(like) <= _GREATEST_EXACT_FLOAT32 else torch.float64
    return torch.arange(len(like), 0, -1, dtype=dtype, device=like.device)


def ranked(scores: Tensor) -> Tensor:
    """Scores without ties, in the order of the unstable sort that upstream's CPU kernels call."""
    if scores.ndim != 1:
        return scores
    order = scores.sort(0, descending=True)[1]
    ranks = falling(order)
    return torch.empty_like(ranks).index_copy_(0, order, ranks)


def no_indices(device: object) -> Tensor:
    return torch.empty(0, dtype=torch.int64, device=device)


def pixel_nms(boxes: Tensor, scores: Tensor, threshold: float) -> Tensor:
    """The NMS of maskrcnn-benchmark and mmdetection 1.x."""
    if boxes.numel() == 0:
        return no_indices("cpu")
    if _upstream.is_on_gpu(boxes):
        return inbounds.nms(boxes, scores, above(threshold), offset=1, order="index")
    threshold = at_least(threshold, boxes)
    return inbounds.nms(
        boxes[:, :4], ranked(scores), threshold, offset=1, order="index", arithmetic="unfused"
    )
