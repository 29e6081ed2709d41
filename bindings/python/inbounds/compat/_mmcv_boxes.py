"""The NMS and overlap functions of `mmcv._ext`. mmcv passes some arguments by these names."""

from __future__ import annotations

from typing import Any

import torch

import inbounds

from .._error import Error
from . import _nms, _soft_nms, _upstream
from ._fallback import Uncovered, is_exporting, is_exporting_to_onnx
from ._outputs import store, store_rows
from ._upstream import Tensor, as_float32, is_older

_MODES = {0: "iou", 1: "iof"}


def _named(name: str, code: int, names: dict[int, str]) -> str:
    if code not in names:
        raise Uncovered(f"for {name}={code}")
    return names[code]


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
    threshold = _nms.above(iou_threshold)
    if is_exporting_to_onnx():
        # The steps below would fix the number of boxes.
        return inbounds.nms(boxes[:, :4], scores, threshold, offset=offset)
    if boxes.numel() == 0:
        return _nms.no_indices(boxes.device)
    if _upstream.is_on_gpu(boxes):
        return inbounds.nms(boxes, scores, threshold, offset=offset, arithmetic="product")
    if is_older("mmcv", (1, 3, 12)):
        threshold = _nms.at_least(iou_threshold, boxes)
    scores = _nms.ranked(scores)
    return inbounds.nms(boxes[:, :4], scores, threshold, offset=offset, arithmetic="unfused")


def nms_match(dets: Tensor, iou_threshold: float) -> list[list[int]]:
    """For each kept box: itself, and then those that it was the first to suppress, best first."""
    order = dets[:, 4].sort(0, descending=True)[1]
    threshold, falling = _nms.at_least(iou_threshold, dets), _nms.falling(order)
    leaders = inbounds.nms_match(dets[order, :4], falling, threshold, arithmetic="unfused")
    groups: dict[int, list[int]] = {}
    for leader, index in zip(leaders.tolist(), order.tolist()):
        groups.setdefault(leader, []).append(index)
    return list(groups.values())


def softnms(
    boxes: Tensor,
    scores: Tensor,
    dets: Tensor,
    iou_threshold: float,
    sigma: float,
    min_score: float,
    method: int,
    offset: int,
) -> Tensor:
    if boxes.numel() == 0:
        return _nms.no_indices(boxes.device)
    if is_exporting() and torch.onnx.is_in_onnx_export():
        raise Error("soft_nms has no ONNX form")
    name = _named("method", method, _soft_nms.METHODS)
    decay = _soft_nms.Decay(iou_threshold, name, sigma, min_score, offset, strict=False)
    keep, decayed = _soft_nms.soft_nms(boxes, scores, decay)
    store_rows(dets=(dets[:, :4], boxes[keep]), scores=(dets[:, 4], decayed))
    # mmcv returns a view of these unset rows' storage, which `torch.save` would write whole.
    dets[len(keep) :].zero_()
    return keep.to(boxes.device)


def _joined(*sets: Tensor) -> tuple[Tensor, Tensor]:
    """Rotated boxes for the library, and a view of their sides.

    Two negative sides make a box only for mmcv, so a negative width changes the signs of both.
    """
    boxes = torch.cat(sets)
    # This takes half the time of slicing.
    return boxes, boxes.narrow(1, 2, 2).mul_(boxes.narrow(1, 2, 1).sign())


def suppress_rotated(dets: Tensor, scores: Tensor, threshold: float) -> Tensor:
    (boxes, sides), groups = _joined(dets.narrow(1, 0, 5)), None
    if threshold < 0:
        # Every pair is then over the threshold in mmcv, unless an area is NaN.
        is_apart = sides.prod(1).isnan()
        boxes, groups = torch.ones_like(boxes), is_apart.cumsum(0) * is_apart
    return inbounds.nms_rotated(boxes, scores, threshold, groups=groups)


def suppress_in_order(dets: Tensor, order: Tensor, threshold: float) -> Tensor:
    """As the GPU kernel, which visits the boxes as they come. `order` has their indices."""
    return order[suppress_rotated(dets, _nms.falling(order), _nms.above(as_float32(threshold)))]


def _nms_rotated(
    dets: Tensor,
    scores: Tensor,
    order: Tensor,
    dets_sorted: Tensor,
    iou_threshold: float,
    multi_label: bool,
) -> Tensor:
    if dets.numel() == 0:
        return _nms.no_indices(dets.device)
    if _upstream.is_on_gpu(dets):
        return suppress_in_order(dets_sorted, order, iou_threshold)
    return suppress_rotated(dets, _nms.ranked(scores), _nms.at_least(iou_threshold, dets))


def nms_rotated(*args: Any, **kwargs: Any) -> Tensor:
    """mmcv 1.7.2 and 2.0.0 add `labels` as a fifth argument. No CPU or GPU kernel reads labels."""
    if "labels" in kwargs:
        del kwargs["labels"]
    elif len(args) + len(kwargs) == 7:
        args = args[:4] + args[5:]
    return _nms_rotated(*args, **kwargs)


def _floored_overlaps(a: Tensor, b: Tensor, mode: str, aligned: bool, offset: int) -> Tensor:
    """The GPU kernel's formula, which skips NaN and keeps the denominator at `offset` or more."""

    def area(starts: Tensor, ends: Tensor) -> Tensor:
        return (ends - starts + offset).prod(-1)

    a = a if aligned else a[:, None]
    sides = a[..., 2:].fmin(b[:, 2:]) - a[..., :2].fmax(b[:, :2]) + offset
    shared, base = sides.fmax(a.new_zeros(())).prod(-1), area(a[..., :2], a[..., 2:])
    if mode == "iou":
        base = base + area(b[:, :2], b[:, 2:]) - shared
    return shared / base.fmax(a.new_full((), offset))


def _may_be_inverted(boxes: Tensor) -> bool:
    """This waits for the device, unless a graph is being captured."""
    is_capturing = boxes.is_cuda and torch.cuda.is_current_stream_capturing()
    return bool(is_capturing or not (boxes[:, 2:] >= boxes[:, :2]).all())


def bbox_overlaps(
    bboxes1: Tensor, bboxes2: Tensor, ious: Tensor, mode: int, aligned: bool, offset: int
) -> None:
    overlap, aligned = _named("mode", mode, _MODES), bool(aligned)
    found = inbounds.box_iou(bboxes1, bboxes2, mode=overlap, aligned=aligned, offset=offset)
    # The formulas differ only for a box that is inverted or has a NaN. With no offset, they do so
    # only where the GPU kernel divides by zero, which is not worth a wait.
    if offset and _upstream.is_on_gpu(bboxes1):
        boxes = torch.cat([bboxes1, bboxes2]).to(found.dtype)
        if _may_be_inverted(boxes):
            first, second = boxes[: len(bboxes1)], boxes[len(bboxes1) :]
            found = _floored_overlaps(first, second, overlap, aligned, offset)
    # Before mmcv 2, an aligned result is a column.
    found = found[:, None] if ious.ndim > found.ndim else found
    if is_exporting_to_onnx():
        # The tracing exporter has no form for `copy_`.
        ious.zero_().add_(found)
    else:
        store("ious", ious, found)


def box_iou_rotated(
    boxes1: Tensor,
    boxes2: Tensor,
    ious: Tensor | None = None,
    mode_flag: int = 0,
    aligned: bool = False,
) -> Tensor | None:
    """mmcv 1.2.1 and 1.2.2 pass only the boxes, and are returned the result."""
    mode, lengths = _named("mode_flag", mode_flag, _MODES), (boxes1.shape[0], boxes2.shape[0])
    if 0 in lengths:
        return boxes1.new_empty(lengths) if ious is None else None
    boxes, sides = _joined(boxes1, boxes2)
    sets = boxes.split_with_sizes(lengths)
    found = inbounds.box_iou_rotated(*sets, mode=mode, aligned=bool(aligned)).nan_to_num_()
    # In mmcv a box that is not finite shares nothing. Only a NaN area in the denominator makes
    # that 0 a NaN, and so does the product of these two factors, which is otherwise 0.
    first, second = sides.prod(1).clamp_(0, 0).split_with_sizes(lengths)
    first = first if aligned else first.unsqueeze(1)
    second = second if mode == "iou" else first
    if ious is None:
        return found.addcmul_(first, second)
    torch.addcmul(found, first, second, out=ious.view_as(found))
    return None
