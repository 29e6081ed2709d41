"""The tensor of spconv 2.x."""

from __future__ import annotations

from typing import Any

import torch

from inbounds.compat import _sparse_tensor, _spconv2

from .. import _shared
from ..core import ConvAlgo  # noqa: F401


class SparseConvTensor(_shared.Tensor):
    def __init__(
        self,
        features: Any,
        indices: Any,
        spatial_shape: Any,
        batch_size: int,
        grid: Any = None,
        voxel_num: Any = None,
        indice_dict: dict[Any, Any] | None = None,
        benchmark: bool = False,
        permanent_thrust_allocator: bool = False,
        enable_timer: bool = False,
        force_algo: Any = None,
    ) -> None:
        self.spatial_shape = list(_sparse_tensor.lengths(spatial_shape))
        columns = 1 + len(self.spatial_shape)
        if features.ndim != 2 or indices.shape[1:] != (columns,) or indices.dtype != torch.int32:
            given = f"{list(features.shape)}, and {indices.dtype} {list(indices.shape)}"
            raise AssertionError(
                f"features and indices are {given}; they must be [N, C], and int32 [N, {columns}]"
            )
        self._features, self.indices, self.batch_size = features, indices, batch_size
        if _sparse_tensor.batch_size(self) < 1:
            raise AssertionError(f"batch_size is {batch_size}; it must be at least 1")
        self.indice_dict = {} if indice_dict is None else indice_dict
        self.grid, self.voxel_num = grid, voxel_num
        self.benchmark, self.force_algo = benchmark, force_algo
        # Programs copy these from one tensor to another.
        self.benchmark_record: dict[Any, Any] = {}
        self.thrust_allocator = self._timer = self.int8_scale = None

    @property
    def features(self) -> Any:
        return self._features

    @features.setter
    def features(self, _: Any) -> None:
        raise ValueError("features cannot be assigned; use x = x.replace_feature(features)")

    @property
    def is_quantized(self) -> Any:
        return self._features.is_quantized

    replace_feature = _spconv2.replace_feature

    def shadow_copy(self) -> Any:
        return self.replace_feature(self._features)

    def minus(self) -> Any:
        return self.replace_feature(-self._features)

    def __add__(self, other: Any) -> Any:
        added = other.features if isinstance(other, SparseConvTensor) else other
        return self.replace_feature(self._features + added)

    __radd__ = __add__

    def __repr__(self) -> str:
        return f"SparseConvTensor[shape={self._features.shape}]"
