"""Greedy non-maximum suppression."""

from __future__ import annotations

import math
import sys
from typing import Any

from ..._arguments import flag, integer, real
from ..._arrays import Array, adapter_for
from ..._dispatch import dispatched
from ..._error import Error, Status
from ..._generated import calls, shapes
from ..._native import MAX_LENGTH

__all__ = ["nms", "nms_batch", "nms_bev", "nms_rotated"]


@dispatched
def nms(
    boxes: Array,
    scores: Array,
    iou_threshold: float,
    *,
    groups: Array | None = None,
    score_threshold: float | None = None,
    limit: int | None = None,
    offset: int = 0,
    order: str = "score",
    arithmetic: str = "fused",
) -> Array:
    """Exact greedy non-maximum suppression.

    Args:
        boxes: [N, 4], as x1, y1, x2, y2. float32 or float64; half types are widened first.
        scores: [N], of any of those types.
        iou_threshold: A kept box drops a worse one when their IoU is above this.
        groups: int32 or int64 [N]. Boxes of different groups never suppress each other.
        score_threshold: Only boxes with a score above this take part.
        limit: Stops once this many are kept.
        offset: 1 if x2 and y2 are the last pixel, so that a side is x2 - x1 + 1.
        order: "score" for falling score, ties by index, or "index" for ascending index.
        arithmetic: How a borderline IoU is rounded: "fused" as by torchvision's GPU kernel,
            "unfused" as by its and mmcv's CPU kernels, or "product" as by mmcv's GPU kernel.

    Returns:
        int64 [K]: the kept boxes.
    """
    if limit is not None:
        score_threshold, limit = _without_zero(score_threshold, limit)
    return calls.nms(
        boxes,
        scores,
        iou_threshold,
        _upright(offset),
        groups,
        score_threshold,
        limit,
        order,
        arithmetic,
    )


@dispatched
def nms_rotated(
    boxes: Array,
    scores: Array,
    iou_threshold: float,
    *,
    groups: Array | None = None,
    score_threshold: float | None = None,
    limit: int | None = None,
    clockwise: bool = True,
    order: str = "score",
) -> Array:
    """`nms` of rotated boxes, with the IoU of `box_iou_rotated`.

    Args:
        boxes: [N, 5], as centre x, centre y, width, height, radians.
        clockwise: Whether a positive angle turns the x axis towards the y axis, as in mmcv.
    """
    if limit is not None:
        score_threshold, limit = _without_zero(score_threshold, limit)
    return calls.nms(
        boxes, scores, iou_threshold, _rotated(clockwise), groups, score_threshold, limit, order
    )


@dispatched
def nms_bev(
    boxes: Array,
    scores: Array,
    iou_threshold: float,
    *,
    groups: Array | None = None,
    score_threshold: float | None = None,
    limit: int | None = None,
    order: str = "score",
    rotated: bool = True,
) -> Array:
    """`nms_rotated` of the [N, 7] boxes of `box_iou_3d`, in a bird's-eye view. Unless they are
    `rotated`, every heading counts as 0."""
    format = "bev" if flag("rotated", rotated) else "upright_bev"
    if limit is not None:
        score_threshold, limit = _without_zero(score_threshold, limit)
    return calls.nms(boxes, scores, iou_threshold, format, groups, score_threshold, limit, order)


@dispatched
def nms_batch(
    boxes: Array,
    scores: Array,
    iou_threshold: float,
    *,
    groups: Array | None = None,
    lengths: Array | None = None,
    score_threshold: float | None = None,
    limit: int | None = None,
    offset: int = 0,
    rotated: bool = False,
    clockwise: bool = True,
    order: str = "score",
    arithmetic: str = "fused",
) -> tuple[Array, Array]:
    """`nms` or `nms_rotated` of each of B images. It never waits, so a CUDA graph can capture it.

    Args:
        boxes: [B, N, 4], or [B, N, 5] if `rotated`.
        scores: [B, N].
        groups: int32 or int64 [B, N].
        lengths: int32 or int64 [B]. Only this many boxes of each image are read: 0 to N.

    Returns:
        keep: int64 [B, N], or [B, limit] if that is less. Each row has the kept boxes, then -1.
        counts: int64 [B].
    """
    box_format = _upright(offset)
    if flag("rotated", rotated):
        if offset:
            raise Error(f"offset is {offset}; it must be 0 for rotated boxes")
        box_format = _rotated(clockwise)
    shape: Any = getattr(boxes, "shape", ())
    # The library would refuse it too, but only after the outputs were allocated.
    if len(shape) == 3 and max(shape[1], shape[0] * shape[1]) > MAX_LENGTH:
        message = f"boxes has shape {list(shape)}; the limit for B * N is {MAX_LENGTH}"
        raise Error(message, Status.TOO_LARGE)
    least, most = (
        (score_threshold, None) if limit is None else _without_zero(score_threshold, limit)
    )
    keep, counts = calls.nms_batch(
        boxes, scores, iou_threshold, box_format, groups, least, most, order, arithmetic, lengths
    )
    if limit == 0:
        keep = adapter_for("boxes", boxes).empty(keep, (shape[0], 0), keep.dtype)
    return keep, counts


def nms_batch_shapes(arrays: Any, *, boxes: Any, limit: Any, **_: Any) -> Any:
    keep, counts = shapes.nms_batch(arrays, boxes=boxes, limit=0 if limit is None else limit)
    return keep.new_empty(keep.shape[0], 0) if limit == 0 else keep, counts


def _upright(offset: int) -> str:
    return "pixels" if integer("offset", offset, 1) else "corners"


def _rotated(clockwise: bool) -> str:
    return "clockwise" if flag("clockwise", clockwise) else "counter_clockwise"


def _without_zero(score_threshold: float | None, limit: int) -> tuple[float | None, int]:
    """The library has no limit of 0, but no score is above infinity."""
    if integer("limit", limit, sys.maxsize):
        return score_threshold, limit
    if score_threshold is not None:
        real("score_threshold", score_threshold)
    return math.inf, 1
