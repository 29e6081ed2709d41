"""The modules of spconv 2.x that make or take a list of tensors."""

from __future__ import annotations

from typing import Any

import torch

from .._shared import Identity
from .functional import check_alike, sparse_add
from .modules import SparseModule


def _aligned_features(tensors: list[Any]) -> list[Any]:
    check_alike(tensors)
    features = [x.features for x in tensors]
    if len(set(map(len, features))) > 1:
        raise AssertionError("the tensors must have the same indices")
    return features


class JoinTable(Identity, SparseModule):
    def forward(self, input: list[Any]) -> Any:
        return input[0].replace_feature(torch.cat(_aligned_features(input), 1))


class AddTable(Identity, SparseModule):
    def forward(self, input: list[Any]) -> Any:
        return input[0].replace_feature(sum(_aligned_features(input)))


class AddTableMisaligned(Identity, SparseModule):
    def forward(self, input: list[Any]) -> Any:
        return sparse_add(*input)


class ConcatTable(SparseModule):
    def forward(self, input: Any) -> list[Any]:
        return [module(input) for module in self._modules.values()]

    def add(self, module: Any) -> ConcatTable:
        self.add_module(str(len(self._modules)), module)
        return self

    def input_spatial_size(self, out_size: Any) -> Any:
        return self._modules["0"].input_spatial_size(out_size)
