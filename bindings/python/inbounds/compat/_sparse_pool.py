"""The max pooling of spconv and mmcv, which starts from 0 and gives every tie the gradient."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch.nn.functional import pad

from inbounds import SparseMap

from ._outputs import check_shape
from ._upstream import Tensor
from ._voxels import skipping_nan


def maximum_backward(features: Tensor, out: Tensor, d_out: Tensor, made: SparseMap[Any]) -> Tensor:
    check_shape("out", out, (len(made.links), features.shape[1]))
    check_shape("d_out", d_out, out.shape)
    # A link of -1 reads the row that this adds, which equals nothing.
    out, d_out = pad(out, (0, 0, 0, 1), value=math.nan), pad(d_out, (0, 0, 0, 1))
    total = torch.zeros_like(features, dtype=torch.promote_types(features.dtype, torch.float32))
    for readers in made.inverse().links.T.long():
        total += d_out[readers].masked_fill(out[readers] != features, 0)
    return total.to(features.dtype)


class _Maximum(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, features: Tensor, made: SparseMap[Any]) -> Tensor:
        # Done in place, this would lose its gradient under the compiler of PyTorch 2.11.
        out = made.pool(skipping_nan(features, "max"), "max").clamp(min=0)
        context.save_for_backward(features, out)
        context.map = made
        return out

    @staticmethod
    def backward(context: Any, d_out: Tensor) -> tuple[Tensor, None]:
        features, out = context.saved_tensors
        return maximum_backward(features, out, d_out, context.map), None


maximum = _Maximum.apply
