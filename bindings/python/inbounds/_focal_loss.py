"""Sigmoid focal loss."""

from __future__ import annotations

from typing import Tuple

from . import _native
from ._arguments import choice, ignored_label, real
from ._arrays import Adapter, Array, Descriptor, adapter_for, matrix_shape
from ._dispatch import dispatched

_LABELS = {"zero_based": _native.ZERO_BASED, "one_based": _native.ONE_BASED}
# The labels, gamma, alpha and the ignored label.
Options = Tuple[int, float, float, Tuple[bool, int]]


@dispatched
def sigmoid_focal_loss(
    logits: Array,
    targets: Array,
    gamma: float = 2.0,
    alpha: float = 0.25,
    *,
    weight: Array | None = None,
    labels: str = "zero_based",
    ignore_index: int | None = None,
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
        labels: With "zero_based", as in mmcv, target c is column c, and C is the background.
            With "one_based", as in maskrcnn-benchmark, target c + 1 is column c, 0 is the
            background, and a negative one gives its row no loss. Any other target is an error.
        ignore_index: A row with this target has no loss and no gradient.

    Returns:
        [N, C], with the dtype of `logits`, or float32 for half-precision ones under autocast.
    """
    arrays = adapter_for("logits", logits)
    logits = arrays.under_autocast(logits)
    if weight is not None:
        arrays.refuse_gradient("weight", weight)
    if arrays.is_tracked(logits):
        return arrays.recorded(sigmoid_focal_loss)(
            logits=logits,
            targets=targets,
            gamma=gamma,
            alpha=alpha,
            weight=weight,
            labels=labels,
            ignore_index=ignore_index,
        )
    options = _options(labels, gamma, alpha, ignore_index)
    return _launch(arrays, options, None, logits, targets, weight)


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
    ignore_index: int | None = None,
) -> Array:
    """The gradient of the logits of `sigmoid_focal_loss`, for use without autograd.

    `grad_loss` and the result have the shape and dtype of `logits`. It has no derivative.
    """
    arrays = adapter_for("logits", logits)
    is_tracked = arrays.is_tracked
    if is_tracked(logits) or is_tracked(grad_loss) or (weight is not None and is_tracked(weight)):
        return arrays.recorded(sigmoid_focal_loss_backward)(
            logits=logits,
            targets=targets,
            grad_loss=grad_loss,
            gamma=gamma,
            alpha=alpha,
            weight=weight,
            labels=labels,
            ignore_index=ignore_index,
        )
    options = _options(labels, gamma, alpha, ignore_index)
    return _launch(
        arrays, options, arrays.describe("grad_loss", grad_loss), logits, targets, weight
    )


def _options(labels: str, gamma: float, alpha: float, ignore_index: int | None) -> Options:
    code = choice("labels", labels, _LABELS)
    return code, real("gamma", gamma), real("alpha", alpha), ignored_label(ignore_index)


def _launch(
    arrays: Adapter,
    options: Options,
    upstream: Descriptor | None,
    logits: Array,
    targets: Array,
    weight: Array | None,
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
