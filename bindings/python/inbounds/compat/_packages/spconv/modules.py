"""The tensor and the containers of spconv 1.x."""

from __future__ import annotations

from typing import Any

from torch import nn

from inbounds.compat import _spconv1

from . import _shared

__all__ = ["RemoveGrid", "SparseConvTensor", "SparseModule", "SparseSequential", "ToDense"]


class SparseConvTensor(_shared.Tensor):
    def __init__(
        self, features: Any, indices: Any, spatial_shape: Any, batch_size: int, grid: Any = None
    ) -> None:
        self.features, self.indices = features, indices
        self.spatial_shape, self.batch_size, self.grid = spatial_shape, batch_size, grid
        self.indice_dict = {}

    sparity = property(_spconv1.sparity)


class SparseModule(nn.Module):  # type: ignore[misc]
    """`SparseSequential` gives a module of this class the tensor, and any other its features."""


def is_spconv_module(module: Any) -> bool:
    return isinstance(module, SparseModule)


class SparseSequential(_shared.Sequence, SparseModule):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._sparity_dict: dict[str, float] = {}

    @property
    def sparity_dict(self) -> dict[str, float]:
        return self._sparity_dict

    def forward(self, input: Any) -> Any:
        return _spconv1.sequence(self, input, SparseModule, SparseConvTensor)


class ToDense(SparseModule):
    def forward(self, x: SparseConvTensor) -> Any:
        return x.dense()


class RemoveGrid(SparseModule):
    def forward(self, x: SparseConvTensor) -> SparseConvTensor:
        x.grid = None
        return x
