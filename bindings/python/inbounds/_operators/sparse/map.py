"""The links of one sparse layer, built once for any number of convolutions and poolings."""

from __future__ import annotations

import sys
from typing import Any, Generic, Sequence, Union

from ..._arrays import Array
from ..._error import Error, Status
from ..._generated import calls
from ..points.segments import SELECTIONS
from .conv import narrowed, sparse_map_conv
from .geometry import along_axes, checked_grid, checked_length, dense_grid
from .memo import Memo
from .pool import sparse_map_pool

__all__ = ["SparseMap"]

# One number for all axes, or one for each.
PerAxis = Union[int, Sequence[int]]


class SparseMap(Generic[Array]):
    """Which input row each output row reads at each tap. Make one with a static method.

    Attributes:
        links: int32 [M, K], with -1 for no link. Do not change it.
        order: int32 [M, 2], the order in which the GPU visits the rows, or None.
        input_rows: N.
        cells, grid: Those of the input rows. Like `kernel`, they are None for `from_links`.
        new_cells, new_grid: Those of the output rows.
        kernel: The taps along each axis.
        found: With a capacity, int64 [1], the number of new cells. Otherwise None.
    """

    def __init__(
        self,
        links: Array,
        order: Array | None,
        input_rows: int,
        kernel: tuple[int, ...] | None = None,
        old: tuple[Any, Any] = (None, None),
        new: tuple[Any, Any] = (None, None),
    ) -> None:
        self.links: Array = links
        self.order: Array | None = order
        self.input_rows, self.kernel = input_rows, kernel
        self.cells, self.grid = old
        self.new_cells, self.new_grid = new
        self.found: Array | None = None
        self._is_symmetric = False
        # An inverse has its source's tables, and not that map: a cycle would delay freeing both.
        self._reverse: tuple[Array, Array | None] | None = None
        self._memo = Memo(links)

    @staticmethod
    def submanifold(
        cells: Array, batch: int, grid: Sequence[int], kernel: PerAxis, dilation: PerAxis = 1
    ) -> SparseMap[Array]:
        """The map of a layer whose output rows are its input rows. It never waits.

        Args:
            cells: int32 or int64 [N, 1 + D]: each row's batch item, or -1 for padding, and then its
                position.
            batch: The number of batch items.
            grid: The grid's D lengths, for D from 1 to 4.
            kernel: The taps of the window, which is centred. They must be odd.
            dilation: The cells from one tap to the next.
        """
        grid = checked_grid(grid)
        kernel = along_axes("kernel", kernel, len(grid))
        dilation = along_axes("dilation", dilation, len(grid))
        links, order = calls.submanifold_links(cells, batch, grid, kernel, dilation)
        made = SparseMap(links, order, cells.shape[0], kernel, (cells, grid), (cells, grid))
        made._is_symmetric = True
        return made

    @staticmethod
    def strided(
        cells: Array,
        batch: int,
        grid: Sequence[int],
        kernel: PerAxis,
        stride: PerAxis = 1,
        padding: PerAxis = 0,
        dilation: PerAxis = 1,
        *,
        transposed: bool = False,
        new_grid: Sequence[int] | None = None,
        new_cells: Array | None = None,
        capacity: int | None = None,
    ) -> SparseMap[Array]:
        """The map of a layer with the windows of a dense convolution, or of a transposed one.

        Its new cells are those with a link, in ascending order. It waits for their number, unless
        `new_cells` or `capacity` is given. The first arguments are as for `submanifold`.

        Args:
            new_grid: The output's lengths, if not those that the dense convolution gives.
            new_cells: The output's cells, to choose them yourself.
            capacity: The number of output rows. Padding follows the new cells, and it is an error
                if they do not fit.
        """
        grid = checked_grid(grid)
        axes = len(grid)
        window = (
            along_axes("kernel", kernel, axes),
            along_axes("stride", stride, axes),
            along_axes("padding", padding, axes, 0),
            along_axes("dilation", dilation, axes),
        )
        if new_grid is None:
            new_grid = dense_grid(grid, *window, transposed)
            if any([length < 1 for length in new_grid]):
                raise Error(f"grid {grid} is too small for this layer, which would give {new_grid}")
        new_grid = along_axes("new_grid", new_grid, axes, 0)
        geometry, found = (batch, grid, new_grid, *window), None
        if capacity is not None:
            if new_cells is not None:
                raise Error("new_cells and capacity are both given; each sets the output rows")
            new_cells, found = calls.sparse_cells_padded(cells, *geometry, capacity, transposed)
        elif new_cells is None:
            new_cells = calls.sparse_cells(cells, *geometry, transposed)
        links, order = calls.sparse_links(cells, new_cells, *geometry, transposed)
        ends = (cells, grid), (new_cells, new_grid)
        made = SparseMap(links, order, cells.shape[0], window[0], *ends)
        made.found = found
        return made

    @staticmethod
    def from_links(links: Array, input_rows: int) -> SparseMap[Array]:
        """A map of your own int32 [M, K] links, which must not change afterwards.

        For an inverse or a gradient, no two rows may have the same link at the same tap.
        """
        if len(getattr(links, "shape", ())) != 2:
            raise Error("links must be an array with 2 axes: [M, K]", Status.SHAPE)
        return SparseMap(links, None, checked_length("input_rows", input_rows, 0))

    def inverse(self) -> SparseMap[Array]:
        """The same links from the output rows back to the input rows. It never waits."""
        return self._memo.get("inverse", self._inverted)

    def conv(
        self,
        features: Array,
        weight: Array,
        *,
        scale: Array | None = None,
        bias: Array | None = None,
        residual: Array | None = None,
        relu: bool = False,
    ) -> Array:
        """`sparse_conv` of [N, I] features with a weight of [O, K, I] or [O, *kernel, I]."""
        self._check_rows(features)
        taps = getattr(weight, "shape", ())[1:-1]
        if taps != self.kernel and len(taps) > 1 and self.kernel is not None:
            message = f"weight has shape {list(weight.shape)}, but the kernel is {self.kernel}"
            raise Error(message, Status.SHAPE)
        reverse = order = None
        if not self._is_symmetric and _needs_gradient(features):
            reverse, order = self._reversed()
        return sparse_map_conv(
            narrowed(features),
            weight,
            self.links,
            self.order,
            reverse,
            order,
            self._is_symmetric,
            False,
            scale,
            bias,
            None if residual is None else narrowed(residual),
            relu,
        )

    def pool(self, features: Array, reduce: str) -> Array:
        """The "sum", "mean", "max" or "min" of the rows that each output row is linked to."""
        self._check_rows(features)
        if not _needs_gradient(features):
            return calls.sparse_pool(features, self.links, reduce)[0]
        notes = reduce in tuple(SELECTIONS), reduce == "mean"
        return sparse_map_pool(features, self.links, self._reversed()[0], reduce, *notes)[0]

    def _check_rows(self, features: Array) -> None:
        shape = getattr(features, "shape", None)
        if shape is not None and (len(shape) != 2 or shape[0] != self.input_rows):
            rule = f"it must be [{self.input_rows}, C], with a row for each of the map's input rows"
            raise Error(f"features has shape {list(shape)}; {rule}", Status.SHAPE)

    def _reversed(self) -> tuple[Array, Array | None]:
        if self._reverse is not None:
            return self._reverse
        inverse = self.inverse()
        return inverse.links, inverse.order

    def _inverted(self) -> SparseMap[Array]:
        links, order = self._reverse or calls.reverse_links(self.links, self.input_rows)
        ends = (self.new_cells, self.new_grid), (self.cells, self.grid)
        made = SparseMap(links, order, self.links.shape[0], self.kernel, *ends)
        made._reverse = self.links, self.order
        return made


def _needs_gradient(features: Any) -> bool:
    return getattr(features, "requires_grad", False) and sys.modules["torch"].is_grad_enabled()
