"""The layers that group each ball's offsets and features. One gather here takes both."""

from __future__ import annotations

import itertools
from typing import Any

import torch

import inbounds

from .._pytorch.autograd import is_any_tracked
from ._fallback import Uncovered, is_eager, unviewed
from ._pointnet import ball_query, group, rows_at
from ._upstream import Tensor


def _check_plain(xyz: Tensor, centres: Tensor, features: Tensor, rank: int) -> None:
    """Beside float64 features, the offsets would not be rounded as upstream's are."""
    for points in xyz, centres:
        if points.shape[rank - 1 :] != (3,) or points.dtype != torch.float32:
            raise Uncovered
    if features is None or features.ndim != rank or not is_eager():
        raise Uncovered
    if features.dtype not in (torch.float32, torch.float16, torch.bfloat16):
        raise Uncovered


def _coordinates_in(grouped: Tensor, xyz: Tensor, centres: Tensor) -> Tensor:
    """A view to change in place. If autograd saw that, it would copy the features' gradient."""
    return (grouped if is_any_tracked(xyz, centres) else grouped.data).narrow(1, 0, 3)


def of_batch(self: Any, points_xyz: Tensor, center_xyz: Tensor, features: Tensor = None) -> Tensor:
    """For mmcv's `QueryAndGroup`."""
    has_extras = self.return_grouped_xyz or self.return_grouped_idx or self.uniform_sample
    if has_extras or self.max_radius is None or not self.use_xyz:
        raise Uncovered
    _check_plain(points_xyz, center_xyz, features, 3)
    if features.shape[::2] != points_xyz.shape[:2]:
        raise Uncovered
    found = ball_query(self.min_radius, self.max_radius, self.sample_num, points_xyz, center_xyz)
    grouped = group(torch.cat([points_xyz.mT, features], 1), found)
    offsets = _coordinates_in(grouped, points_xyz, center_xyz).sub_(center_xyz.mT.unsqueeze(3))
    if self.normalize_xyz:
        offsets /= self.max_radius
    return unviewed(grouped)


def of_stack(
    self: Any,
    xyz: Tensor,
    xyz_batch_cnt: Tensor,
    new_xyz: Tensor,
    new_xyz_batch_cnt: Tensor,
    features: Tensor = None,
) -> tuple[Tensor, Tensor]:
    """For mmdetection3d's layer, whose three steps would each find the clouds' starts again."""
    _check_plain(xyz, new_xyz, features, 2)
    cuts, rows = (xyz_batch_cnt, new_xyz_batch_cnt), (xyz.shape[0], new_xyz.shape[0])
    are_alike = all(map(torch.is_tensor, cuts)) and cuts[0].shape == cuts[1].shape
    if not (are_alike and features.shape[0] == rows[0] and self.radius > 0):
        raise Uncovered
    # Upstream waits too, to assert that these add up.
    lengths, counts = torch.stack(cuts).tolist()
    if (sum(lengths), sum(counts)) != rows or min(lengths + counts, default=-1) < 0:
        raise Uncovered
    ball = self.sample_nums, self.radius, "index", 0, True
    found = inbounds.query_points(xyz.detach()[None], new_xyz.detach()[None], *ball, *cuts)[0][0]
    grouped = rows_at(
        torch.cat([xyz, features], 1) if self.use_xyz else features, found, found.shape
    )
    if self.use_xyz:
        offsets = _coordinates_in(grouped, xyz, new_xyz).sub_(new_xyz.unsqueeze(2))
        offsets.masked_fill_(found.unsqueeze(1) < 0, 0)
    if len(counts) > 1:
        found = found.clone()
        for of_cloud, start in zip(found.split(counts)[1:], itertools.accumulate(lengths)):
            of_cloud -= start
    return unviewed(grouped), found.clamp(min=0)
