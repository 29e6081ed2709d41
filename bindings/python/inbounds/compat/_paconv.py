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
    indices = indices.masked_fill(indices >= size, -1).clamp_(min=-1).int()
    scores = scores.to(points.dtype)
    kernel = torch.arange(kernels, dtype=torch.int32, device=indices.device)
    terms = kernel.add(indices[..., None], alpha=kernels).clamp_(min=-1).flatten(1, 2)
    own = inbounds.weighted_gather(points.flatten(1, 2).mT, terms, scores.flatten(1, 2), True)
    first = inbounds.weighted_gather(centres.flatten(2).mT, indices[..., :1], None, True)
    is_recorded = own.requires_grad or first.requires_grad or not is_eager()
    # Autograd would copy more for a change in place than that saves.
    add = torch.Tensor.baddbmm if is_recorded else torch.Tensor.baddbmm_
    with torch.autocast(points.device.type, enabled=False):
        out = add(
            own.mT.reshape(items * groups, each, channels),
            scores.masked_fill(indices[..., None] < 0, 0).flatten(0, 1),
            first.mT.reshape(items * groups, kernels, channels),
            alpha=-1,
        )
    out = out.view(items, groups * each, channels).mT
    if not is_recorded:
        # This transposes faster than PyTorch does, but its gradient would be slower.
        every = torch.arange(groups * each, dtype=torch.int32, device=indices.device)
        out = inbounds.weighted_gather(out, every[:, None].expand(items, -1, -1))
    return out.contiguous().view(items, channels, groups, each)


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
