"""The residual block of mmdetection3d's sparse networks, which in inference is two kernels."""

from __future__ import annotations

from typing import Any

from .._operators.sparse.conv import narrowed
from ._fallback import Uncovered
from ._sparse_fusion import is_fixed_norm, is_relu
from ._spconv2 import is_plain_convolution, with_norm


def forward(self: Any, x: Any) -> Any:
    (first, first_norm), (second, second_norm) = steps = (
        (self.conv1, self.norm1),
        (self.conv2, self.norm2),
    )
    is_plain = all(is_fixed_norm(norm) and is_plain_convolution(layer) for layer, norm in steps)
    if not (is_plain and self.downsample is None and is_relu(self.relu)):
        raise Uncovered
    # Autocast would leave the sum in the wider dtype of the input.
    middle = with_norm(first, x, first_norm, True) if narrowed(x.features) is x.features else None
    out = None if middle is None else with_norm(second, middle, second_norm, True, x.features)
    if out is None:
        raise Uncovered
    return out
