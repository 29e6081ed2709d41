"""`torchvision.ops`. A call that is not covered goes to torchvision's own function."""

from __future__ import annotations

import functools
import sys
from types import ModuleType
from typing import Any

import torch

import inbounds

from ._fallback import Function, Uncovered
from ._shared import Tensor, require_poolable


def _require_reals(*tensors: Tensor) -> None:
    for tensor in tensors:
        is_real = isinstance(tensor, torch.Tensor) and tensor.is_floating_point()
        if not is_real or tensor.device.type not in ("cpu", "cuda"):
            raise Uncovered


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    _require_reals(boxes, scores)
    return inbounds.nms(boxes, scores, iou_threshold)


def batched_nms(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor:
    _require_reals(boxes, scores)
    if boxes.ndim != 2 and boxes.numel() == 0:
        return torch.empty(0, dtype=torch.int64, device=boxes.device)
    groups = idxs.unique(return_inverse=True)[1] if idxs.is_floating_point() else idxs.long()
    return inbounds.nms(boxes, scores, iou_threshold, groups=groups.to(boxes.device))


def box_iou(boxes1: Tensor, boxes2: Tensor, fmt: str = "xyxy") -> Tensor:
    _require_reals(boxes1, boxes2)
    has_gradient = torch.is_grad_enabled() and (boxes1.requires_grad or boxes2.requires_grad)
    if has_gradient or fmt != "xyxy" or not boxes1.ndim == boxes2.ndim == 2:
        raise Uncovered
    return inbounds.box_iou(boxes1, boxes2)


def roi_align(
    input: Tensor,
    boxes: Any,
    output_size: Any,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Tensor:
    _require_reals(input, *(boxes if isinstance(boxes, (list, tuple)) else [boxes]))
    require_poolable(input)
    return inbounds.roi_align(input, boxes, output_size, spatial_scale, sampling_ratio, aligned)


def _never() -> bool:
    return False


def _is_exporting() -> bool:
    # Up to PyTorch 2.11 at least, the public `is_exporting` is true under `torch.compile` as well.
    return getattr(_compiler, "_is_exporting_flag", False)


_compiler = getattr(torch, "compiler", None)
_is_transforming = getattr(torch._C, "_are_functorch_transforms_active", _never)


def _replacement(ours: Function, theirs: Function) -> Function:
    @functools.wraps(theirs)
    def call(*args: Any, **kwargs: Any) -> Any:
        # An exported model must hold only torchvision's operators, and ours have no rule for vmap.
        if not (torch.jit.is_tracing() or _is_exporting() or _is_transforming()):
            try:
                return ours(*args, **kwargs)
            except Uncovered:
                pass
        return theirs(*args, **kwargs)

    # These lead TorchScript to torchvision's function: the first in recent versions only.
    if hasattr(torch.library, "custom_op"):
        vars(call)["__prepare_scriptable__"] = lambda: theirs
    else:
        vars(call).update({"__script_if_tracing_wrapper": True, "__original_fn": theirs})
    return call


def patch(ops: ModuleType) -> None:
    """Replaces the functions in each of torchvision's modules that has taken them."""
    modules = [
        module for name, module in sys.modules.items() if name.split(".")[0] == "torchvision"
    ]
    for ours in (nms, batched_nms, box_iou, roi_align):
        theirs = getattr(ops, ours.__name__)
        replacement = _replacement(ours, theirs)
        for module in modules:
            if vars(module).get(ours.__name__) is theirs:
                setattr(module, ours.__name__, replacement)
