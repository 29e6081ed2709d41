"""The containers of spconv 2.x, and its layers that work on each row."""

from __future__ import annotations

from typing import Any

from torch import nn

from inbounds.compat import _spconv2

from .._shared import Sequence
from .core import SparseConvTensor

__all__ = [
    "RemoveGrid",
    "SparseBatchNorm",
    "SparseIdentity",
    "SparseModule",
    "SparseReLU",
    "SparseSequential",
    "ToDense",
    "assign_name_for_sparse_modules",
]


class SparseModule(nn.Module):  # type: ignore[misc]
    """`SparseSequential` gives a module of this class the tensor, and any other its features."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name, self._sparse_unique_name = name, ""


class SparseSequential(Sequence, SparseModule):
    def forward(self, input: Any) -> Any:
        return _spconv2.sequence(self, input, is_spconv_module, SparseConvTensor)


class _OnFeatures(nn.Module):  # type: ignore[misc]
    def forward(self, input: Any) -> Any:
        if isinstance(input, SparseConvTensor):
            return input.replace_feature(super().forward(input.features))
        return super().forward(input)


class SparseBatchNorm(_OnFeatures, nn.BatchNorm1d):  # type: ignore[misc]
    pass


class SparseSyncBatchNorm(_OnFeatures, nn.SyncBatchNorm):  # type: ignore[misc]
    pass


class SparseReLU(_OnFeatures, nn.ReLU):  # type: ignore[misc]
    pass


class SparseIdentity(_OnFeatures, nn.Identity):  # type: ignore[misc]
    pass


class ToDense(SparseModule):
    def forward(self, x: SparseConvTensor) -> Any:
        return x.dense()


class RemoveGrid(SparseModule):
    def forward(self, x: SparseConvTensor) -> SparseConvTensor:
        x.grid = None
        return x


def is_spconv_module(module: Any) -> bool:
    return isinstance(module, (SparseModule, SparseBatchNorm, SparseReLU))


def assign_name_for_sparse_modules(module: Any) -> None:
    for name, child in module.named_modules():
        if isinstance(child, SparseModule):
            child._sparse_unique_name = name
