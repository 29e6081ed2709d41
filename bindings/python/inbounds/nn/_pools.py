"""Pooling layers."""

from __future__ import annotations

from typing import Hashable

from .._operators.sparse.map import PerAxis
from ._module import Module, check_input, checked_kernel, described
from ._strided import Strided
from ._tensor import SparseTensor, placed


class _Pool(Strided, Module):
    _reduce: str

    def __init__(
        self,
        kernel_size: PerAxis,
        stride: PerAxis | None = None,
        padding: PerAxis = 0,
        dilation: PerAxis = 1,
        *,
        axes: int | None = None,
        key: Hashable = None,
        capacity: int | None = None,
    ) -> None:
        """As for `Conv`, except that the stride is the kernel's size unless it is given."""
        super().__init__()
        self.kernel_size = checked_kernel(kernel_size, axes)
        stride = self.kernel_size if stride is None else stride
        self._set_window(stride, padding, dilation, key, capacity)

    def forward(self, x: SparseTensor) -> SparseTensor:
        check_input(x, len(self.kernel_size))
        links, sites, keyed = self._step(x)
        return placed(links.pool(x.padded_features, self._reduce), sites, keyed)

    def extra_repr(self) -> str:
        return described(self, "kernel_size", "stride", "padding", "dilation", "key", "capacity")


class MaxPool(_Pool):
    """The greatest of the rows in each window. Cells without a row do not count as zeros."""

    _reduce = "max"


class AvgPool(_Pool):
    """The mean of the rows in each window. Cells without a row do not count as zeros."""

    _reduce = "mean"
