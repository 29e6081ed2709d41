"""The NMS functions of mmdetection3d whose own Python takes far longer than any kernel."""

from __future__ import annotations

import numpy as np
import torch

from . import _upstream
from ._fallback import Uncovered, is_eager
from ._mmcv_boxes import suppress_in_order
from ._upstream import Tensor

_PAIRS_AT_ONCE = 2**20


def _are_plain(boxes: Tensor, scores: Tensor, columns: int) -> bool:
    are_real = all(torch.is_tensor(it) and it.is_floating_point() for it in (boxes, scores))
    return are_real and boxes.shape == (*scores.shape, columns) and scores.ndim == 1 and is_eager()


def nms_bev(
    boxes: Tensor,
    scores: Tensor,
    thresh: float,
    pre_max_size: int | None = None,
    post_max_size: int | None = None,
) -> Tensor:
    """The boxes have two corners and an angle."""
    if not (_are_plain(boxes, scores, 5) and _upstream.is_on_gpu(boxes)):
        raise Uncovered
    ranked, order = scores.detach().sort(0, descending=True)
    # mmcv sorts again, which can reorder ties.
    order = order[ranked[:pre_max_size].sort(0, descending=True)[1]]
    if not order.numel():
        raise Uncovered
    starts, ends, angles = boxes.detach()[order].split_with_sizes((2, 2, 1), 1)
    centred = torch.cat([(starts + ends) / 2, ends - starts, angles], 1)
    return suppress_in_order(centred, order, thresh)[:post_max_size]


def _volumes(sides: Tensor) -> Tensor:
    x, y, z = sides.unbind(-1)
    return x * y * z


def _spared(boxes: Tensor, classes: Tensor, leading: int, threshold: float) -> Tensor:
    """Whether each of the leading boxes spares each box. A NaN suppresses, even across classes."""
    starts, ends = boxes[:, :3], boxes[:, 3:]
    sides = ends[:leading, None].minimum(ends) - starts[:leading, None].maximum(starts)
    shared, own = _volumes(sides.clamp_(min=0)), _volumes(ends - starts)
    ious = shared / (own[:leading, None] + own - shared)
    return ious * (classes[:leading, None] == classes).float() <= threshold


def aligned_3d_nms(boxes: Tensor, scores: Tensor, classes: Tensor, thresh: float) -> Tensor:
    """Upstream launches 40 kernels and waits for each kept box. This compares many at a time."""
    if not (_are_plain(boxes, scores, 6) and classes.shape == scores.shape):
        raise Uncovered
    waiting = scores.argsort().flip(0).to(boxes.device)
    kept, classes = [waiting[:0]], classes.to(boxes.device)
    while len(waiting):
        leading = max(_PAIRS_AT_ONCE // len(waiting), 1)
        spared = _spared(boxes.detach()[waiting], classes[waiting], leading, thresh).cpu().numpy()
        is_left = np.ones(len(waiting), bool)
        for rank, row in enumerate(spared):
            if is_left[rank]:
                is_left[rank + 1 :] &= row[rank + 1 :]
        left, settled = waiting[np.flatnonzero(is_left)], int(is_left[:leading].sum())
        kept.append(left[:settled])
        waiting = left[settled:]
    return torch.cat(kept)
