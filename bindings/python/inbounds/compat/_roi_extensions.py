"""The extensions' RoIPool and its relatives. mmcv passes some arguments by these names."""

from __future__ import annotations

from typing import Any

import torch

import inbounds

from . import _roi_pool
from ._derivatives import gradient
from ._fallback import by_name
from ._outputs import check_shape, store
from ._roi_pool import Options, moved, options_of, turned
from ._upstream import Tensor


def pool_into(output: Tensor, input: Tensor, rois: Tensor, options: Options) -> Tensor:
    """Returns the argmax, if there is one."""
    has_argmax = options.get("mode", "max") == "max"
    found = inbounds.roi_pool(input, rois, output.shape[2:], **options, return_argmax=has_argmax)
    store("output", output, found[0] if has_argmax else found)
    return found[1] if has_argmax else None


def unpool_into(grad_input: Tensor, grad: Tensor, rois: Tensor, options: Options) -> None:
    grad_input.add_(inbounds.roi_pool_backward(grad, rois, grad_input.shape, **options))


def roi_pool_forward(
    input: Tensor,
    rois: Tensor,
    output: Tensor,
    argmax: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
) -> None:
    check_shape("argmax", argmax, output.shape)
    argmax.copy_(pool_into(output, input, rois, options_of("unrounded", spatial_scale)))


@gradient("grad_output", into="grad_input")
def roi_pool_backward(
    grad_output: Tensor,
    rois: Tensor,
    argmax: Tensor,
    grad_input: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
) -> None:
    unpool_into(
        grad_input, grad_output, rois, options_of("unrounded", spatial_scale, argmax=argmax)
    )


def roi_align_rotated_forward(
    input: Tensor,
    rois: Tensor,
    output: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sampling_ratio: int = 0,
    aligned: bool = True,
    clockwise: bool = False,
    *,
    sample_num: int = 0,
) -> None:
    """Early releases call the ratio `sample_num`."""
    options = turned(spatial_scale, sampling_ratio or sample_num, aligned, clockwise)
    pool_into(output, input, rois, options)


@gradient("grad_output", into="grad_input")
def roi_align_rotated_backward(
    grad_output: Tensor,
    rois: Tensor,
    grad_input: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sampling_ratio: int = 0,
    aligned: bool = True,
    clockwise: bool = False,
    *,
    sample_num: int = 0,
) -> None:
    options = turned(spatial_scale, sampling_ratio or sample_num, aligned, clockwise)
    unpool_into(grad_input, grad_output, rois, options)


def deform_roi_pool_forward(
    input: Tensor,
    rois: Tensor,
    offset: Tensor,
    output: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    gamma: float,
) -> None:
    pool_into(output, input, rois, moved(spatial_scale, sampling_ratio, gamma, offset))


@gradient("grad_output", "input", "offset", into="grad_input")
def deform_roi_pool_backward(
    grad_output: Tensor,
    input: Tensor,
    rois: Tensor,
    offset: Tensor,
    grad_input: Tensor,
    grad_offset: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    gamma: float,
) -> None:
    options = moved(spatial_scale, sampling_ratio, gamma, offset)
    unpool_into(grad_input, grad_output, rois, options)
    if options["offsets"] is not None:
        found = inbounds.roi_pool_backward_offsets(input, rois, grad_out=grad_output, **options)
        grad_offset.add_(found)


def _rounded_forward(input: Tensor, rois: Tensor, scale: float, *size: int) -> Any:
    return inbounds.roi_pool(input, rois, size, **options_of("rounded", scale), return_argmax=True)


@gradient("grad")
def _rounded_backward(
    grad: Tensor, input: Tensor, rois: Tensor, argmax: Tensor, scale: float, *sizes: int
) -> Tensor:
    """The sizes are those of the bins, and then the input's."""
    options = options_of("rounded", scale, argmax=argmax)
    return inbounds.roi_pool_backward(grad, rois, sizes[2:], **options)


def _rfcn(data: Tensor, rois: Tensor, offset: Tensor, settings: Any) -> Tensor:
    no_trans, scale, channels, group_size, size, *rest = settings
    return _roi_pool.deformable_rfcn(
        data, rois, offset, scale, size, channels, no_trans, group_size, *rest
    )


def deform_psroi_pooling_forward(
    data: Tensor, rois: Tensor, offset: Tensor, out: Tensor, counts: Tensor, *settings: Any
) -> None:
    """The counts serve only upstream's backward pass."""
    store("out", out, _rfcn(data, rois, offset, settings))
    counts.zero_()


@gradient("grad", "data", "offset", into="grad_data")
def deform_psroi_pooling_backward(
    grad: Tensor,
    data: Tensor,
    rois: Tensor,
    offset: Tensor,
    counts: Tensor,
    grad_data: Tensor,
    grad_offset: Tensor,
    *settings: Any,
) -> None:
    data, offset = (it.detach().requires_grad_() for it in (data, offset))
    with torch.enable_grad():
        out = _rfcn(data, rois.detach(), offset, settings)
    found = torch.autograd.grad(out, (data, offset), grad, allow_unused=True)
    grad_data.add_(found[0])
    if found[1] is not None:
        grad_offset.add_(found[1])


OF_MMCV = by_name(
    roi_pool_forward,
    roi_pool_backward,
    roi_align_rotated_forward,
    roi_align_rotated_backward,
    deform_roi_pool_forward,
    deform_roi_pool_backward,
)
OF_RFCN = by_name(deform_psroi_pooling_forward, deform_psroi_pooling_backward)
OF_MASKRCNN = {
    **OF_RFCN,
    "roi_pool_forward": _rounded_forward,
    "roi_pool_backward": _rounded_backward,
}
