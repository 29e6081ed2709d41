"""The residual block of mmdetection3d's sparse networks, which in inference is two kernels."""

from __future__ import annotations

from typing import Any

from .._operators.sparse.conv import narrowed
from ._fallback import Uncovered
from ._sparse_fusion import is_fixed_norm, is_relu
from ._spconv2 import is_plain_convolution, with_norm
from ._upstream import Tensor


def _half(layer: Any, x: Any, norm: Any, residual: Tensor = None) -> Any:
    out = with_norm(layer, x, norm, True, residual)
    if out is None:
        raise Uncovered
    return out


def forward(self: Any, x: Any) -> Any:
    halves = (self.conv1, self.norm1), (self.conv2, self.norm2)
    is_plain = all(is_fixed_norm(norm) and is_plain_convolution(layer) for layer, norm in halves)
    if not (is_plain and self.downsample is None and is_relu(self.relu)):
        raise Uncovered
    if narrowed(x.features) is not x.features:
        # Autocast would leave the sum in the wider dtype of the input.
        raise Uncovered
    middle = _half(self.conv1, x, self.norm1)
    return _half(self.conv2, middle, self.norm2, x.features)
