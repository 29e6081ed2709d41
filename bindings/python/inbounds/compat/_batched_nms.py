"""mmcv's `batched_nms`, without its loop over classes or its copies from the host."""

from __future__ import annotations

from types import ModuleType
from typing import Any

import torch

import inbounds

from . import _nms, _upstream
from ._fallback import Uncovered, is_eager
from ._originals import replace_if_original
from ._upstream import Tensor

_KEYS = {
    "type",
    "iou_threshold",
    "offset",
    "score_threshold",
    "max_num",
    "split_thr",
    "class_agnostic",
}
# From this many boxes on, upstream takes each class apart, even if it is asked to ignore classes.
_USUAL_SPLIT = 10_000


def batched_nms(
    boxes: Tensor, scores: Tensor, idxs: Tensor, nms_cfg: Any, class_agnostic: bool = False
) -> tuple[Tensor, Tensor]:
    """On the CPU, upstream's loop costs little, and its order of ties depends on that loop."""
    is_plain = nms_cfg and nms_cfg.keys() <= _KEYS and nms_cfg.get("type", "nms") == "nms"
    if not (is_plain and "iou_threshold" in nms_cfg and is_eager() and _upstream.is_on_gpu(boxes)):
        raise Uncovered
    if boxes.dtype != torch.float32 or scores.dtype != torch.float32 or boxes.numel() == 0:
        raise Uncovered
    apart = boxes.detach()
    if not nms_cfg.get("class_agnostic", class_agnostic):
        apart = apart + (idxs.to(apart) * (apart.max() + 1))[:, None]
    least, most = nms_cfg.get("score_threshold", 0), nms_cfg.get("max_num", -1)
    keep = inbounds.nms(
        apart,
        scores,
        _nms.above(float(nms_cfg["iou_threshold"])),
        groups=idxs if len(boxes) >= nms_cfg.get("split_thr", _USUAL_SPLIT) else None,
        score_threshold=least if least > 0 else None,
        limit=most if most > 0 else None,
        offset=nms_cfg.get("offset", 0),
        arithmetic="product",
    )
    return torch.cat([boxes, scores[:, None]], 1)[keep], keep


def patch(module: ModuleType) -> None:
    replace_if_original(module, "batched_nms", batched_nms)
