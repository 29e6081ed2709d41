"""What the voxel generators have in common."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import torch

from inbounds.compat._fallback import method
from inbounds.compat._voxels import hard_voxels


def grid_size(voxel_size: Any, bounds: Any) -> Any:
    """The cells along x, y and z."""
    least, greatest = np.array(bounds, np.float32).reshape(2, -1)
    return np.floor((greatest - least) / np.array(voxel_size, np.float32) + 0.5).astype(np.int64)


class Generator:
    """That of spconv 2.x, whose attributes list the axes from z to x."""

    def __init__(
        self,
        vsize_xyz: Any,
        coors_range_xyz: Any,
        num_point_features: int,
        max_num_voxels: int,
        max_num_points_per_voxel: int,
    ) -> None:
        size, bounds = (np.array(v, np.float32).tolist() for v in (vsize_xyz, coors_range_xyz))
        if len(size) != 3:
            raise NotImplementedError(f"inbounds does not provide voxels with {len(size)} axes")
        self._grid, self.ndim = (size, bounds), 3
        self.vsize, self.coors_range = size[::-1], bounds[2::-1] + bounds[:2:-1]
        self.grid_size = grid_size(size, bounds).tolist()[::-1]
        self.num_point_features, self.max_num_voxels = num_point_features, max_num_voxels
        self.max_num_points_per_voxel = max_num_points_per_voxel

    @partial(method, "spconv.PointToVoxel")
    def _generate(self, points: Any, empty_mean: bool) -> tuple[Any, ...]:
        """The voxels, their cells and their counts, and each point's voxel."""
        if points.shape[1:] != (self.num_point_features,):
            rule = f"they must be [N, {self.num_point_features}]"
            raise RuntimeError(f"the points have shape {list(points.shape)}; {rule}")
        limits = self.max_num_points_per_voxel, self.max_num_voxels
        voxels, cells, counts, ids = hard_voxels(
            points.detach(), *self._grid, *limits, return_map=True
        )
        voxels = voxels.float()
        if empty_mean:
            sizes = counts[:, None, None]
            is_filled = torch.arange(voxels.shape[1], device=voxels.device)[:, None] < sizes
            voxels = torch.where(is_filled, voxels, voxels.sum(1, keepdim=True) / sizes)
        return voxels, cells, counts, ids
