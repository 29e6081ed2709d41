"""PAConv's scores, which weight each neighbour's features less its centre's."""

from __future__ import annotations

import torch

import inbounds

from ._derivatives import gradient
from ._fallback import Uncovered, is_eager
from ._outputs import store
from ._upstream import Tensor


def assign_scores(
    scores: Tensor, points: Tensor, centres: Tensor, indices: Tensor, aggregate: str = "sum"
) -> Tensor:
    """Upstream ignores `aggregate`, and gives 0 for a neighbour that is out of range."""
    if aggregate not in ("sum", "avg", "max") or points.ndim != 4 or scores.ndim != 4:
        raise Uncovered
    (items, size, kernels, channels), (_, groups, each, _) = points.shape, scores.shape
    is_absent = (indices < 0) | (indices >= size)
    indices = indices.masked_fill(is_absent, -1).int()
    scores = scores.to(points.dtype).masked_fill(is_absent[..., None], 0)
    kernel = torch.arange(kernels, dtype=torch.int32, device=indices.device)
    terms = kernel.add(indices[..., None], alpha=kernels).clamp_(min=-1).flatten(1, 2)
    own = inbounds.weighted_gather(points.flatten(1, 2).mT, terms, scores.flatten(1, 2), True)
    first = inbounds.weighted_gather(centres.flatten(2).mT, indices[..., :1], None, True)
    # Autograd would copy more for a change in place than that saves.
    add = (
        torch.Tensor.baddbmm
        if own.requires_grad or first.requires_grad or not is_eager()
        else torch.Tensor.baddbmm_
    )
    with torch.autocast(points.device.type, enabled=False):
        out = add(
            own.mT.reshape(items * groups, each, channels),
            scores.flatten(0, 1),
            first.mT.reshape(items * groups, kernels, channels),
            alpha=-1,
        )
    return out.view(items, groups, each, channels).permute(0, 3, 1, 2).contiguous()


def assign_score_withk_forward(
    points: Tensor,
    centres: Tensor,
    scores: Tensor,
    indices: Tensor,
    out: Tensor,
    *_: int,
    **__: int,
) -> None:
    store("out", out, assign_scores(scores, points, centres, indices))


@gradient("grad", "points", "centres", "scores", into="outputs")
def assign_score_withk_backward(
    grad: Tensor,
    points: Tensor,
    centres: Tensor,
    scores: Tensor,
    indices: Tensor,
    *outputs: Tensor,
    **_: int,
) -> None:
    points, centres, scores = inputs = [
        it.detach().requires_grad_() for it in (points, centres, scores)
    ]
    with torch.enable_grad():
        found = torch.autograd.grad(assign_scores(scores, points, centres, indices), inputs, grad)
    for out, own in zip(outputs, found):
        out += own
