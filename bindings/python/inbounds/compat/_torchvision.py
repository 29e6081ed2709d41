"""`torchvision.ops`. A call that is not covered goes to torchvision's own function."""

from __future__ import annotations

import functools
import math
import sys
from types import ModuleType
from typing import Any

import torch
from torch.autograd import forward_ad

import inbounds

from .._arrays.torch import under_autocast
from .._pytorch.autograd import is_in_forward_mode
from . import _nms, _upstream
from ._fallback import FAILURES, Function, Uncovered, raise_unless_refusal
from ._upstream import Tensor, as_float32, is_older

# torchvision rounds some steps of an IoU to a half type, and the library widens first.
_FULL_REALS = torch.float32, torch.float64
# Up to this many boxes, `batched_nms` moves the classes apart, which rounds the coordinates.
_MOST_SHIFTED_ON_CPU = 1000
_MOST_SHIFTED_ON_GPU = 5000 if is_older("torchvision", (0, 22)) else 25_000


def _require(is_covered: Any) -> None:
    if not is_covered:
        raise Uncovered


def _require_reals(*tensors: Tensor) -> None:
    for tensor in tensors:
        _require(isinstance(tensor, torch.Tensor) and tensor.is_floating_point())
        _require(tensor.is_cuda or tensor.device.type == "cpu")


def _suppress(boxes: Tensor, scores: Tensor, threshold: float, groups: Tensor = None) -> Tensor:
    boxes, threshold = under_autocast(boxes), _nms.above(threshold)
    _require(boxes.dtype in _FULL_REALS)
    is_double = boxes.dtype == torch.float64
    if _upstream.is_on_gpu(boxes):
        # This kernel narrows the threshold even for float64 boxes.
        threshold = as_float32(threshold) if is_double else threshold
        return inbounds.nms(boxes, scores, threshold, groups=groups)
    _require(under_autocast(scores).dtype == boxes.dtype)
    # This one compares in float64 even for float32 boxes.
    threshold = threshold if is_double else as_float32(threshold, math.floor)
    return inbounds.nms(boxes, scores, threshold, groups=groups, arithmetic="unfused")


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    _require_reals(boxes, scores)
    return _suppress(boxes, scores, iou_threshold)


def batched_nms(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor:
    _require_reals(boxes, scores)
    _require(boxes.numel() != 0)
    is_on_gpu = _upstream.is_on_gpu(boxes)
    if boxes.numel() <= 4 * (_MOST_SHIFTED_ON_GPU if is_on_gpu else _MOST_SHIFTED_ON_CPU):
        shifts = idxs.to(boxes) * (boxes.max() + 1)
        return _suppress(boxes + shifts[:, None], scores, iou_threshold)
    _require(not idxs.is_floating_point())
    keep = _suppress(boxes, scores, iou_threshold, idxs.to(boxes.device, torch.int64))
    if is_on_gpu:
        return keep
    # torchvision merges the classes with a sort that is not stable on the CPU.
    keep = keep.sort()[0]
    return keep[scores[keep].sort(descending=True)[1]]


def box_iou(boxes1: Tensor, boxes2: Tensor, fmt: str = "xyxy") -> Tensor:
    _require_reals(boxes1, boxes2)
    _require(boxes1.dtype == boxes2.dtype and boxes1.dtype in _FULL_REALS)
    _require(fmt == "xyxy" and boxes1.ndim == boxes2.ndim == 2)
    _require(not (torch.is_grad_enabled() and (boxes1.requires_grad or boxes2.requires_grad)))
    return inbounds.box_iou(boxes1, boxes2)


def roi_align(
    input: Tensor,
    boxes: Any,
    output_size: Any,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Tensor:
    is_list = isinstance(boxes, (list, tuple))
    parts = boxes if is_list else [boxes]
    _require_reals(input, *parts)
    for part in parts:
        if part.dtype != input.dtype:
            _require(under_autocast(input.new_empty(0)).dtype == under_autocast(part).dtype)
        if part.requires_grad and torch.is_grad_enabled():
            # The boxes get no gradient, but torchvision's result still requires one for them.
            _require(input.requires_grad)
            boxes = [own.detach() for own in parts] if is_list else part.detach()
    if is_list and len(parts) != len(input):
        # A list may be shorter than the batch, or end in empty tensors for images that it lacks.
        _require(parts and all(part.shape[1:] == (4,) for part in parts))
        pad = torch.nn.functional.pad
        boxes = torch.cat([pad(part, (1, 0), value=image) for image, part in enumerate(boxes)])
    aligned = False if aligned is None else aligned
    return inbounds.roi_align(input, boxes, output_size, spatial_scale, sampling_ratio, aligned)


def _never() -> bool:
    return False


def _is_exporting() -> bool:
    # Up to PyTorch 2.11 at least, the public `is_exporting` is true under `torch.compile` as well.
    return getattr(_compiler, "_is_exporting_flag", False)


_compiler = getattr(torch, "compiler", None)
_is_transforming = getattr(torch._C, "_are_functorch_transforms_active", _never)


def _refuse_tangent(input: Any = None, *_: Any, **__: Any) -> None:
    if isinstance(input, torch.Tensor) and forward_ad.unpack_dual(input).tangent is not None:
        raise NotImplementedError("this form of roi_align has no forward-mode derivative")


def _replacement(ours: Function, theirs: Function) -> Function:
    @functools.wraps(theirs)
    def call(*args: Any, **kwargs: Any) -> Any:
        # Some versions of torchvision's RoIAlign drop a tangent without a word.
        needs_ours = ours is roi_align and is_in_forward_mode()
        # An exported model must hold only torchvision's operators, and its vmap is the faster.
        if needs_ours or not (torch.jit.is_tracing() or _is_exporting() or _is_transforming()):
            try:
                return ours(*args, **kwargs)
            except FAILURES as failure:
                raise_unless_refusal(failure)
        if needs_ours:
            _refuse_tangent(*args, **kwargs)
        return theirs(*args, **kwargs)

    # These lead TorchScript to torchvision's function: the first in recent versions only.
    if hasattr(torch.library, "custom_op"):
        vars(call)["__prepare_scriptable__"] = lambda: theirs
    else:
        vars(call).update({"__script_if_tracing_wrapper": True, "__original_fn": theirs})
    vars(call)["is_inbounds_replacement"] = True
    return call


def patch(ops: ModuleType) -> None:
    """Replaces the functions in each of torchvision's modules that has taken them."""
    modules = [
        module for name, module in sys.modules.items() if name.split(".")[0] == "torchvision"
    ]
    for ours in (nms, batched_nms, box_iou, roi_align):
        theirs = getattr(ops, ours.__name__)
        # `torchvision.ops` may have been reloaded.
        if hasattr(theirs, "is_inbounds_replacement"):
            continue
        replacement = _replacement(ours, theirs)
        for module in modules:
            if vars(module).get(ours.__name__) is theirs:
                setattr(module, ours.__name__, replacement)
