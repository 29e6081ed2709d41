"""What the derivatives of the gathers and of pooling in boxes save."""

from __future__ import annotations

from typing import Any

from ..._generated import calls
from .segments import SELECTIONS


def for_weights(values: Any, weights: Any) -> Any:
    """Only a derivative by the weights reads the values, which the caller may otherwise change."""
    from ..._pytorch.autograd import is_in_forward_mode, is_transforming

    if weights is None:
        return None
    return values if weights.requires_grad or is_in_forward_mode() or is_transforming() else None


def box_winners_again(reduce: str, **arguments: Any) -> Any:
    """For a call that was not asked for them."""
    if reduce not in SELECTIONS:
        return None
    return calls.pool_points_in_boxes(reduce=reduce, with_winners=True, **arguments)[2]
