"""The voxel generators for NumPy arrays: of spconv 1.0, of 1.2 and of 2.x."""

from __future__ import annotations

import importlib
from functools import partial
from typing import Any

import numpy as np
import torch

from inbounds.compat._fallback import method
from inbounds.compat._stand_ins import asked_spconv
from inbounds.compat._voxels import hard_voxels

from ._generator import Generator, grid_size


class VoxelGenerator:
    def __init__(
        self, voxel_size: Any, point_cloud_range: Any, max_num_points: int, max_voxels: int = 20000
    ) -> None:
        self.voxel_size = np.array(voxel_size, np.float32)
        self.point_cloud_range = np.array(point_cloud_range, np.float32)
        self.grid_size = grid_size(voxel_size, point_cloud_range)
        self.max_num_points_per_voxel, self._max_voxels = max_num_points, max_voxels

    @partial(method, "spconv.VoxelGenerator")
    def _voxels(self, points: Any, max_voxels: int | None, stops_when_full: bool) -> Any:
        grid = self.voxel_size.tolist(), self.point_cloud_range.tolist()
        limits = self.max_num_points_per_voxel, max_voxels or self._max_voxels
        cloud = torch.from_numpy(np.array(points))
        found = hard_voxels(cloud, *grid, *limits, stops_when_full=stops_when_full)
        return tuple(part.numpy() for part in found)

    def generate(self, points: Any, max_voxels: int | None = None) -> Any:
        return self._voxels(points, max_voxels, stops_when_full=True)


class VoxelGeneratorV2(VoxelGenerator):
    def __init__(
        self,
        voxel_size: Any,
        point_cloud_range: Any,
        max_num_points: int,
        max_voxels: int = 20000,
        full_mean: bool = False,
        block_filtering: bool = False,
        block_factor: int = 8,
        block_size: int = 3,
        height_threshold: float = 0.1,
        height_high_threshold: float = 2.0,
    ) -> None:
        if full_mean or block_filtering:
            raise NotImplementedError("inbounds does not provide full_mean or block_filtering")
        super().__init__(voxel_size, point_cloud_range, max_num_points, max_voxels)

    def generate(self, points: Any, max_voxels: int | None = None) -> dict[str, Any]:
        voxels, cells, counts = self._voxels(points, max_voxels, stops_when_full=False)
        is_filled = np.arange(voxels.shape[1]) < counts[:, None]
        return {
            "voxels": voxels,
            "coordinates": cells,
            "num_points_per_voxel": counts,
            "voxel_point_mask": is_filled[..., None].astype(voxels.dtype),
            "voxel_num": len(voxels),
        }


class Point2VoxelCPU3d(Generator):
    def point_to_voxel(self, points: Any, clear_voxels: bool = True) -> tuple[Any, ...]:
        return self._views(points, empty_mean=False)

    def point_to_voxel_empty_mean(self, points: Any, clear_voxels: bool = True) -> tuple[Any, ...]:
        return self._views(points, empty_mean=True)

    def _views(self, points: Any, empty_mean: bool) -> tuple[Any, ...]:
        views = importlib.import_module("cumm.tensorview")
        found = self._generate(torch.from_numpy(points.numpy()), empty_mean)
        # A real cumm's view does not keep its array alive.
        return tuple(views.from_numpy(part.numpy()).clone() for part in found[:3])


if asked_spconv() == "2":
    # Programs take these for a sign of 1.x.
    del VoxelGenerator, VoxelGeneratorV2
