"""Where the rows of a sparse tensor lie, with the maps that layers have built from there."""

from __future__ import annotations

from typing import Any, Sequence

import torch
from torch import Tensor, int32, int64

from .._dispatch import is_recorded
from .._error import Error, Status
from .._operators.sparse.geometry import checked_grid, checked_length
from .._operators.sparse.map import SparseMap
from .._operators.sparse.memo import Memo

Lengths = Sequence[int]


class Sites:
    """Cells in a batch of grids. They are either lent or owned.

    A model can reach lent cells, and an edit through `.data`, NumPy or a graph's replay leaves no
    trace. So maps are kept only for owned cells, which are a copy that no model holds.

    Attributes:
        cells, batch, grid, padded: As given. Never change owned cells, nor hand them to a model.
        origin: The same object for two sites only if their cells are sure to be equal.
    """

    def __init__(self, cells: Tensor, batch: int, grid: Lengths, padded: bool = False) -> None:
        """Lent sites, which refer to `cells` and see its edits."""
        self.grid = checked_grid(grid)
        if not isinstance(cells, Tensor) or cells.dtype not in (int32, int64):
            raise Error("cells must be a tensor of int32 or int64", Status.DTYPE)
        if cells.ndim != 2 or cells.shape[1] != 1 + len(self.grid):
            rule = f"it must be [N, {1 + len(self.grid)}] for a grid of {self.grid}"
            raise Error(f"cells has shape {list(cells.shape)}; {rule}", Status.SHAPE)
        self.cells, self.origin = cells, cells
        self.batch, self.padded = checked_length("batch", batch, 0), padded
        self._memo: Memo | None = None

    def owned(self) -> Sites:
        """These if they can keep maps, or else a copy as they are now, which can."""
        if self._memo is not None and self._memo.can_keep():
            return self
        is_checked = self.padded or self._memo is not None
        cells = self.cells.clone() if is_checked else _without_padding(self.cells)
        copy = Sites(cells, self.batch, self.grid, self.padded)
        if self._memo is not None:
            copy.origin = self.origin
        return copy._own()

    def lent(self) -> Sites:
        """These, or if they are owned, a copy whose cells a model may have."""
        if self._memo is None:
            return self
        return Sites(self.cells.clone(), self.batch, self.grid, self.padded)

    def submanifold(self, kernel: Lengths, dilation: Lengths) -> SparseMap[Tensor]:
        """As `SparseMap.submanifold`, with tuples. Owned sites build each map once."""
        arguments = self.cells, self.batch, self.grid, kernel, dilation
        if self._memo is None:
            return SparseMap.submanifold(*arguments)
        return self._memo.get((kernel, dilation), SparseMap.submanifold, *arguments)

    def owned_with_submanifold(
        self, kernel: Lengths, dilation: Lengths
    ) -> tuple[Sites, SparseMap[Tensor]]:
        """`owned`, and their `submanifold`. Sites that have kept that map are known to be owned."""
        kept = None if self._memo is None else self._memo.find((kernel, dilation))
        if kept is not None:
            return self, kept
        sites = self.owned()
        return sites, sites.submanifold(kernel, dilation)

    def strided(
        self,
        kernel: Lengths,
        stride: Lengths,
        padding: Lengths,
        dilation: Lengths,
        transposed: bool = False,
        new_grid: Lengths | None = None,
        capacity: int | None = None,
    ) -> tuple[SparseMap[Tensor], Sites]:
        """Likewise for `SparseMap.strided`, with the owned sites of its output."""
        layer = kernel, stride, padding, dilation, transposed, new_grid, capacity
        if self._memo is None:
            return self._strided(*layer)
        return self._memo.get(layer, self._strided, *layer)

    def _strided(self, *layer: Any) -> tuple[SparseMap[Tensor], Sites]:
        *window, transposed, new_grid, capacity = layer
        options = {"transposed": transposed, "new_grid": new_grid, "capacity": capacity}
        made = SparseMap.strided(self.cells, self.batch, self.grid, *window, **options)
        return made, Sites(made.new_cells, self.batch, made.new_grid, capacity is not None)._own()

    def _own(self) -> Sites:
        self._memo = Memo(self.cells)
        return self


def _without_padding(cells: Tensor) -> Tensor:
    """A copy in which padding is out of range, for a tensor that does not guard against it."""
    is_padding = cells == -1
    if not cells.is_cuda and not is_recorded(torch) and is_padding[:, 0].any():
        message = "cells has a batch item of -1, which is padding; say padded=True"
        raise Error(message, Status.OUT_OF_RANGE)
    return cells.masked_fill(is_padding, -2)
