"""RoIAlign in the forms that mmcv, mmdetection 1.x and maskrcnn-benchmark give it."""

from __future__ import annotations

import math
from typing import Any

import torch

from .. import _native
from .._arrays import torch as _torch
from .._generated.calls import ROI_VARIANT
from .._operators.boxes.roi_align import sampling_of
from ._derivatives import gradient
from ._upstream import Tensor, as_float32


def _launch(
    function: Any,
    source: Tensor,
    rois: Tensor,
    out: Tensor,
    scale: float,
    ratio: int,
    aligned: bool,
    mmdet1: bool,
) -> None:
    rois = rois if rois.ndim == 2 else rois.reshape(-1, 5)
    if source.dtype == torch.float64:
        scale = as_float32(scale)
    if not 0 < scale < math.inf:
        # The library takes no such scale. mmdetection 1.x adds a pixel before it scales.
        starts, ends = rois[:, 1:3] * scale, (rois[:, 3:] + int(mmdet1)) * scale - int(mmdet1)
        rois, scale = torch.cat([rois[:, :1], starts, ends], 1), 1.0
    scale, ratio, variant = sampling_of(scale, ratio, bool(aligned), mmdet1)
    function(
        _torch.describe("input", source),
        _torch.describe("rois", rois),
        scale,
        ratio,
        ROI_VARIANT[variant],
        _torch.describe_out("output", out),
        _torch.stream(source),
    )


def pool_into(
    out: Tensor,
    input: Tensor,
    rois: Tensor,
    scale: float,
    ratio: int,
    aligned: bool = False,
    mmdet1: bool = False,
) -> None:
    _launch(_native.roi_align, input, rois, out, scale, ratio, aligned, mmdet1)


def spread_into(
    grad_input: Tensor,
    grad: Tensor,
    rois: Tensor,
    scale: float,
    ratio: int,
    aligned: bool = False,
    mmdet1: bool = False,
) -> None:
    """The gradient of `pool_into`."""
    _launch(_native.roi_align_backward, grad, rois, grad_input, scale, ratio, aligned, mmdet1)


def pool(
    input: Tensor,
    rois: Tensor,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    sampling_ratio: int,
    aligned: bool = False,
) -> Tensor:
    """maskrcnn-benchmark's function, to which mmdetection's second version adds `aligned`."""
    out = input.new_empty((len(rois), input.shape[1], pooled_height, pooled_width))
    pool_into(out, input, rois, spatial_scale, sampling_ratio, aligned)
    return out


@gradient("grad")
def pool_backward(
    grad: Tensor,
    rois: Tensor,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    batch_size: int,
    channels: int,
    height: int,
    width: int,
    sampling_ratio: int,
    aligned: bool = False,
) -> Tensor:
    grad_input = grad.new_empty((batch_size, channels, height, width))
    spread_into(grad_input, grad, rois, spatial_scale, sampling_ratio, aligned)
    return grad_input
