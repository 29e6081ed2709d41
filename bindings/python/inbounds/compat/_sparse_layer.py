"""The map of a layer of spconv or mmcv, as a tensor's `indice_dict` holds it."""

from __future__ import annotations

import functools
from typing import Any, Sequence

from inbounds import SparseMap

from .._operators.sparse.geometry import dense_grid
from . import _upstream
from ._sparse_pairs import pairs_of, submanifold_map
from ._sparse_tensor import Place, batch_size, lengths, place_of
from ._upstream import Tensor


def output_shape(layer: Any, grid: Sequence[int]) -> list[int]:
    window = layer.kernel_size, layer.stride, layer.padding
    if not getattr(layer, "transposed", False):
        return list(dense_grid(grid, *window, layer.dilation, False))
    # Upstream leaves the dilation out, and so drops the cells that only it reaches.
    undilated = dense_grid(grid, *window, [1] * len(grid), True)
    return [length + more for length, more in zip(undilated, layer.output_padding)]


class LayerMap:
    """A `SparseMap`, with the attributes of spconv 2's records, which unpacks as 1.x's tuples do.

    Upstream's own tables are made only if a program looks at them.
    """

    def __init__(self, layer: Any, x: Any, is_centred: bool = True) -> None:
        self.ksize, self.dilation, self.is_subm = layer.kernel_size, layer.dilation, layer.subm
        self.stride, self.padding = layer.stride, layer.padding
        self.algo = layer.__dict__.get("algo")
        self.spatial_shape = self.out_spatial_shape = x.spatial_shape
        self.old = self.new = place = place_of(x)
        cells, device = place.cells, x.features.device
        is_elsewhere = cells.device != device
        nearby = cells.to(device) if is_elsewhere else cells
        batch, grid = batch_size(x), lengths(x.spatial_shape)
        if self.is_subm:
            geometry = batch, grid, tuple(self.ksize), tuple(self.dilation), is_centred
            if place.maps is None or is_elsewhere:
                self.map = submanifold_map(nearby, *geometry)
            else:
                self.map = place.maps.get(geometry, submanifold_map, cells, *geometry)
            return
        self.out_spatial_shape = output_shape(layer, grid)
        if min(self.out_spatial_shape) < 1:
            kind = ValueError if _upstream.is_on_gpu(nearby) else RuntimeError
            raise kind(f"this layer would shrink {list(grid)} to {self.out_spatial_shape}")
        self.map = SparseMap.strided(
            nearby,
            batch,
            grid,
            self.ksize,
            self.stride,
            self.padding,
            self.dilation,
            transposed=layer.__dict__.get("transposed", False),
            new_grid=self.out_spatial_shape,
        )
        new_cells = self.map.new_cells
        self.new = Place(new_cells.to(cells.device) if is_elsewhere else new_cells, True)

    @property
    def indices(self) -> Tensor:
        return self.old.exposed()

    @property
    def out_indices(self) -> Tensor:
        return self.new.exposed()

    @functools.cached_property
    def _pairs(self) -> tuple[Tensor, Tensor]:
        return pairs_of(self.map)

    @property
    def indice_pairs(self) -> Tensor:
        return self._pairs[0]

    @property
    def indice_pair_num(self) -> Tensor:
        return self._pairs[1]

    @functools.cached_property
    def pair_fwd(self) -> Tensor:
        return self.map.links.T.clone().contiguous()

    @functools.cached_property
    def pair_bwd(self) -> Tensor:
        return self.map.inverse().links.T.clone().contiguous()

    def __getitem__(self, index: Any) -> Any:
        return (self.out_indices, self.indices, *self._pairs, self.spatial_shape)[index]
