"""NMS and the overlap of upright boxes."""

from __future__ import annotations

import math
from typing import Any

import torch

from ..._arguments import choice, integer
from ..._error import Error
from .node import affine, node, widened


def box_iou(a: Any, b: Any, mode: str, aligned: bool, offset: int) -> Any:
    choice("mode", mode, {"iou": 0, "iof": 1})
    a, b = widened(a if aligned else a[:, None], b)

    def area(sides: Any) -> Any:
        return sides[..., 0] * sides[..., 1]

    of_a, of_b = (area(affine(it[..., 2:] - it[..., :2], term=offset)) for it in (a, b))
    sides = torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])
    shared = area(affine(sides, term=offset).clamp(min=0))
    if mode == "iof":
        return torch.where(of_b.isnan(), of_b, shared / of_a)
    return shared / (of_a + of_b - shared)


def _selected(boxes: Any, scores: Any, most: Any, threshold: Any, least: Any) -> Any:
    """What ONNX's operator gives: an image, a class and a box in each row."""
    if torch.compiler.is_exporting():
        return (scores > least).nonzero()
    keep, _ = torch.ops.inbounds.nms_batch(
        boxes.repeat_interleave(scores.shape[1], 0),
        scores.flatten(0, 1),
        float(threshold),
        score_threshold=float(least),
    )
    keep = keep.view(scores.shape)
    return torch.cat([(keep >= 0).nonzero()[:, :2], keep[keep >= 0][:, None]], 1)


def _distinct(values: Any) -> Any:
    """The exporter needs only a length, and overflows on the bound that `unique` gives for it."""
    return values[values > 0] if torch.compiler.is_exporting() else values.unique()


def _survivors(boxes: Any, takes_part: Any, groups: Any, threshold: Any, offset: int) -> Any:
    """Flags for sorted boxes. Ranks stand for the scores, and ONNX's classes for the groups."""
    if boxes.dtype == torch.float64 or not (torch.is_tensor(threshold) or threshold >= 0):
        raise Error("nms has no ONNX form for float64 boxes, or a threshold below 0")
    boxes = boxes.float()
    boxes = torch.cat(
        [boxes[..., :2], affine(boxes[..., 2:], term=integer("offset", offset, 1))], 2
    )
    sides = boxes[..., 2:] - boxes[..., :2]
    # ONNX would turn an inverted box around.
    is_sound = ((sides > 0) & (sides < math.inf)).all(2, keepdim=True)
    ranks = (takes_part.long().flip(1).cumsum(1).flip(1) * takes_part).float()[:, None]
    if groups is not None:
        labels = node("Unique", [groups.flatten()], {}, _distinct)
        ranks = ranks * (groups[:, None] == labels[:, None])
    threshold = threshold if torch.is_tensor(threshold) else torch.tensor(threshold)
    limits = torch.tensor([2**30]), threshold.float().reshape(1).clamp(max=1), torch.tensor([0.5])
    inputs = [boxes.masked_fill(~is_sound, 0), ranks, *(it.to(boxes.device) for it in limits)]
    rows = node("NonMaxSuppression", inputs, {}, _selected)
    flags = torch.zeros_like(takes_part, dtype=torch.int64)
    return flags.index_put((rows[:, 0], rows[:, 2]), torch.ones_like(rows[:, 0]))


def _kept(
    boxes: Any,
    scores: Any,
    iou_threshold: Any,
    groups: Any,
    lengths: Any,
    score_threshold: Any,
    limit: int | None,
    offset: int,
    order: str,
    **_: Any,
) -> tuple[Any, Any]:
    """For a batch: the boxes' indices in the result's order, and a flag for each that is kept."""
    choice("order", order, {"score": 0, "index": 1})
    [scores] = widened(scores)
    indices = torch.ones_like(scores, dtype=torch.int64).cumsum(1) - 1
    takes_part = indices >= 0 if lengths is None else indices < lengths[:, None]
    if score_threshold is not None:
        takes_part = takes_part & (scores > score_threshold)
    ranked = scores.masked_fill(scores.isnan(), math.inf).sort(1, descending=True)[1]
    # A NaN comes even before an infinity.
    ranked = ranked.gather(1, scores.isnan().long().gather(1, ranked).sort(1, descending=True)[1])
    boxes = boxes.gather(1, ranked[..., None].expand_as(boxes))
    groups = None if groups is None else groups.long().gather(1, ranked)
    flags = _survivors(boxes, takes_part.gather(1, ranked), groups, iou_threshold, offset)
    if limit is not None:
        flags = flags * (flags.cumsum(1) <= limit)
    return (ranked, flags) if order == "score" else (indices, flags.scatter(1, ranked, flags))


def nms(boxes: Any, scores: Any, groups: Any, **options: Any) -> Any:
    groups = None if groups is None else groups[None]
    indices, flags = _kept(boxes[None], scores[None], groups=groups, lengths=None, **options)
    return indices[0].index_select(0, flags[0].nonzero()[:, 0])


def nms_batch(rotated: bool, **arguments: Any) -> tuple[Any, Any]:
    if rotated:
        raise Error("nms_batch has no ONNX form for rotated boxes")
    indices, flags = _kept(**arguments)
    # ONNX's sort is stable.
    flags_first, places = flags.sort(1, descending=True)
    keep = indices.gather(1, places).masked_fill(flags_first == 0, -1)
    return keep[:, : arguments["limit"]], flags.sum(1)
