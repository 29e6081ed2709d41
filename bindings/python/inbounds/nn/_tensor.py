"""Rows of features, each at a cell of a grid."""

from __future__ import annotations

from typing import Any, Callable, Mapping, Sequence

import torch
from torch import Tensor

from .._dispatch import is_recorded
from .._error import Error, Status
from .._generated.calls import sparse_to_dense
from ._row_wise import is_row_wise
from ._sites import Sites

_SAME_CELLS = "the two tensors must have the same cells, in the same order"


class SparseTensor:
    """Features [N, C] at cells [N, 1 + D], each a batch item and then a position in `grid`.

    With `padded`, the rows whose batch item is -1 are padding, whose features mean nothing.
    """

    def __init__(
        self, features: Tensor, cells: Tensor, batch: int, grid: Sequence[int], padded: bool = False
    ) -> None:
        self.sites = Sites(cells, batch, grid, padded)
        # For each key of an earlier layer: its map, and the sites of its input and its output.
        self.keyed: Mapping[Any, Any] = {}
        self.padded_features = self._checked(features)

    @staticmethod
    def from_dense(dense: Tensor) -> SparseTensor:
        """The cells of [B, C, *grid] that have a channel other than zero. It waits."""
        if not isinstance(dense, Tensor) or dense.ndim < 3:
            raise Error("dense must be a tensor of shape [B, C, *grid]", Status.SHAPE)
        cells = dense.ne(0).any(1).nonzero()
        features = dense.movedim(1, -1)[cells.unbind(1)]
        return SparseTensor(features, cells.int(), dense.shape[0], dense.shape[2:])

    @property
    def features(self) -> Tensor:
        if self.sites.padded:
            raise Error(
                "this tensor has padding rows, which would spoil any statistic of its features; "
                "use apply() or unpadded(), or take padded_features and mask"
            )
        return self.padded_features

    @features.setter
    def features(self, features: Tensor) -> None:
        self.padded_features = self._checked(features)

    @property
    def cells(self) -> Tensor:
        """They may be edited in place, so the next layer on this tensor builds its map anew."""
        self.sites = self.sites.lent()
        return self.sites.cells

    @cells.setter
    def cells(self, cells: Tensor) -> None:
        sites = Sites(cells, self.batch, self.grid, self.padded)
        _check_rows(self.padded_features, sites)
        self.sites = sites

    @property
    def batch(self) -> int:
        return self.sites.batch

    @property
    def grid(self) -> tuple[int, ...]:
        return self.sites.grid

    @property
    def padded(self) -> bool:
        return self.sites.padded

    @property
    def mask(self) -> Tensor:
        """bool [N], which is false for padding."""
        return self.sites.cells[:, 0] != -1

    def with_features(self, features: Tensor) -> SparseTensor:
        """Other features at the same cells."""
        return placed(self._checked(features), self.sites, self.keyed)

    def apply(self, module: Callable[[Tensor], Tensor]) -> SparseTensor:
        """`module` of the features. With padding, it must be known to treat each row apart."""
        if self.sites.padded and not is_row_wise(module):
            raise Error(
                f"{getattr(module, '__name__', type(module).__name__)} may mix padding rows with "
                "the others; use inbounds.nn.BatchNorm for batch statistics, or if it does not, "
                "x.with_features(module(x.padded_features))"
            )
        return self.with_features(module(without_junk(self)))

    def unpadded(self) -> SparseTensor:
        """Without its padding rows. It waits for their number."""
        if not self.padded:
            return self
        rows = self.mask.nonzero()[:, 0]
        features, cells = self.padded_features[rows], self.sites.cells[rows]
        return SparseTensor(features, cells, self.batch, self.grid)

    def dense(self) -> Tensor:
        """[B, C, *grid], with zeros where there is no row."""
        merged = sparse_to_dense(self.padded_features, self.sites.cells, self.batch, self.grid)
        return merged.view(*merged.shape[:2], *self.grid)

    def record_stream(self, stream: torch.cuda.Stream) -> None:
        """`Tensor.record_stream`, for all that a layer on that stream may read of this tensor."""
        tensors = [self.padded_features, self.sites.cells]
        for links, old_sites, _ in self.keyed.values():
            tensors += [links.links, links.order, old_sites.cells]
        for tensor in tensors:
            tensor.record_stream(stream)

    def __add__(self, other: SparseTensor) -> SparseTensor:
        if not isinstance(other, SparseTensor):
            return NotImplemented
        added = if_same_rows(other.padded_features, self.sites, other.sites)
        return placed(self.padded_features + added, self.sites, self.keyed)

    def __repr__(self) -> str:
        rows, channels = self.padded_features.shape
        where = f"batch={self.batch}, grid={self.grid}, padded={self.padded}"
        return f"SparseTensor(rows={rows}, channels={channels}, {where})"

    def _checked(self, features: Tensor) -> Tensor:
        _check_rows(features, self.sites)
        return features


def placed(features: Tensor, sites: Sites, keyed: Mapping[Any, Any]) -> SparseTensor:
    """A tensor of parts that are known to fit."""
    made = object.__new__(SparseTensor)
    made.padded_features, made.sites, made.keyed = features, sites, keyed
    return made


def if_same_rows(features: Tensor, ours: Sites, theirs: Sites, rule: str = _SAME_CELLS) -> Tensor:
    """`features`, if the two have the same cells. A mismatch raises, or where the answer cannot be
    waited for, makes the features NaN."""
    if (ours.batch, ours.grid, ours.padded) != (theirs.batch, theirs.grid, theirs.padded):
        raise Error(rule)
    if ours.origin is theirs.origin:
        return features
    if ours.cells.shape != theirs.cells.shape:
        raise Error(rule)
    are_equal = (ours.cells == theirs.cells).all()
    if is_recorded(torch) or (
        features.is_cuda and (ours.padded or torch.cuda.is_current_stream_capturing())
    ):
        return features.masked_fill(~are_equal, torch.nan)
    if not are_equal:
        raise Error(rule)
    return features


def without_junk(x: SparseTensor) -> Tensor:
    """The features, with zeros for padding if a parameter's gradient may sum over the rows."""
    if x.sites.padded and torch.is_grad_enabled():
        return x.padded_features.masked_fill(~x.mask[:, None], 0)
    return x.padded_features


def _check_rows(features: Tensor, sites: Sites) -> None:
    if not isinstance(features, Tensor):
        raise Error(f"features is a {type(features).__name__}; it must be a tensor")
    shape, rows = features.shape, sites.cells.shape[0]
    if len(shape) != 2 or shape[0] != rows:
        message = f"features has shape {list(shape)}; it must be [{rows}, C], like the cells"
        raise Error(message, Status.SHAPE)
