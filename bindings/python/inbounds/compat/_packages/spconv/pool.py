"""The max pooling of spconv 1.x."""

from __future__ import annotations

from typing import Any

from inbounds.compat import _spconv1
from inbounds.compat._fallback import method

from ._shared import Window, for_axes
from .modules import SparseModule

__all__ = ["SparseMaxPool2d", "SparseMaxPool3d"]


class SparseMaxPool(Window, SparseModule):
    def __init__(
        self,
        ndim: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        subm: bool = False,
    ) -> None:
        super().__init__()
        self._set_window(ndim, kernel_size, stride, padding, dilation)
        self.subm = subm

    forward = method("spconv.SparseMaxPool.forward", _spconv1.max_pool)


class _MaxPool(SparseMaxPool):
    def __init__(
        self, kernel_size: Any, stride: Any = 1, padding: Any = 0, dilation: Any = 1
    ) -> None:
        super().__init__(self._axes, kernel_size, stride, padding, dilation)


SparseMaxPool2d, SparseMaxPool3d = for_axes(_MaxPool, "SparseMaxPool", (2, 3))
