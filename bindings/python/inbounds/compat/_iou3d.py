"""The overlaps and NMS of 3-D boxes, the differentiable IoU, and the IoU of KITTI's evaluation."""

from __future__ import annotations

import math
from typing import Any, Callable

import numpy as np
import torch

import inbounds

from . import _nms
from ._extensions import KITTI_MODULES
from ._fallback import Uncovered, by_name
from ._outputs import store, store_rows
from ._upstream import Tensor

Suppress = Callable[[Tensor, Tensor, float], Tensor]
# The corners of both boxes come first among mmcv's vertices, and a polygon has at most as many.
_CORNERS = 8


def overlaps(a: Tensor, b: Tensor, **options: bool) -> Tensor:
    """Upstream finds no corner of a box that is not finite, which so shares nothing."""
    if torch.is_grad_enabled() and (a.requires_grad or b.requires_grad):
        # Its wrappers have a gradient by the heights alone.
        raise Uncovered
    found: Any = inbounds.box_iou_3d
    return found(a, b, **options).nan_to_num_()


def volumes_iou(boxes_a: Tensor, boxes_b: Tensor) -> Tensor:
    return overlaps(boxes_a, boxes_b)


def overlaps_into(**options: bool) -> Callable[..., None]:
    def into(boxes_a: Tensor, boxes_b: Tensor, out: Tensor) -> None:
        store("out", out.view(-1), overlaps(boxes_a, boxes_b, bev=True, **options).view(-1))

    return into


def rotated_nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    return inbounds.nms_bev(boxes.detach(), scores.detach(), _nms.above(iou_threshold))


def upright_nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    threshold = _nms.above(iou_threshold)
    return inbounds.nms_bev(boxes.detach(), scores.detach(), threshold, rotated=False)


def keep_into(suppress: Suppress) -> Callable[..., int]:
    """For boxes that are sorted. It returns how many it keeps."""

    def into(boxes: Tensor, keep: Tensor, threshold: float, device: int = 0) -> int:
        kept = suppress(boxes, _nms.falling(boxes), threshold)
        store_rows(keep=(keep, kept))
        return len(kept)

    return into


def _counted_into(suppress: Suppress) -> Callable[..., None]:
    def into(boxes: Tensor, keep: Tensor, num_out: Tensor, nms_overlap_thresh: float) -> None:
        num_out.fill_(keep_into(suppress)(boxes, keep, nms_overlap_thresh))

    return into


def _differentiable(function: Callable[..., Tensor], a: Tensor, b: Tensor) -> Tensor:
    if a.ndim != 3 or a.shape != b.shape:
        raise Uncovered
    return function(a.flatten(0, 1), b.flatten(0, 1), aligned=True, quirks=True).view(a.shape[:2])


def differentiable_2d(box1: Tensor, box2: Tensor) -> Tensor:
    return _differentiable(inbounds.box_iou_rotated, box1, box2)


def differentiable_3d(box3d1: Tensor, box3d2: Tensor) -> Tensor:
    return _differentiable(inbounds.box_iou_3d, box3d1, box3d2)


def diff_iou_rotated_sort_vertices_forward(
    vertices: Tensor, mask: Tensor, num_valid: Tensor
) -> Tensor:
    """Each polygon's vertices by angle, then the first again, and then one that is unused."""
    turns = torch.atan2(vertices[..., 1], vertices[..., 0]).remainder_(2 * math.pi)
    turns, order = turns.masked_fill_(~mask, math.inf).sort(dim=2, stable=True)
    # Where corners coincide, a vertex is found several times.
    is_new = turns.isfinite() & (turns.diff(prepend=turns[..., :1] - 1) > 1e-6)
    order = order.gather(2, (~is_new).byte().sort(dim=2, stable=True)[1])[..., : _CORNERS + 1]
    counts = is_new.sum(2, keepdim=True).clamp_(max=_CORNERS)
    places = torch.arange(_CORNERS + 1, device=mask.device)
    unused = mask[..., _CORNERS:].byte().argmin(2, keepdim=True) + _CORNERS
    order = torch.where(places == counts, order[..., :1], order)
    return torch.where((places > counts) | (counts < 3), unused, order).int()


def rotate_iou_gpu_eval(
    boxes: Any, query_boxes: Any, criterion: int = -1, device_id: int = 0
) -> Any:
    """Over the union for -1, the query's area for 0, the box's for 1, and otherwise undivided."""
    a, b = (np.asarray(it, np.float32) for it in (boxes, query_boxes))
    if 0 in (len(a), len(b)):
        return np.zeros((len(a), len(b)), np.float32)
    if criterion == 0:
        return rotate_iou_gpu_eval(b, a, 1).T.copy()
    found = inbounds.box_iou_rotated(
        a, b, mode="iou" if criterion == -1 else "iof", clockwise=False
    )
    return found if criterion in (-1, 1) else found * (a[:, 2:3] * a[:, 3:4])


OF_MMCV = {
    "iou3d_boxes_overlap_bev_forward": overlaps_into(undivided=True),
    "iou3d_nms3d_forward": _counted_into(rotated_nms),
    "iou3d_nms3d_normal_forward": _counted_into(upright_nms),
    **by_name(diff_iou_rotated_sort_vertices_forward),
}
FUNCTIONS = dict.fromkeys(KITTI_MODULES, by_name(rotate_iou_gpu_eval))
