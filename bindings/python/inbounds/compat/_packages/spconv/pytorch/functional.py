"""Sums of tensors whose cells differ."""

from __future__ import annotations

from typing import Any, Sequence

import torch

import inbounds

from .core import SparseConvTensor


def check_alike(tensors: Sequence[Any]) -> None:
    forms = [(x.spatial_shape, int(x.batch_size), x.features.shape[1]) for x in tensors]
    if any(form != forms[0] for form in forms):
        raise AssertionError(f"the tensors' shapes, batch sizes and channels differ: {forms}")


def sparse_add(*tensors: Any) -> SparseConvTensor:
    """The sum over the union of their cells, in ascending order."""
    check_alike(tensors)
    features, cells = torch.cat([x.features for x in tensors]), [x.indices for x in tensors]
    sums, union, *_ = inbounds.scatter(features, torch.cat(cells), "sum")
    out = SparseConvTensor(sums, union, tensors[0].spatial_shape, tensors[0].batch_size)
    # The maps of a tensor still hold if the sum has its rows.
    out.indice_dict = next((x.indice_dict for x in tensors if torch.equal(x.indices, union)), {})
    return out


sparse_add_hash_based = sparse_add
