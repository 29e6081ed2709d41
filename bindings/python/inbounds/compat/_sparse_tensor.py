"""What the sparse tensors of spconv and mmcv have in common, whoever defines their class."""

from __future__ import annotations

from typing import Any

import torch

import inbounds

from .._dispatch import is_recorded
from .._operators.sparse.memo import Memo
from ._upstream import Tensor


class Place:
    """The cells of some tensors, and the maps that their layers without a key may share.

    A model may edit `indices` in place, by routes that leave no trace, and upstream's next layer
    would see that. So maps are kept only for cells that a layer made, until a model reads them.
    """

    def __init__(self, cells: Tensor, is_private: bool = False) -> None:
        self.cells = cells
        self.maps = Memo(cells) if is_private else None

    def exposed(self) -> Tensor:
        self.maps = None
        return self.cells


def place_of(x: Any) -> Place:
    """Only a tensor that was unpickled may have no place yet.

    PyTorch 2.11's compiler takes the entry `indices` for the property, which would come back here.
    """
    state = x.__dict__
    place: Place = state["_place"] if "_place" in state else Place(state["indices"])
    return place


def _read_indices(x: Any) -> Tensor:
    return place_of(x).exposed()


def _write_indices(x: Any, cells: Tensor) -> None:
    x.__dict__.update(indices=cells, _place=Place(cells))


indices = property(_read_indices, _write_indices)


def row_count(x: Any) -> Any:
    return place_of(x).cells.shape[0]


def copied(x: Any) -> Any:
    """A shallow copy, in a fraction of a constructor's time."""
    made = object.__new__(type(x))
    made.__dict__ = x.__dict__.copy()
    return made


def move(x: Any, place: Place, spatial_shape: Any) -> None:
    state = x.__dict__
    state["indices"], state["_place"], state["spatial_shape"] = place.cells, place, spatial_shape


def lengths(values: Any) -> tuple[int, ...]:
    """Shapes arrive as lists, arrays and tensors."""
    return tuple(map(int, values.tolist() if hasattr(values, "tolist") else values))


def batch_size(x: Any) -> int:
    """Models pass `coors[-1, 0] + 1`. Reading that waits for the GPU, so copies of `x` keep it."""
    given = x.batch_size
    # Nothing tells whether an inference tensor was edited.
    if not isinstance(given, torch.Tensor) or given.is_inference() or is_recorded(torch):
        return int(given)
    known = x.__dict__.get("_batch_size")
    if known is None or known[0] is not given or known[1] != given._version:
        known = x.__dict__["_batch_size"] = given, given._version, int(given)
    return int(known[2])


def dense(self: Any, channels_first: bool = True) -> Tensor:
    features, grid = self.features, lengths(self.spatial_shape)
    cells = place_of(self).cells.to(features.device)
    merged = inbounds.sparse_to_dense(features, cells, batch_size(self), grid)
    whole = merged.view(*merged.shape[:2], *grid)
    return whole if channels_first else whole.movedim(1, -1).contiguous()


def from_dense(cls: Any, x: Tensor) -> Any:
    """From the cells of [B, *grid, C] that have a channel other than zero."""
    cells = x.ne(0).any(-1).nonzero()
    return cls(x[cells.unbind(1)], cells.int().contiguous(), x.shape[1:-1], x.shape[0])
