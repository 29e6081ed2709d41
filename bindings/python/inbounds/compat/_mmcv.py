"""`mmcv._ext`. mmcv passes some arguments by these names."""

from __future__ import annotations

import inbounds

from .._arguments import choice
from .._roi_align import sampling_of
from . import _shared
from ._fallback import Uncovered, by_name
from ._shared import Tensor, store

_DECAYS = ("naive", "linear", "gaussian")
_MODES = ("iou", "iof")
_AVERAGE = 1


def _named(name: str, code: int, names: tuple[str, ...]) -> str:
    return names[choice(name, str(code), {str(k): k for k in range(len(names))})]


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
    return inbounds.nms(boxes, scores, iou_threshold, offset=offset)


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
    decay = _named("method", method, _DECAYS)
    keep, decayed = inbounds.soft_nms(
        boxes, scores, iou_threshold, method=decay, sigma=sigma, min_score=min_score, offset=offset
    )
    _shared.store_rows(dets=(dets[:, :4], boxes[keep]), scores=(dets[:, 4], decayed))
    return keep


def nms_rotated(
    dets: Tensor,
    scores: Tensor,
    order: Tensor,
    dets_sorted: Tensor,
    labels: Tensor,
    iou_threshold: float,
    multi_label: bool,
) -> Tensor:
    groups = labels.long() if multi_label else None
    return inbounds.nms_rotated(dets[:, :5], scores, iou_threshold, groups=groups)


def bbox_overlaps(
    bboxes1: Tensor, bboxes2: Tensor, ious: Tensor, mode: int, aligned: bool, offset: int
) -> None:
    overlap = _named("mode", mode, _MODES)
    found = inbounds.box_iou(bboxes1, bboxes2, mode=overlap, aligned=aligned, offset=offset)
    # Before mmcv 2, an aligned result is a column.
    store("ious", ious.view(-1), found.view(-1))


def box_iou_rotated(
    boxes1: Tensor, boxes2: Tensor, ious: Tensor, mode_flag: int, aligned: bool
) -> None:
    overlap = _named("mode_flag", mode_flag, _MODES)
    found = inbounds.box_iou_rotated(boxes1, boxes2, mode=overlap, aligned=aligned)
    store("ious", ious.view(-1), found.view(-1))


def _require_average(pool_mode: int) -> None:
    if pool_mode != _AVERAGE:
        raise Uncovered('for pool_mode="max"')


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
    _require_average(pool_mode)
    sampling = sampling_of(spatial_scale, sampling_ratio, aligned, False)
    _shared.roi_forward(input, rois, sampling, output)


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
    _require_average(pool_mode)
    sampling = sampling_of(spatial_scale, sampling_ratio, aligned, False)
    _shared.roi_backward(grad_output, rois, sampling, grad_input)


def sigmoid_focal_loss_forward(
    input: Tensor, target: Tensor, weight: Tensor, output: Tensor, gamma: float, alpha: float
) -> None:
    weight = weight if weight.numel() else None
    store("output", output, inbounds.sigmoid_focal_loss(input, target, gamma, alpha, weight=weight))


def sigmoid_focal_loss_backward(
    input: Tensor, target: Tensor, weight: Tensor, grad_input: Tensor, gamma: float, alpha: float
) -> None:
    weight, ones = weight if weight.numel() else None, input.new_ones(()).expand_as(input)
    found = inbounds.sigmoid_focal_loss_backward(input, target, ones, gamma, alpha, weight=weight)
    store("grad_input", grad_input, found)


def dynamic_voxelize_forward(
    points: Tensor, voxel_size: Tensor, coors_range: Tensor, coors: Tensor, NDim: int = 3
) -> None:
    _shared.dynamic_voxelize(points, voxel_size.tolist(), coors_range.tolist(), coors, NDim)


def hard_voxelize_forward(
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
    grid = voxel_size.tolist(), coors_range.tolist()
    outputs, limits = (voxels, coors, num_points_per_voxel), (max_points, max_voxels)
    voxel_num.fill_(_shared.hard_voxelize(points, *grid, outputs, limits, NDim))


def get_compiler_version() -> str:
    """For mmcv's report on its environment."""
    return f"inbounds {inbounds.__version__}"


FUNCTIONS = {
    "mmcv._ext": {
        **by_name(nms, softnms, nms_rotated, bbox_overlaps, box_iou_rotated),
        **by_name(roi_align_forward, roi_align_backward),
        **by_name(sigmoid_focal_loss_forward, sigmoid_focal_loss_backward),
        **by_name(dynamic_voxelize_forward, hard_voxelize_forward),
        **dict.fromkeys(
            ("get_compiler_version", "get_compiling_cuda_version"), get_compiler_version
        ),
        "dynamic_point_to_voxel_forward": _shared.dynamic_scatter,
        "dynamic_point_to_voxel_backward": _shared.dynamic_scatter_backward,
    }
}
