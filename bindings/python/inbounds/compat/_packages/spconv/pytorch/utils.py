"""The voxel generator for PyTorch tensors."""

from __future__ import annotations

from typing import Any

import torch

from .._generator import Generator


class PointToVoxel(Generator):
    def __init__(
        self,
        vsize_xyz: Any,
        coors_range_xyz: Any,
        num_point_features: int,
        max_num_voxels: int,
        max_num_points_per_voxel: int,
        device: Any = "cpu",
    ) -> None:
        limits = max_num_voxels, max_num_points_per_voxel
        super().__init__(vsize_xyz, coors_range_xyz, num_point_features, *limits)
        self.device = torch.device(device)

    def __call__(self, pc: Any, clear_voxels: bool = True, empty_mean: bool = False) -> Any:
        return self._generate(pc, empty_mean)[:3]

    def generate_voxel_with_id(
        self, pc: Any, clear_voxels: bool = True, empty_mean: bool = False
    ) -> Any:
        return self._generate(pc, empty_mean)


def gather_features_by_pc_voxel_id(
    seg_res_features: Any, pc_voxel_id: Any, invalid_value: float = 0
) -> Any:
    # An id of -1 reads the row that this adds.
    invalid = seg_res_features.new_full((1, *seg_res_features.shape[1:]), invalid_value)
    return torch.cat([seg_res_features, invalid])[pc_voxel_id.to(invalid.device)]
