"""The pools of spconv 2.x."""

from __future__ import annotations

from typing import Any

import torch

from inbounds.compat import _spconv2
from inbounds.compat._fallback import method

from .._shared import for_axes
from ._layer import AXES, Layer
from .modules import SparseModule


class _Pool(Layer):
    def __init__(
        self,
        ndim: int,
        kernel_size: Any = 3,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        indice_key: Any = None,
        subm: bool = False,
        algo: Any = None,
        record_voxel_count: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        stride = kernel_size if stride is None else stride
        self._set_window(ndim, kernel_size, stride, padding, dilation)
        self._set_options(subm, indice_key, algo, record_voxel_count)


class SparseMaxPool(_Pool):
    forward = method("spconv.SparseMaxPool.forward", _spconv2.max_pool)


class SparseAvgPool(_Pool):
    forward = method("spconv.SparseAvgPool.forward", _spconv2.average_pool)


class _WithAxes(_Pool):
    def __init__(
        self,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        dilation: Any = 1,
        indice_key: Any = None,
        algo: Any = None,
        record_voxel_count: bool = False,
        name: str | None = None,
    ) -> None:
        window = self._axes, kernel_size, stride, padding, dilation
        super().__init__(*window, indice_key, False, algo, record_voxel_count, name)


class _MaxPool(_WithAxes, SparseMaxPool):
    pass


class _AvgPool(_WithAxes, SparseAvgPool):
    pass


SparseMaxPool1d, SparseMaxPool2d, SparseMaxPool3d, SparseMaxPool4d = for_axes(
    _MaxPool, "SparseMaxPool", AXES
)
SparseAvgPool1d, SparseAvgPool2d, SparseAvgPool3d = for_axes(_AvgPool, "SparseAvgPool", AXES[:3])


def _batch_items(x: Any) -> list[Any]:
    return [x.features[x.indices[:, 0] == item] for item in range(x.batch_size)]


class SparseGlobalMaxPool(SparseModule):
    def forward(self, input: Any) -> Any:
        return torch.stack([rows.max(0)[0] for rows in _batch_items(input)])


class SparseGlobalAvgPool(SparseModule):
    def forward(self, input: Any) -> Any:
        """[B], since upstream keeps only the first channel."""
        return torch.stack([rows.mean(0)[0] for rows in _batch_items(input)])


__all__ = ["SparseGlobalAvgPool", "SparseGlobalMaxPool"]
__all__ += [name for name in dir() if name.startswith("Sparse") and name.endswith("d")]
