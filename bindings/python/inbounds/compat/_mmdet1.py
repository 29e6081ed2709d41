"""The extensions of mmdetection 1.x. A row of `dets` is x1, y1, x2, y2 and a score."""

from __future__ import annotations

import functools
import inspect
import math
from typing import Any

import torch

from . import (
    _build_info,
    _carafe,
    _deform_conv,
    _focal_loss,
    _in_pytorch,
    _nms,
    _roi_align,
    _roi_extensions,
    _soft_nms,
)
from ._derivatives import gradient
from ._fallback import Function, by_name
from ._upstream import Tensor

_SUCCESS = 1


def nms(dets: Tensor, threshold: float) -> Tensor:
    dets = dets.reshape(0, 5) if dets.numel() == 0 else dets
    return _nms.pixel_nms(dets[:, :4], dets[:, 4], threshold)


def _decay(threshold: float, method: int, sigma: float, min_score: float) -> _soft_nms.Decay:
    name = _soft_nms.METHODS.get(method, "naive")
    return _soft_nms.Decay(threshold, name, sigma, min_score, offset=1, strict=True)


def soft_nms(dets: Tensor, threshold: float, method: int, sigma: float, min_score: float) -> Tensor:
    """From 1.1 on. Each pick's index is in a sixth column."""
    if dets.numel() == 0:
        return _nms.no_indices("cpu")
    decay = _decay(threshold, method, sigma, min_score)
    keep, scores = _soft_nms.soft_nms(dets[:, :4], dets[:, 4], decay)
    return torch.cat([dets[keep, :4], scores[:, None].to(dets), keep[:, None].to(dets)], 1)


def soft_nms_cpu(
    boxes_in: Any, iou_thr: float, method: int = 1, sigma: float = 0.5, min_score: float = 0.001
) -> tuple[Any, Any]:
    """Up to 1.0, on NumPy arrays."""
    dets, decay = torch.from_numpy(boxes_in.copy()), _decay(iou_thr, method, sigma, min_score)
    keep, scores = _soft_nms.soft_nms(dets[:, :4], dets[:, 4], decay, spares_disjoint=True)
    picks = dets[keep]
    picks[:, 4] = scores
    return picks.numpy(), keep.numpy()


def forward_v1(
    features: Tensor,
    rois: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sample_num: int,
    output: Tensor,
) -> int:
    _roi_align.pool_into(output, features, rois, spatial_scale, sample_num, mmdet1=True)
    if sample_num <= 0 and len(rois):
        # An empty box then has no samples, and upstream divides by their number.
        is_empty = ((rois[:, 3:] + 1) * spatial_scale <= rois[:, 1:3] * spatial_scale).any(1)
        output.masked_fill_(is_empty.view(-1, 1, 1, 1), math.nan)
    return _SUCCESS


@gradient("top_grad", into="bottom_grad")
def backward_v1(
    top_grad: Tensor,
    rois: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sample_num: int,
    bottom_grad: Tensor,
) -> int:
    _roi_align.spread_into(bottom_grad, top_grad, rois, spatial_scale, sample_num, mmdet1=True)
    return _SUCCESS


_ROI_ALIGN: dict[str, Function] = {
    **by_name(forward_v1, backward_v1),
    "forward_v2": _roi_align.pool,
    "backward_v2": _roi_align.pool_backward,
    # The first version's names up to 1.0.
    "forward": forward_v1,
    "backward": backward_v1,
}
_FOCAL_LOSS = {"forward": _focal_loss.loss, "backward": _focal_loss.loss_backward}


def _reordered(function: Function, *positions: int) -> Function:
    """mmcv's function, which has these of the older one's arguments in turn."""

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        if len(arguments) <= max(positions):
            raise TypeError(f"it takes {max(positions) + 1} arguments")
        return function(*[arguments[position] for position in positions])

    # The guard against second derivatives finds the arguments by name.
    given = list(inspect.signature(function).parameters.values())
    own = [given[positions.index(position)] for position in range(max(positions) + 1)]
    vars(call)["__signature__"] = inspect.Signature(own)
    return call


_ROI_POOL = {
    "forward": _reordered(_roi_extensions.roi_pool_forward, 0, 1, 5, 6, 2, 3, 4),
    # It passes no sizes for the bins, and we read none.
    "backward": _reordered(_roi_extensions.roi_pool_backward, 0, 1, 2, 4, 3, 3, 3),
}
_CARAFE = {
    "forward": _reordered(_carafe.carafe_forward, 0, 2, 1, 7, 3, 8, 4, 5, 6),
    "backward": _reordered(_carafe.carafe_backward, 0, 1, 2, 6, 7, 8, 9, 10, 11, 3, 4, 5),
}
_NAIVE_CARAFE = {
    "forward": _reordered(_carafe.carafe_naive_forward, 0, 1, 5, 2, 3, 4),
    "backward": _reordered(_carafe.carafe_naive_backward, 0, 1, 2, 6, 7, 3, 4, 5),
}
_MASKED_CONV = by_name(
    _reordered(_in_pytorch.masked_im2col_forward, 0, 1, 2, 7, 3, 4, 5, 6),
    _reordered(_in_pytorch.masked_col2im_forward, 0, 1, 2, 6, 3, 4, 5),
)


def _with_cuda_names(functions: dict[str, Function]) -> dict[str, Function]:
    """The first deformable convolution's names end in the word, and others have it second last."""
    names = {
        name: f"{name}_cuda"
        if name.startswith("deform_conv")
        else "_cuda_".join(name.rsplit("_", 1))
        for name in functions
    }
    return {**functions, **{names[name]: function for name, function in functions.items()}}


_OF_EITHER_NAME = {
    "roi_pool.roi_pool": _ROI_POOL,
    "carafe.carafe": _CARAFE,
    "carafe.carafe_naive": _NAIVE_CARAFE,
    "masked_conv.masked_conv2d": _MASKED_CONV,
    "dcn.deform_conv": _with_cuda_names(_deform_conv.FUNCTIONS),
    "dcn.deform_pool": _with_cuda_names(_roi_extensions.OF_RFCN),
}

FUNCTIONS = {
    **{
        f"mmdet.ops.{name}_{end}": functions
        for name, functions in _OF_EITHER_NAME.items()
        for end in ("cuda", "ext")
    },
    "mmdet.ops.nms.nms_cuda": by_name(nms),
    "mmdet.ops.nms.nms_cpu": by_name(nms, soft_nms),
    "mmdet.ops.nms.nms_ext": by_name(nms, soft_nms),
    "mmdet.ops.nms.soft_nms_cpu": by_name(soft_nms_cpu),
    "mmdet.ops.roi_align.roi_align_cuda": _ROI_ALIGN,
    "mmdet.ops.roi_align.roi_align_ext": _ROI_ALIGN,
    "mmdet.ops.sigmoid_focal_loss.sigmoid_focal_loss_cuda": _FOCAL_LOSS,
    "mmdet.ops.sigmoid_focal_loss.sigmoid_focal_loss_ext": _FOCAL_LOSS,
    "mmdet.ops.utils.compiling_info": _build_info.FUNCTIONS,
}
