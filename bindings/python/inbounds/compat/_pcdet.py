"""OpenPCDet's extensions, and what takes the place of its wrappers, which allocate on a GPU."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch

import inbounds

from . import _iou3d, _pointnet
from . import _mmcv_points as mmcv
from ._derivatives import gradient
from ._fallback import Uncovered, after_lengths, by_name
from ._in_boxes import PCDET, PCDET_CPU, unpool_into
from ._outputs import store
from ._upstream import Tensor
from ._voxels import by_first_appearance


def _batch_ball_query(radius: float, count: int, centres: Tensor, xyz: Tensor, out: Tensor) -> None:
    store("idx", out, _pointnet.ball_query(0, radius, count, xyz, centres))


def _stack_ball_query(radius: float, count: int, *tensors: Tensor) -> None:
    centres, centre_lengths, xyz, lengths, out = tensors
    mmcv.stack_ball_query_forward(centres, centre_lengths, xyz, lengths, out, radius, count)


def _without_mark(indices: Tensor) -> tuple[Tensor, Tensor]:
    """And which balls are empty."""
    is_empty = indices[:, 0] < 0
    return indices.clamp_(min=0), is_empty


def _balls(radius: float, count: int, *tensors: Tensor) -> tuple[Tensor, Tensor]:
    xyz, lengths, centres, centre_lengths = tensors
    return _without_mark(
        _pointnet.ball_query(0, radius, count, xyz, centres, lengths, centre_lengths)
    )


def _voxel_balls(reach: Any, radius: float, count: int, *tensors: Tensor) -> Tensor:
    xyz, centres, cells, table = tensors
    return inbounds.query_voxels(
        xyz.detach(), centres.detach(), cells, table, count, abs(radius), reach, True
    )


def _voxel_query(count: int, radius: float, *rest: Any) -> None:
    *reach, centres, xyz, cells, table, out = rest
    store("idx", out, _voxel_balls(reach, radius, count, xyz, centres, cells, table))
    out[:, 1:].clamp_(min=0)


def _stack_sample(xyz: Tensor, temp: Tensor, lengths: Tensor, out: Tensor, counts: Tensor) -> None:
    cuts = _pointnet.with_rest(lengths, len(xyz), counts)
    store("idx", out, inbounds.furthest_points(xyz.detach()[None], len(out), *cuts, "stacked")[0])


def _picks(xyz: Tensor, lengths: Tensor, counts: Any) -> Tensor:
    counts = torch.as_tensor(counts).expand(len(lengths))
    out = xyz.new_empty(int(counts.sum()), dtype=torch.int32)
    _stack_sample(xyz, None, lengths, out, counts.to(xyz.device))
    return out


def _stack_three_nn(*tensors: Tensor) -> None:
    *given, squared, indices = tensors
    found = _pointnet.three_in_stack(*given)
    store("dist2", squared, found[0])
    store("idx", indices, found[1])


def _three_nearest(*tensors: Tensor) -> tuple[Tensor, Tensor]:
    squared, indices = _pointnet.three_in_stack(*tensors)
    return squared.sqrt(), indices


def _interpolated(features: Tensor, indices: Tensor, weight: Tensor) -> Tensor:
    return inbounds.weighted_gather(features.t()[None], indices[None], weight.detach()[None], True)[
        0
    ].t()


def _stack_interpolate(features: Tensor, indices: Tensor, weight: Tensor, out: Tensor) -> None:
    store("out", out, _interpolated(features, indices, weight))


@gradient("grad", into="out")
def _stack_interpolate_grad(grad: Tensor, indices: Tensor, weight: Tensor, out: Tensor) -> None:
    given = grad.t()[None], indices[None], len(out), weight[None]
    out += inbounds.weighted_gather_backward(*given, True)[0].t()


def _nms(suppress: _iou3d.Suppress, boxes: Tensor, scores: Tensor, thresh: float, **_: Any) -> Any:
    return suppress(boxes, scores, thresh), None


def _nms_of_best(
    boxes: Tensor, scores: Tensor, thresh: float, pre_maxsize: Any = None, **_: Any
) -> Any:
    if pre_maxsize is not None and pre_maxsize < len(boxes):
        best = scores.sort(dim=0, descending=True, stable=True)[1][:pre_maxsize]
        return best[_iou3d.rotated_nms(boxes[best], scores[best], thresh)], None
    return _nms(_iou3d.rotated_nms, boxes, scores, thresh)


def _cells_of(coords: Tensor, *grid: int) -> Tensor:
    """As the terms of a gather. A cell outside the grid is out of range."""
    cells, is_outside = 0, False
    for column, length in zip((3, 2, 0, 1), grid):
        at = coords[:, column].long()
        cells, is_outside = cells * int(length) + at, is_outside | (at < 0) | (at >= length)
    return torch.where(is_outside, -2, cells)[None, :, None]


def _summed(rows: Tensor, cells: Tensor, *grid: int) -> Tensor:
    shape = torch.Size(map(int, grid))
    out = inbounds.weighted_gather_backward(rows.t()[None], cells, shape.numel(), None, True)
    return out[0].t().view(*shape, rows.shape[1])


def _cells_of_runs(coords: Tensor, lengths: Tensor, starts: Tensor, *grid: int) -> Tensor:
    """Each row goes to the cell of its run's first row."""
    rows = torch.arange(len(coords), device=coords.device).to(starts.dtype)
    if len(starts) == 0:
        return torch.full_like(rows, -1)[None, :, None]
    runs = torch.searchsorted(starts, rows, right=True).sub_(1).clamp_(min=0)
    is_loose = (rows < starts[runs]) | (rows >= (starts + lengths)[runs])
    firsts = starts[runs].long().clamp_(0, len(coords) - 1)
    return _cells_of(coords[firsts], *grid).masked_fill_(is_loose[:, None], -1)


def bev_pool_forward(
    rows: Tensor, coords: Tensor, lengths: Tensor, starts: Tensor, *grid: int
) -> Tensor:
    return _summed(rows, _cells_of_runs(coords, lengths, starts, *grid), *grid)


@gradient("grad")
def bev_pool_backward(
    grad: Tensor, coords: Tensor, lengths: Tensor, starts: Tensor, *grid: int
) -> Tensor:
    cells = _cells_of_runs(coords, lengths, starts, *grid)
    return inbounds.weighted_gather(grad.flatten(0, 3).t()[None], cells, None, True)[0].t()


def _bev_pool(feats: Tensor, coords: Tensor, B: int, D: int, H: int, W: int) -> Tensor:
    """It needs no sorted copy of the features."""
    if coords.is_floating_point():
        raise Uncovered
    return (
        _summed(feats, _cells_of(coords, B, D, H, W), B, D, H, W)
        .permute(0, 4, 1, 2, 3)
        .contiguous()
    )


def _places_in_groups(groups: Tensor, out: Tensor) -> None:
    store("out", out, by_first_appearance(groups[:, None])[1])


_SAMPLING = {
    "farthest_point_sampling_wrapper": after_lengths(3, mmcv.furthest_point_sampling_forward)
}
_ALIGNED_AREAS = _iou3d.overlaps_into(undivided=True, aligned=True)

FUNCTIONS: dict[str, dict[str, Any]] = {
    "pcdet.ops.iou3d_nms.iou3d_nms_cuda": {
        "boxes_overlap_bev_gpu": _iou3d.overlaps_into(undivided=True),
        "boxes_aligned_overlap_bev_gpu": _ALIGNED_AREAS,
        "paired_boxes_overlap_bev_gpu": _ALIGNED_AREAS,
        "boxes_iou_bev_gpu": _iou3d.overlaps_into(),
        "boxes_iou_bev_cpu": _iou3d.overlaps_into(),
        "boxes_aligned_iou_bev_cpu": _iou3d.overlaps_into(aligned=True),
        "nms_gpu": _iou3d.keep_into(_iou3d.rotated_nms),
        "nms_normal_gpu": _iou3d.keep_into(_iou3d.upright_nms),
    },
    "pcdet.ops.roiaware_pool3d.roiaware_pool3d_cuda": {
        "forward": PCDET.pool_into,
        "backward": unpool_into,
        "points_in_boxes_gpu": PCDET.first_box_into,
        "points_in_boxes_cpu": PCDET_CPU.by_box_into,
    },
    "pcdet.ops.roipoint_pool3d.roipoint_pool3d_cuda": {"forward": PCDET.gather_into},
    "pcdet.ops.pointnet2.pointnet2_batch.pointnet2_batch_cuda": {
        **_SAMPLING,
        **mmcv.WITH_LENGTHS_FIRST,
        "ball_query_wrapper": after_lengths(3, _batch_ball_query),
    },
    "pcdet.ops.pointnet2.pointnet2_stack.pointnet2_stack_cuda": {
        **_SAMPLING,
        "stack_farthest_point_sampling_wrapper": _stack_sample,
        "ball_query_wrapper": after_lengths(2, _stack_ball_query),
        "voxel_query_wrapper": after_lengths(4, _voxel_query),
        "group_points_wrapper": after_lengths(4, mmcv.stack_group_points_forward),
        "group_points_grad_wrapper": after_lengths(5, mmcv.stack_group_points_backward),
        "three_nn_wrapper": _stack_three_nn,
        "three_interpolate_wrapper": _stack_interpolate,
        "three_interpolate_grad_wrapper": _stack_interpolate_grad,
    },
    "pcdet.ops.bev_pool.bev_pool_ext": by_name(bev_pool_forward, bev_pool_backward),
    "pcdet.ops.ingroup_inds.ingroup_inds_cuda": {"forward": _places_in_groups},
}

# As in `_wrappers`.
WRAPPERS: dict[str, dict[str, Any]] = {
    "pcdet.ops.iou3d_nms.iou3d_nms_utils": {
        "boxes_iou_bev": lambda boxes_a, boxes_b: _iou3d.overlaps(
            boxes_a.detach(), boxes_b.detach(), bev=True
        ),
        "boxes_iou3d_gpu": _iou3d.volumes_iou,
        "boxes_aligned_iou3d_gpu": lambda boxes_a, boxes_b: _iou3d.overlaps(
            boxes_a, boxes_b, aligned=True
        )[:, None],
        "paired_boxes_iou3d_gpu": lambda boxes_a, boxes_b: _iou3d.overlaps(
            boxes_a, boxes_b, aligned=True
        ),
        "nms_gpu": _nms_of_best,
        "nms_normal_gpu": partial(_nms, _iou3d.upright_nms),
    },
    "pcdet.ops.roiaware_pool3d.roiaware_pool3d_utils": {"RoIAwarePool3dFunction": PCDET.pool},
    "pcdet.ops.pointnet2.pointnet2_batch.pointnet2_utils": {
        "FarthestPointSampling": _pointnet.sample,
        "GatherOperation": _pointnet.group,
        "GroupingOperation": _pointnet.group,
        "ThreeNN": _pointnet.three_nn,
        "ThreeInterpolate": _pointnet.interpolate,
        "BallQuery": partial(_pointnet.ball_query, 0),
    },
    "pcdet.ops.pointnet2.pointnet2_stack.pointnet2_utils": {
        "FarthestPointSampling": _pointnet.sample,
        "StackFarthestPointSampling": _picks,
        "BallQuery": _balls,
        "GroupingOperation": lambda features, lengths, at, rows: _pointnet.group(
            features, at, lengths, rows
        ),
        "ThreeNN": _three_nearest,
        "ThreeInterpolate": _interpolated,
    },
    "pcdet.ops.pointnet2.pointnet2_stack.voxel_query_utils": {
        "VoxelQuery": lambda *given: _without_mark(_voxel_balls(*given))
    },
    "pcdet.ops.bev_pool.bev_pool": {"bev_pool": _bev_pool},
}
