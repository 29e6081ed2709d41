"""What the layers that make new cells share."""

from __future__ import annotations

from typing import Any, Hashable, Mapping, Tuple

from torch import Tensor

from .._operators.sparse.geometry import along_axes, checked_length
from .._operators.sparse.map import PerAxis, SparseMap
from ._sites import Sites
from ._tensor import SparseTensor

# A layer's map, and the `sites` and `keyed` of its output.
Step = Tuple[SparseMap[Tensor], Sites, Mapping[Any, Any]]


class Strided:
    """A part of a layer that has a `kernel_size`."""

    kernel_size: tuple[int, ...]

    def _set_window(
        self,
        stride: PerAxis,
        padding: PerAxis,
        dilation: PerAxis,
        key: Hashable,
        capacity: int | None,
    ) -> None:
        axes = len(self.kernel_size)
        self.stride = along_axes("stride", stride, axes)
        self.padding = along_axes("padding", padding, axes, 0)
        self.dilation = along_axes("dilation", dilation, axes)
        self.key = key
        self.capacity = None if capacity is None else checked_length("capacity", capacity, 0)

    def _step(self, x: SparseTensor) -> Step:
        return self._step_to(x, False, None)

    def _step_to(self, x: SparseTensor, transposed: bool, new_grid: tuple[int, ...] | None) -> Step:
        sites, window = (
            x.sites.owned(),
            (self.kernel_size, self.stride, self.padding, self.dilation),
        )
        made, new_sites = sites.strided(*window, transposed, new_grid, self.capacity)
        keyed = x.keyed if self.key is None else {**x.keyed, self.key: (made, sites, new_sites)}
        return made, new_sites, keyed
