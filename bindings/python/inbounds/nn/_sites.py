"""Where the rows of a sparse tensor lie, with the maps that layers have built from there."""

from __future__ import annotations

from typing import Any, Sequence

from torch import Tensor, int32, int64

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
        origin: The same object for all sites whose rows stand for the same input rows.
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
        return self if self._memo is not None and self._memo.can_keep() else self._copy()._own()

    def lent(self) -> Sites:
        """These, or if they are owned, a copy whose cells a model may have."""
        return self if self._memo is None else self._copy()

    def submanifold(self, kernel: Lengths, dilation: Lengths) -> SparseMap[Tensor]:
        """As `SparseMap.submanifold`, with tuples. Owned sites build each map once."""
        arguments = self.cells, self.batch, self.grid, kernel, dilation
        if self._memo is None:
            return SparseMap.submanifold(*arguments)
        return self._memo.get((kernel, dilation), SparseMap.submanifold, *arguments)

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

    def _copy(self) -> Sites:
        copy = Sites(self.cells.clone(), self.batch, self.grid, self.padded)
        copy.origin = self.origin
        return copy

    def _own(self) -> Sites:
        self._memo = Memo(self.cells)
        return self
