"""`detectron2._C`, and the operators that it registers. Angles are degrees, counter-clockwise."""

from __future__ import annotations

import math
from types import ModuleType
from typing import Any

import torch

import inbounds

from .. import _native
from . import _build_info, _deform_conv, _mmcv_boxes, _nms, _roi_pool, _upstream
from ._fallback import Function, method
from ._upstream import Tensor, as_float32


def _in_radians(boxes: Tensor, sign: int) -> Tensor:
    boxes = boxes.detach().clone()
    boxes[:, -1] *= sign * math.pi / 180
    return boxes


def nms_rotated(dets: Tensor, scores: Tensor, threshold: float) -> Tensor:
    """Its threshold is a double, whatever the boxes are."""
    if dets.numel() == 0:
        return _nms.no_indices(dets.device)
    boxes, scores = _in_radians(dets, -1), scores.detach()
    if _upstream.is_on_gpu(dets):
        threshold = threshold if dets.dtype == torch.float64 else as_float32(threshold, math.floor)
        return _mmcv_boxes.suppress_rotated(boxes, scores, _nms.above(threshold))
    threshold = _nms.at_least(as_float32(threshold, math.ceil), dets)
    return _mmcv_boxes.suppress_rotated(boxes, _nms.ranked(scores), threshold)


def box_iou_rotated(boxes1: Tensor, boxes2: Tensor) -> Tensor:
    if boxes1.numel() == 0 or boxes2.numel() == 0:
        return boxes1.new_zeros((len(boxes1), len(boxes2)), dtype=torch.float32)
    found: Tensor = _mmcv_boxes.box_iou_rotated(_in_radians(boxes1, -1), _in_radians(boxes2, -1))
    return found.float()


def _options(scale: float, ratio: int) -> _roi_pool.Options:
    return _roi_pool.turned(scale, ratio, aligned=True, clockwise=False)


def roi_align_rotated(input: Tensor, rois: Tensor, size: Any, scale: float, ratio: int) -> Tensor:
    return inbounds.roi_pool(input, _in_radians(rois, 1), size, **_options(scale, ratio))


def roi_align_rotated_forward(input: Tensor, rois: Tensor, scale: float, *sizes: int) -> Tensor:
    """The sizes are those of the bins, and the sampling ratio."""
    return roi_align_rotated(input, rois, sizes[:2], scale, sizes[2])


def roi_align_rotated_backward(grad: Tensor, rois: Tensor, scale: float, *sizes: int) -> Tensor:
    """The input's shape comes between those."""
    options = _options(scale, sizes[6])
    return inbounds.roi_pool_backward(grad, _in_radians(rois, 1), sizes[2:6], **options)


def _integers(count: int) -> str:
    return ", ".join(f"int _{position}" for position in range(3, 3 + count))


_OPERATORS: dict[Function, str] = {
    nms_rotated: ", float _2",
    box_iou_rotated: "",
    roi_align_rotated_forward: f", float _2, {_integers(3)}",
    roi_align_rotated_backward: f", float _2, {_integers(7)}",
}
_LIBRARIES: list[Any] = []


def prepare(module: ModuleType) -> None:
    """The real extension has registered its own operators, if it was imported first."""
    vars(module).setdefault("__file__", _native.__file__)
    if hasattr(torch.ops.detectron2, "nms_rotated"):
        return
    _LIBRARIES.append(library := torch.library.Library("detectron2", "DEF"))
    for function, more in _OPERATORS.items():
        library.define(f"{function.__name__}(Tensor _0, Tensor _1{more}) -> Tensor")
        counted = method(f"detectron2.{function.__name__}", function)
        library.impl(function.__name__, counted, "CompositeImplicitAutograd")


def patch(module: ModuleType) -> None:
    """Leaves evaluation to pycocotools, which gives the same figures."""
    vars(module)["COCOeval_opt"] = module.COCOeval


FUNCTIONS = {
    "detectron2._C": {
        **_deform_conv.FUNCTIONS,
        "deform_conv_backward_filter": _deform_conv.deform_conv_backward_parameters,
        **dict.fromkeys(("get_compiler_version", "get_cuda_version"), _build_info.version),
        "has_cuda": lambda: True,
    }
}
