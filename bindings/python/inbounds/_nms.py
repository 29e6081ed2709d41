"""Operators for 2-D detection."""

from __future__ import annotations

from . import _native
from ._arguments import real
from ._arrays import Array, adapter_for, matrix_shape


def nms(boxes: Array, scores: Array, iou_threshold: float, *, groups: Array | None = None) -> Array:
    """Exact greedy non-maximum suppression, with the arithmetic of torchvision's GPU kernel.

    Args:
        boxes: float32 [N, 4], as x1, y1, x2, y2.
        scores: float32 [N].
        iou_threshold: A kept box drops a worse one when their IoU is above this.
        groups: int32 or int64 [N]. Boxes of different groups never suppress each other.

    Returns:
        int64 [K]: the kept boxes by falling score, ties by index.
    """
    arrays = adapter_for("boxes", boxes)
    described = arrays.describe("boxes", boxes)
    keep = arrays.empty(boxes, (matrix_shape("boxes", described)[0],), arrays.int64)
    kept = _native.nms(
        described,
        arrays.describe("scores", scores),
        None if groups is None else arrays.describe("groups", groups),
        real("iou_threshold", iou_threshold),
        arrays.describe("keep", keep),
        arrays.stream(boxes),
    )
    return arrays.head(keep, kept)
