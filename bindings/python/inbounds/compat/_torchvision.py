"""`torchvision.ops`. A call that is not covered goes to torchvision's own function."""

from __future__ import annotations

import functools
import inspect
import math
import sys
from types import ModuleType
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.nn.modules.utils import _pair

import inbounds

from .._arrays.torch import under_autocast
from .._pytorch.autograd import is_in_forward_mode
from . import _extractors, _nms, _upstream
from ._fallback import (
    FAILURES,
    Function,
    Uncovered,
    count,
    is_eager,
    is_exporting,
    raise_unless_refusal,
)
from ._upstream import Tensor, as_float32, is_older

# torchvision rounds some steps of an IoU to a half type, and the library widens first.
_FULL_REALS = torch.float32, torch.float64
# Up to this many boxes, `batched_nms` moves the classes apart, which rounds the coordinates.
_MOST_SHIFTED_ON_CPU = 1000
_MOST_SHIFTED_ON_GPU = 5000 if is_older("torchvision", (0, 22)) else 25_000
# With fewer, a wait for the GPU may cost more than torchvision's own steps.
_FEWEST_LOGITS = 1 << 18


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


def _rois(input: Tensor, boxes: Any, always_joins: bool = True) -> Any:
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
    if is_list and (always_joins or len(parts) != len(input)):
        # A list may be shorter than the batch, or end in empty tensors for images that it lacks.
        _require(parts and all(part.shape[1:] == (4,) for part in parts))
        pad = torch.nn.functional.pad
        boxes = torch.cat([pad(part, (1, 0), value=image) for image, part in enumerate(boxes)])
    return boxes


def roi_align(
    input: Tensor,
    boxes: Any,
    output_size: Any,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Tensor:
    boxes, aligned = _rois(input, boxes, always_joins=False), False if aligned is None else aligned
    return inbounds.roi_align(input, boxes, output_size, spatial_scale, sampling_ratio, aligned)


def roi_pool(input: Tensor, boxes: Any, output_size: Any, spatial_scale: float = 1.0) -> Tensor:
    return inbounds.roi_pool(input, _rois(input, boxes), output_size, spatial_scale, quirks=True)


def ps_roi_align(
    input: Tensor,
    boxes: Any,
    output_size: Any,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
) -> Tensor:
    rois, size = _rois(input, boxes), _pair(output_size)
    out = inbounds.roi_pool(
        input, rois, size, spatial_scale, "mean", "half_pixel", sampling_ratio, size
    )
    if sampling_ratio > 0:
        return out
    # torchvision divides by the number of samples, even if that is 0.
    corners = rois[:, 1:] * spatial_scale - 0.5
    across, down = (corners[:, 2:] - corners[:, :2]).unbind(1)
    is_empty = ((across / size[1]).ceil() == 0) | ((down / size[0]).ceil() == 0)
    return out.masked_fill(is_empty.view(-1, 1, 1, 1), math.nan)


class _PositionSensitive(torch.autograd.Function):  # type: ignore[misc]
    """torchvision never reads a map's last row and column, but gives them a gradient."""

    @staticmethod
    def forward(context: Any, input: Tensor, rois: Tensor, size: Any, scale: float) -> Tensor:
        context.save_for_backward(rois)
        context.rest = input.shape, scale, "mean", "rounded_open", 0, size
        return inbounds.roi_pool(input[..., :-1, :-1], rois, size, *context.rest[1:])

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Any:
        return (
            inbounds.roi_pool_backward(grad, *context.saved_tensors, *context.rest),
            None,
            None,
            None,
        )


def ps_roi_pool(input: Tensor, boxes: Any, output_size: Any, spatial_scale: float = 1.0) -> Tensor:
    return _PositionSensitive.apply(input, _rois(input, boxes), _pair(output_size), spatial_scale)


def deform_conv2d(
    input: Tensor,
    offset: Tensor,
    weight: Tensor,
    bias: Tensor = None,
    stride: Any = (1, 1),
    padding: Any = (0, 0),
    dilation: Any = (1, 1),
    mask: Tensor = None,
) -> Tensor:
    """Under autocast, torchvision computes in float32 and returns the input's dtype."""
    tensors: Any = [
        None if it is None else under_autocast(it) for it in (input, offset, weight, mask, bias)
    ]
    _require_reals(input)
    _require(all(it is None or it.dtype == tensors[0].dtype for it in tensors) and offset.numel())
    return inbounds.deform_conv(*tensors + [stride, padding, dilation]).to(input.dtype)


class _FocalLoss(torch.autograd.Function):  # type: ignore[misc]
    """Each element is a row of one class. A second derivative is that of torchvision's steps."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, labels: Tensor, alpha: float, gamma: float) -> Tensor:
        context.save_for_backward(inputs, labels)
        context.options = {"alpha": alpha, "gamma": gamma}
        rows = inputs.reshape(-1, 1), labels.reshape(-1)
        loss = inbounds.sigmoid_focal_loss(*rows, **context.options, labels="one_based")
        # Autograd would not let the caller change a view in place.
        return loss.view(inputs.shape).detach()

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Any:
        (inputs, labels), options = context.saved_tensors, context.options
        if torch.is_grad_enabled():
            theirs = inspect.unwrap(sys.modules["torchvision.ops"].sigmoid_focal_loss)
            loss = theirs(inputs, labels.to(inputs.dtype), **options)
            return *torch.autograd.grad(loss, inputs, grad, create_graph=True), None, None, None
        rows = inputs.reshape(-1, 1), labels.reshape(-1), grad.reshape(-1, 1)
        found = inbounds.sigmoid_focal_loss_backward(*rows, **options, labels="one_based")
        return found.view(inputs.shape), None, None, None


def sigmoid_focal_loss(
    inputs: Tensor, targets: Tensor, alpha: float = 0.25, gamma: float = 2, reduction: str = "none"
) -> Tensor:
    """It is ours if every target is 0 or 1, and finding that out waits for the GPU."""
    _require_reals(inputs, targets)
    _require(is_eager() and inputs.numel() >= _FEWEST_LOGITS and not targets.requires_grad)
    _require(
        inputs.dtype in _FULL_REALS
        and (inputs.dtype, inputs.shape) == (targets.dtype, targets.shape)
    )
    _require(not torch.is_tensor(alpha) and not torch.is_tensor(gamma))
    _require(reduction in ("none", "mean", "sum") and (0 <= alpha <= 1 or alpha == -1))
    _require(not (inputs.is_cuda and torch.cuda.is_current_stream_capturing()))
    labels = targets.to(torch.int32).clamp_(0, 1)
    _require((labels == targets).all())
    loss = _FocalLoss.apply(inputs, labels, alpha if alpha >= 0 else 0.5, gamma)
    loss = loss if reduction == "none" else getattr(loss, reduction)()
    return loss if alpha >= 0 else loss * 2


def _never() -> bool:
    return False


_is_transforming = getattr(torch._C, "_are_functorch_transforms_active", _never)


def _refuse_tangent(name: str, *arguments: Any) -> None:
    for each in arguments:
        if isinstance(each, torch.Tensor) and forward_ad.unpack_dual(each).tangent is not None:
            raise NotImplementedError(f"this form of {name} has no forward-mode derivative")


_COMPILED_WITH_GRADIENTS = roi_align, roi_pool, ps_roi_align, ps_roi_pool, deform_conv2d
_PUBLIC: Any = nms, batched_nms, box_iou, sigmoid_focal_loss, *_COMPILED_WITH_GRADIENTS
# Each with the name that users know it by.
REPLACED: dict[Function, str] = {
    **{ours: ours.__name__ for ours in _PUBLIC},
    _extractors._multiscale_roi_align: "MultiScaleRoIAlign",
}


def _replacement(ours: Function, theirs: Function) -> Function:
    name = f"torchvision.ops.{REPLACED[ours]}"

    @functools.wraps(theirs)
    def call(*args: Any, **kwargs: Any) -> Any:
        # Some versions of torchvision's kernels drop a tangent without a word.
        needs_ours = ours in _COMPILED_WITH_GRADIENTS and is_in_forward_mode()
        # An exported model must hold only torchvision's operators, and its vmap is the faster.
        if needs_ours or not (torch.jit.is_tracing() or is_exporting() or _is_transforming()):
            try:
                result = ours(*args, **kwargs)
            except FAILURES as failure:
                raise_unless_refusal(failure)
            else:
                count(name)
                return result
        if needs_ours:
            _refuse_tangent(ours.__name__, *args, *kwargs.values())
        count(name, is_served=False)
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
    for ours in REPLACED:
        theirs = getattr(ops if ours in _PUBLIC else ops.poolers, ours.__name__, None)
        # `torchvision.ops` may have been reloaded.
        if theirs is None or hasattr(theirs, "is_inbounds_replacement"):
            continue
        replacement = _replacement(ours, theirs)
        for module in modules:
            if vars(module).get(ours.__name__) is theirs:
                setattr(module, ours.__name__, replacement)
