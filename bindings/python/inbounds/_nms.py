"""Greedy non-maximum suppression."""

from __future__ import annotations

import math
import sys
from typing import Tuple

from . import _native
from ._arguments import choice, flag, integer, real
from ._arrays import Array, adapter_for
from ._dispatch import dispatched
from ._error import Error, Status
from ._native import MAX_LENGTH, NMS_CORNERS, NMS_PIXELS

_ORDERS = {"score": _native.NMS_BY_SCORE, "index": _native.NMS_BY_INDEX}
_ARITHMETICS = {
    "fused": _native.NMS_FUSED,
    "unfused": _native.NMS_UNFUSED,
    "product": _native.NMS_PRODUCT,
}

# The fields of `inb_nms_options` after its size.
Options = Tuple[float, int, int, int, bool, float, int]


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
    options = _options(iou_threshold, _upright(offset), order, limit, score_threshold, arithmetic)
    return _of_image(boxes, scores, groups, options)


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
    options = _options(iou_threshold, _rotated(clockwise), order, limit, score_threshold)
    return _of_image(boxes, scores, groups, options)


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
    options = _options(iou_threshold, box_format, order, limit, score_threshold, arithmetic)
    arrays = adapter_for("boxes", boxes)
    described = arrays.describe("boxes", boxes)
    shape = described[3]
    if len(shape) != 3:
        raise Error(f"boxes has shape {list(shape)}; it must have 3 axes", Status.SHAPE)
    images, size, _ = shape
    if max(images, size, images * size) > MAX_LENGTH:
        message = f"boxes has shape {list(shape)}; the limit for B * N is {MAX_LENGTH}"
        raise Error(message, Status.TOO_LARGE)
    keep = arrays.empty(boxes, (images, min(size, options[3] or size)), arrays.int64)
    counts = arrays.empty(boxes, (images,), arrays.int64)
    _native.nms_batch(
        described,
        arrays.describe("scores", scores),
        None if groups is None else arrays.describe("groups", groups),
        None if lengths is None else arrays.describe("lengths", lengths),
        options,
        arrays.describe("keep", keep),
        arrays.describe("counts", counts),
        arrays.lender(boxes),
    )
    return (keep if limit != 0 else arrays.empty(boxes, (images, 0), arrays.int64)), counts


def _upright(offset: int) -> int:
    return NMS_PIXELS if integer("offset", offset, 1) else NMS_CORNERS


def _rotated(clockwise: bool) -> int:
    return (
        _native.NMS_ROTATED
        if flag("clockwise", clockwise)
        else _native.NMS_ROTATED_COUNTER_CLOCKWISE
    )


def _options(
    iou_threshold: float,
    box_format: int,
    order: str,
    limit: int | None,
    score_threshold: float | None,
    arithmetic: str = "fused",
) -> Options:
    if score_threshold is not None:
        score_threshold = real("score_threshold", score_threshold)
    if limit is not None:
        limit = min(integer("limit", limit, sys.maxsize), MAX_LENGTH)
    if limit == 0:
        # To the library, a limit of 0 is none.
        limit, score_threshold = 1, math.inf
    return (
        real("iou_threshold", iou_threshold),
        box_format,
        choice("order", order, _ORDERS),
        0 if limit is None else limit,
        score_threshold is not None,
        0.0 if score_threshold is None else score_threshold,
        choice("arithmetic", arithmetic, _ARITHMETICS),
    )


def _of_image(boxes: Array, scores: Array, groups: Array | None, options: Options) -> Array:
    arrays = adapter_for("boxes", boxes)
    keep: Array = _native.nms(
        arrays.describe("boxes", boxes),
        arrays.describe("scores", scores),
        None if groups is None else arrays.describe("groups", groups),
        options,
        arrays.maker(boxes, arrays.int64),
    )[0]
    return keep
