"""The point functions of `mmcv._ext`. Their keywords repeat the tensors' shapes."""

from __future__ import annotations

from typing import Any

import inbounds

from . import _iou3d, _paconv, _pointnet
from ._derivatives import gradient
from ._fallback import after_lengths, by_name
from ._in_boxes import MMCV, unpool_into
from ._outputs import store
from ._upstream import Tensor


def furthest_point_sampling_forward(
    xyz: Tensor, temp: Tensor, out: Tensor, *_: int, **__: int
) -> None:
    store("out", out, _pointnet.sample(xyz, out.shape[-1]))


def furthest_point_sampling_with_dist_forward(
    distances: Tensor, temp: Tensor, out: Tensor, *_: int, **__: int
) -> None:
    store("out", out, _pointnet.sample_by_matrix(distances, out.shape[-1]))


def ball_query_forward(
    centres: Tensor,
    xyz: Tensor,
    idx: Tensor,
    b: int,
    n: int,
    m: int,
    min_radius: float,
    max_radius: float,
    nsample: int,
) -> None:
    store("idx", idx, _pointnet.ball_query(min_radius, max_radius, nsample, xyz, centres))


def stack_ball_query_forward(
    centres: Tensor,
    centre_lengths: Tensor,
    xyz: Tensor,
    lengths: Tensor,
    idx: Tensor,
    max_radius: float,
    nsample: int,
) -> None:
    found = _pointnet.ball_query(0, max_radius, nsample, xyz, centres, lengths, centre_lengths)
    store("idx", idx, found)


def knn_forward(
    xyz: Tensor, centres: Tensor, idx: Tensor, dist2: Tensor, *_: int, **__: int
) -> None:
    squared, indices = _pointnet.by_heap(xyz, centres, idx.shape[-1])
    store("idx", idx, indices)
    store("dist2", dist2, squared.float().clamp_(max=_pointnet.KNN_REACH))


def three_nn_forward(
    target: Tensor, source: Tensor, dist2: Tensor, idx: Tensor, *_: int, **__: int
) -> None:
    squared, indices = _pointnet.nearest(source, target, 3)
    store("idx", idx, indices)
    store("dist2", dist2, squared)


def three_interpolate_forward(
    features: Tensor, idx: Tensor, weight: Tensor, out: Tensor, *_: int, **__: int
) -> None:
    store("out", out, _pointnet.interpolate(features, idx, weight))


@gradient("grad", into="out")
def three_interpolate_backward(
    grad: Tensor, idx: Tensor, weight: Tensor, out: Tensor, *_: int, **__: int
) -> None:
    out.add_(_pointnet.three_interpolate_grad(grad, idx, weight, out.shape[-1]))


def group_points_forward(features: Tensor, idx: Tensor, out: Tensor, *_: int, **__: int) -> None:
    store("out", out, _pointnet.group(features, idx))


@gradient("grad", into="out")
def group_points_backward(grad: Tensor, idx: Tensor, out: Tensor, *_: int, **__: int) -> None:
    out.add_(_pointnet.ungroup(grad, idx, out.shape[-1]))


def stack_group_points_forward(
    features: Tensor,
    lengths: Tensor,
    idx: Tensor,
    idx_lengths: Tensor,
    out: Tensor,
    *_: int,
    **__: int,
) -> None:
    store("out", out, _pointnet.group(features, idx, lengths, idx_lengths))


@gradient("grad", into="out")
def stack_group_points_backward(
    grad: Tensor, idx: Tensor, idx_lengths: Tensor, lengths: Tensor, out: Tensor, *_: int, **__: int
) -> None:
    rows = grad.transpose(1, 2).flatten(0, 1).t()[None]
    terms = _pointnet.in_stack(idx, lengths, idx_lengths)
    found: Any = inbounds.weighted_gather_backward(rows, terms, len(out), channels_last=True)
    out.add_(found[0].t())


FUNCTIONS = {
    **by_name(furthest_point_sampling_forward, furthest_point_sampling_with_dist_forward),
    **by_name(ball_query_forward, stack_ball_query_forward, knn_forward, three_nn_forward),
    **by_name(three_interpolate_forward, three_interpolate_backward),
    **by_name(group_points_forward, group_points_backward),
    **by_name(stack_group_points_forward, stack_group_points_backward),
    **by_name(_paconv.assign_score_withk_forward, _paconv.assign_score_withk_backward),
    **_iou3d.OF_MMCV,
    "points_in_boxes_part_forward": MMCV.first_box_into,
    "points_in_boxes_all_forward": MMCV.all_boxes_into,
    "points_in_boxes_cpu_forward": MMCV.by_box_into,
    "roiaware_pool3d_forward": MMCV.pool_into,
    "roiaware_pool3d_backward": unpool_into,
    "roipoint_pool3d_forward": MMCV.gather_into,
    "gather_points_forward": group_points_forward,
    "gather_points_backward": group_points_backward,
}

# As OpenPCDet and mmdetection3d 0.x name them.
WITH_LENGTHS_FIRST = {
    "gather_points_wrapper": after_lengths(4, group_points_forward),
    "gather_points_grad_wrapper": after_lengths(4, group_points_backward),
    "group_points_wrapper": after_lengths(5, group_points_forward),
    "group_points_grad_wrapper": after_lengths(5, group_points_backward),
    "three_nn_wrapper": after_lengths(3, three_nn_forward),
    "three_interpolate_wrapper": after_lengths(4, three_interpolate_forward),
    "three_interpolate_grad_wrapper": after_lengths(4, three_interpolate_backward),
}
