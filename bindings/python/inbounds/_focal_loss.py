"""Sigmoid focal loss."""

from __future__ import annotations

from functools import partial

from . import _native
from ._arguments import choice, real
from ._arrays import Adapter, Array, Descriptor, adapter_for, matrix_shape
from ._dispatch import dispatched

_LABELS = {"zero_based": _native.ZERO_BASED, "one_based": _native.ONE_BASED}


@dispatched
def sigmoid_focal_loss(
    logits: Array,
    targets: Array,
    gamma: float = 2.0,
    alpha: float = 0.25,
    *,
    weight: Array | None = None,
    labels: str = "zero_based",
) -> Array:
    """The focal loss of each logit, with a gradient for `logits`.

    With p = sigmoid(logit), a target's column has -alpha (1 - p)^gamma ln(p), and any other column
    -(1 - alpha) p^gamma ln(1 - p).

    Args:
        logits: Floating-point [N, C].
        targets: int32 or int64 [N].
        gamma: From 0 to 1e6.
        alpha: From 0 to 1.
        weight: Floating-point [C]. A row is multiplied by its target's weight, or by 1 if it is
            background. It must not require a gradient.
        labels: With "zero_based", as in mmcv, target c is column c. With "one_based", as in
            maskrcnn-benchmark, target c + 1 is column c, and a negative one gives its row no loss.
            Any other target is the background.

    Returns:
        [N, C], with the dtype of `logits`, or float32 for half-precision ones under autocast.
    """
    arrays = adapter_for("logits", logits)
    logits, options = arrays.under_autocast(logits), _options(labels, gamma, alpha)
    inputs = (logits, targets) if weight is None else (logits, targets, weight)
    forward = partial(_launch, arrays, options, None, *inputs)

    def backward(grad_loss: Array, *saved: Array) -> Array:
        return _launch(arrays, options, arrays.describe("grad_loss", grad_loss), *saved)

    if weight is not None:
        # Autograd hides from the forward pass that a gradient is wanted.
        arrays.describe("weight", weight)
        arrays.refuse_gradient("weight", weight)
    return arrays.with_gradient(logits, forward, backward, *inputs)


@dispatched
def sigmoid_focal_loss_backward(
    logits: Array,
    targets: Array,
    grad_loss: Array,
    gamma: float = 2.0,
    alpha: float = 0.25,
    *,
    weight: Array | None = None,
    labels: str = "zero_based",
) -> Array:
    """The gradient of the logits of `sigmoid_focal_loss`, for use without autograd.

    `grad_loss` and the result have the shape and dtype of `logits`. The result has no gradient.
    """
    arrays = adapter_for("logits", logits)
    upstream = arrays.describe("grad_loss", grad_loss)
    return _launch(arrays, _options(labels, gamma, alpha), upstream, logits, targets, weight)


def _options(labels: str, gamma: float, alpha: float) -> tuple[int, float, float]:
    return choice("labels", labels, _LABELS), real("gamma", gamma), real("alpha", alpha)


def _launch(
    arrays: Adapter,
    options: tuple[int, float, float],
    upstream: Descriptor | None,
    logits: Array,
    targets: Array,
    weight: Array | None = None,
) -> Array:
    described = arrays.describe("logits", logits)
    out = arrays.empty(logits, matrix_shape("logits", described), logits.dtype)
    _native.sigmoid_focal_loss(
        described,
        arrays.describe("targets", targets),
        None if weight is None else arrays.describe("weight", weight),
        upstream,
        *options,
        arrays.describe("out", out),
        arrays.stream(logits),
    )
    return out
