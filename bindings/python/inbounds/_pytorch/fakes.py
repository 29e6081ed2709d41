"""What a shape function has in place of an `Adapter`. Its tensors have no values."""

from __future__ import annotations

from typing import Any

import torch

from .._arrays.torch import DTYPES

int32, int64, float32, float64 = torch.int32, torch.int64, torch.float32, torch.float64
least = torch.sym_min
code_of = DTYPES.get


def empty(like: Any, shape: Any, dtype: Any) -> Any:
    return like.new_empty(shape, dtype=dtype)


def unknown_length(least: int) -> Any:
    """One that depends on the data."""
    return torch.library.get_ctx().new_dynamic_size(min=least)
