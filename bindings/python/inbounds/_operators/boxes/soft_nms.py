"""Soft-NMS."""

from __future__ import annotations

import sys

from ..._arguments import integer
from ..._arrays import Array, adapter_for
from ..._dispatch import dispatched
from ..._generated import calls

__all__ = ["soft_nms"]


@dispatched
def soft_nms(
    boxes: Array,
    scores: Array,
    iou_threshold: float = 0.3,
    *,
    method: str = "linear",
    sigma: float = 0.5,
    min_score: float = 1e-3,
    groups: Array | None = None,
    offset: int = 0,
    strict: bool = False,
    limit: int | None = None,
) -> tuple[Array, Array]:
    """Exact Soft-NMS: picks the best box, lowers the scores of those it overlaps, and repeats.

    Args:
        boxes: [N, 4] of any real dtype, as x1, y1, x2, y2.
        scores: [N] of any real dtype. The arithmetic is float64 if these or the boxes are, and
            otherwise float32. Neither may require a gradient.
        iou_threshold: The IoU from which "linear" and "naive" decay.
        method: A score is multiplied by 1 - IoU for "linear", by exp(-IoU² / sigma) for
            "gaussian", and by 0 for "naive".
        sigma: The width of the Gaussian. Above 0.
        min_score: A box whose score is or falls below this is dropped. At least 0.
        groups: int32 or int64 [N]. Boxes of different groups never lower each other.
        offset: 0 or 1, added to every width and height.
        strict: Whether an IoU equal to the threshold leaves a score as it is.
        limit: The most boxes to return, over all groups.

    Returns:
        int64 [K]: the picked boxes by falling decayed score, ties by index.
        [K] with the dtype of `scores`: their decayed scores.
    """
    # The library has no limit of 0. One pick still checks the arguments.
    most = None if limit is None else integer("limit", limit, sys.maxsize) or 1
    picks = calls.soft_nms(
        boxes, scores, iou_threshold, method, sigma, min_score, groups, offset, strict, most
    )
    if limit == 0:
        arrays = adapter_for("boxes", boxes)
        return arrays.empty(boxes, (0,), arrays.int64), arrays.empty(boxes, (0,), scores.dtype)
    return picks
