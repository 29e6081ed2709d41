"""The focal loss. mmcv's classes count from 0, and those of the older extensions from 1."""

from __future__ import annotations

import torch

import inbounds

from .. import _native
from .._arguments import real
from .._arrays import torch as _torch
from .._generated.calls import LABELS
from ._derivatives import gradient
from ._fallback import Uncovered, is_eager
from ._upstream import Tensor


def _zero_based(target: Tensor, input: Tensor) -> Tensor:
    """To mmcv, a negative target is the background. One above the background is an error there."""
    return torch.threshold(target, -1, input.shape[-1])


def each_of_mmcv(
    input: Tensor,
    target: Tensor,
    gamma: float = 2.0,
    alpha: float = 0.25,
    weight: Tensor = None,
    reduction: str = "mean",
) -> Tensor:
    """For mmcv's wrapper, as mmdetection calls it. Autocast would widen a narrower input."""
    is_plain = reduction == "none" and weight is None and target.dtype == torch.int64
    if not (is_plain and input.ndim == 2 and input.element_size() > 2 and is_eager()):
        raise Uncovered
    return inbounds.sigmoid_focal_loss(input, _zero_based(target, input), gamma, alpha)


def zero_based_into(
    out: Tensor,
    input: Tensor,
    target: Tensor,
    weight: Tensor,
    grad_loss: Tensor | None,
    gamma: float,
    alpha: float,
) -> None:
    """mmcv's loss, or with `grad_loss` its gradient."""
    target = _zero_based(target, input)
    logits, targets = _torch.describe("input", input), _torch.describe("target", target)
    weights = _torch.describe("weight", weight) if weight.numel() else None
    options = LABELS["zero_based"], real("gamma", gamma), real("alpha", alpha), False, 0
    rest = *options, _torch.describe_out("output", out), _torch.stream(input)
    if grad_loss is None:
        _native.sigmoid_focal_loss(logits, targets, weights, *rest)
    else:
        upstream = _torch.describe("grad_loss", grad_loss)
        _native.sigmoid_focal_loss_backward(logits, targets, weights, upstream, *rest)


def _known(targets: Tensor, logits: Tensor) -> Tensor:
    """To the older extensions, a target above the last class is the background."""
    return targets.masked_fill(targets > logits.shape[-1], 0)


def _poisoned(result: Tensor, logits: Tensor) -> Tensor:
    """Upstream gives NaN for a logit that is not finite, even in an ignored row."""
    return result.add_(logits, alpha=0)


def loss(logits: Tensor, targets: Tensor, num_classes: int, gamma: float, alpha: float) -> Tensor:
    targets = _known(targets, logits)
    losses = inbounds.sigmoid_focal_loss(logits, targets, gamma, alpha, labels="one_based")
    return _poisoned(losses, logits)


@gradient("logits", "d_losses")
def loss_backward(
    logits: Tensor, targets: Tensor, d_losses: Tensor, num_classes: int, gamma: float, alpha: float
) -> Tensor:
    # Under autocast, the loss was wider than the logits.
    wide, targets = logits.to(d_losses.dtype), _known(targets, logits)
    d_logits = inbounds.sigmoid_focal_loss_backward(
        wide, targets, d_losses, gamma, alpha, labels="one_based"
    )
    return _poisoned(d_logits, wide).to(logits.dtype)
