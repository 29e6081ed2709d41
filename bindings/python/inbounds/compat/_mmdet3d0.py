"""The point and box extensions of mmdetection3d up to 1.0.0rc0, before they moved to mmcv."""

from __future__ import annotations

from typing import Any, Callable

import torch

import inbounds

from . import _iou3d, _nms, _paconv, _pointnet
from . import _mmcv_points as mmcv
from ._fallback import after_lengths
from ._in_boxes import MMDET3D, has_old_axes, unpool_into
from ._outputs import store
from ._upstream import Tensor


def _ball_query(
    least: float, most: float, count: int, centres: Tensor, xyz: Tensor, out: Tensor
) -> None:
    store("idx", out, _pointnet.ball_query(least, most, count, xyz, centres))


def _solid(boxes: Tensor) -> Tensor:
    """From two corners and an angle, which ran the other way before 1.0."""
    low, high, unused = boxes[:, :2], boxes[:, 2:4], boxes[:, :1]
    heading = -boxes[:, 4:] if has_old_axes() else boxes[:, 4:]
    return torch.cat([(low + high) / 2, unused, high - low, unused, heading], 1)


def _overlaps_into(**options: bool) -> Callable[..., None]:
    return lambda a, b, out: _iou3d.overlaps_into(**options)(_solid(a), _solid(b), out)


def _rotated_nms(boxes: Tensor, scores: Tensor, threshold: float) -> Tensor:
    return _iou3d.rotated_nms(_solid(boxes), scores, threshold)


def _upright_nms(boxes: Tensor, scores: Tensor, threshold: float) -> Tensor:
    return inbounds.nms(boxes[:, :4], scores, _nms.above(threshold))


def _starting_with(word: str) -> dict[str, Any]:
    return {name: it for name, it in mmcv.WITH_LENGTHS_FIRST.items() if name.startswith(word)}


_BY_MODULE: dict[str, dict[str, Any]] = {
    "ball_query.ball_query_ext": {"ball_query_wrapper": after_lengths(3, _ball_query)},
    "furthest_point_sample.furthest_point_sample_ext": {
        "furthest_point_sampling_wrapper": after_lengths(3, mmcv.furthest_point_sampling_forward),
        "furthest_point_sampling_with_dist_wrapper": after_lengths(
            3, mmcv.furthest_point_sampling_with_dist_forward
        ),
    },
    "gather_points.gather_points_ext": _starting_with("gather_"),
    "interpolate.interpolate_ext": _starting_with("three_"),
    "group_points.group_points_ext": {
        "forward": mmcv.WITH_LENGTHS_FIRST["group_points_wrapper"],
        "backward": mmcv.WITH_LENGTHS_FIRST["group_points_grad_wrapper"],
    },
    "knn.knn_ext": {"knn_wrapper": after_lengths(4, mmcv.knn_forward)},
    "iou3d.iou3d_cuda": {
        "boxes_overlap_bev_gpu": _overlaps_into(undivided=True),
        "boxes_iou_bev_gpu": _overlaps_into(),
        "nms_gpu": _iou3d.keep_into(_rotated_nms),
        "nms_normal_gpu": _iou3d.keep_into(_upright_nms),
    },
    "paconv.assign_score_withk_ext": {
        "assign_score_withk_forward_wrapper": after_lengths(7, _paconv.assign_score_withk_forward),
        "assign_score_withk_backward_wrapper": after_lengths(
            7, _paconv.assign_score_withk_backward
        ),
    },
    "roiaware_pool3d.roiaware_pool3d_ext": {
        "forward": MMDET3D.pool_into,
        "backward": unpool_into,
        **dict.fromkeys(("points_in_boxes_gpu", "points_in_boxes_part"), MMDET3D.first_box_into),
        **dict.fromkeys(("points_in_boxes_batch", "points_in_boxes_all"), MMDET3D.all_boxes_into),
        "points_in_boxes_cpu": MMDET3D.by_box_into,
    },
    "roipoint_pool3d.roipoint_pool3d_ext": {"forward": MMDET3D.gather_into},
}
FUNCTIONS = {f"mmdet3d.ops.{name}": functions for name, functions in _BY_MODULE.items()}
