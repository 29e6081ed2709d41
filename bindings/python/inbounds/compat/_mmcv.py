"""`mmcv._ext`, in each release from 1.2 on. mmcv passes some arguments by these names."""

from __future__ import annotations

from typing import Any

import torch

from . import (
    _attention,
    _build_info,
    _carafe,
    _deform_conv,
    _focal_loss,
    _in_pytorch,
    _mmcv_points,
    _roi_align,
    _roi_extensions,
    _roi_pool,
    _sparse_pairs,
    _upstream,
    _voxels,
)
from ._derivatives import gradient
from ._fallback import by_name
from ._mmcv_boxes import bbox_overlaps, box_iou_rotated, nms, nms_match, nms_rotated, softnms
from ._outputs import check_shape
from ._upstream import Tensor

_MAXIMUM = 0


def _halves(*arguments: Tensor) -> list[Tensor]:
    """Where mmcv has a greatest sample's y and x, we keep the two halves of its number."""
    return [it.view(torch.int16)[..., :: it.element_size() // 2] for it in arguments]


def _refuse_inverted(rois: Tensor, scale: float) -> None:
    """As mmcv's CPU kernel does for aligned boxes."""
    corners = rois.reshape(-1, 5)[:, 1:] * scale - 0.5
    if not (corners[:, 2:] >= corners[:, :2]).all():
        raise RuntimeError("an aligned RoI on the CPU must not have a negative size")


def roi_align_forward(
    input: Tensor,
    rois: Tensor,
    output: Tensor,
    argmax_y: Tensor,
    argmax_x: Tensor,
    aligned_height: int,
    aligned_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    pool_mode: int,
    aligned: bool,
) -> None:
    if aligned and not _upstream.is_on_gpu(input):
        _refuse_inverted(rois, spatial_scale)
    if pool_mode != _MAXIMUM:
        return _roi_align.pool_into(output, input, rois, spatial_scale, sampling_ratio, aligned)
    check_shape("argmax_y", argmax_y, output.shape)
    check_shape("argmax_x", argmax_x, output.shape)
    options = _roi_pool.samples(spatial_scale, sampling_ratio, aligned, "max")
    numbers = _roi_extensions.pool_into(output, input, rois, options)
    # The tracer fails on a view of another dtype, and a trace calls the whole wrapper anyway.
    tracer = torch._C._get_tracing_state()
    torch._C._set_tracing_state(None)
    try:
        for first, half in enumerate(_halves(argmax_y, argmax_x)):
            half.copy_(numbers.view(torch.int16)[..., first::2])
    finally:
        torch._C._set_tracing_state(tracer)


@gradient("grad_output", into="grad_input")
def roi_align_backward(
    grad_output: Tensor,
    rois: Tensor,
    argmax_y: Tensor,
    argmax_x: Tensor,
    grad_input: Tensor,
    aligned_height: int,
    aligned_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    pool_mode: int,
    aligned: bool,
) -> None:
    sampling = spatial_scale, sampling_ratio, aligned
    if pool_mode != _MAXIMUM:
        return _roi_align.spread_into(grad_input, grad_output, rois, *sampling)
    argmax = torch.stack(_halves(argmax_y, argmax_x), -1).view(torch.int32)[..., 0]
    options = _roi_pool.samples(*sampling, "max", argmax=argmax)
    _roi_extensions.unpool_into(grad_input, grad_output, rois, options)


def sigmoid_focal_loss_forward(
    input: Tensor, target: Tensor, weight: Tensor, output: Tensor, gamma: float, alpha: float
) -> None:
    _focal_loss.zero_based_into(output, input, target, weight, None, gamma, alpha)


@gradient("input", "weight", into="grad_input")
def sigmoid_focal_loss_backward(
    input: Tensor, target: Tensor, weight: Tensor, grad_input: Tensor, gamma: float, alpha: float
) -> None:
    ones = input.new_ones(()).expand_as(input)
    _focal_loss.zero_based_into(grad_input, input, target, weight, ones, gamma, alpha)


def _has_outputs_first(args: tuple[Any, ...]) -> bool:
    """In mmcv 1.3.16 and 1.3.17 an output follows the points, and later the cell size does."""
    return len(args) > 1 and args[1].ndim > 1


def _dynamic_voxelize(
    points: Tensor, voxel_size: Tensor, coors_range: Tensor, coors: Tensor, NDim: int = 3
) -> None:
    _voxels.dynamic_voxelize(points, coors, voxel_size, coors_range, NDim)


def dynamic_voxelize_forward(*args: Any, **kwargs: Any) -> None:
    (_voxels.dynamic_voxelize if _has_outputs_first(args) else _dynamic_voxelize)(*args, **kwargs)


def _hard_voxelize(
    points: Tensor,
    voxel_size: Tensor,
    coors_range: Tensor,
    voxels: Tensor,
    coors: Tensor,
    num_points_per_voxel: Tensor,
    voxel_num: Tensor,
    max_points: int,
    max_voxels: int,
    NDim: int = 3,
    deterministic: bool = True,
) -> None:
    outputs, limits = (voxels, coors, num_points_per_voxel), (max_points, max_voxels)
    voxel_num.fill_(_voxels.hard_voxelize(points, *outputs, voxel_size, coors_range, *limits, NDim))


def hard_voxelize_forward(*args: Any, **kwargs: Any) -> int | None:
    """The older form returns the number of voxels, and the newer one writes it to `voxel_num`."""
    if _has_outputs_first(args) or (len(args) < 2 and "voxel_num" not in kwargs):
        return _voxels.hard_voxelize(*args, **kwargs)
    _hard_voxelize(*args, **kwargs)
    return None


FUNCTIONS = {
    "mmcv._ext": {
        **by_name(nms, nms_match, softnms, nms_rotated, bbox_overlaps, box_iou_rotated),
        **by_name(roi_align_forward, roi_align_backward),
        **by_name(sigmoid_focal_loss_forward, sigmoid_focal_loss_backward),
        **by_name(dynamic_voxelize_forward, hard_voxelize_forward),
        **_attention.OF_MMCV,
        **_deform_conv.FUNCTIONS,
        **_roi_extensions.OF_MMCV,
        **_carafe.FUNCTIONS,
        **_mmcv_points.FUNCTIONS,
        **_in_pytorch.FUNCTIONS,
        **_sparse_pairs.FUNCTIONS,
        **_build_info.FUNCTIONS,
        "dynamic_point_to_voxel_forward": _voxels.dynamic_scatter,
        "dynamic_point_to_voxel_backward": _voxels.dynamic_scatter_backward,
    }
}
