"""Which of PyTorch's modules padding rows cannot disturb."""

from __future__ import annotations

from typing import Any

import torch
from torch import nn

# By exact type, since a subclass may do anything.
_ROW_WISE = frozenset(
    getattr(nn, name)
    for name in """CELU Dropout ELU GELU GroupNorm Hardsigmoid Hardswish Hardtanh Identity LeakyReLU
    Linear Mish PReLU ReLU ReLU6 SELU SiLU Sigmoid Softplus Softsign Tanh""".split()
)


def uses_batch_statistics(norm: nn.BatchNorm1d) -> bool:
    return bool(norm.training or norm.running_mean is None)


def is_row_wise(module: Any) -> bool:
    kind = type(module)
    if kind in (nn.BatchNorm1d, nn.SyncBatchNorm):
        return not uses_batch_statistics(module)
    if kind is nn.Sequential:
        return all([is_row_wise(child) for child in module])
    if kind is nn.LayerNorm:
        return len(module.normalized_shape) == 1
    if kind in (nn.Softmax, nn.LogSoftmax):
        return module.dim in (1, -1)
    return kind in _ROW_WISE or module is torch.relu or module is nn.functional.relu
