"""What our layers and the replaced ones share."""

from __future__ import annotations

from typing import Any

from torch import Tensor


def weight_and_bias(layer: Any) -> tuple[Tensor, Tensor]:
    """A module's own lookup of a parameter takes a microsecond."""
    try:
        return layer._parameters["weight"], layer._parameters["bias"]
    except KeyError:
        # Pruning, parametrizations and replicas keep them elsewhere.
        return layer.weight, layer.bias
