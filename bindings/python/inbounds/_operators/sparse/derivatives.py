"""What the derivatives of sparse layers are made of. All of it takes PyTorch's tensors.

`tables` are the arguments of `sparse_map_conv` from `links` to `mirrored`. Inside a rule for
tangents, PyTorch's own operators drop those of an outer transform, so such steps are recorded.
"""

from __future__ import annotations

from typing import Any

from ..._arrays import adapter_for
from ..._generated.calls import (
    reverse_links,
    sparse_conv_backward_weight,
    sparse_pool,
    sparse_pool_backward,
)
from ..points.segments import SELECTIONS
from .conv import sparse_map_conv


def conv_adjoint(grad: Any, weight: Any, rows: int, tables: tuple[Any, ...]) -> Any:
    """Takes the gradient of the sums back to `rows` input rows."""
    links, order, reverse, reverse_order, symmetric, mirrored = tables
    weight = weight.transpose(0, -1)
    if symmetric:
        return sparse_map_conv(grad, weight, links, order, None, None, True, not mirrored)
    if reverse is None:
        reverse, reverse_order = reverse_links(links, rows)
    return sparse_map_conv(grad, weight, reverse, reverse_order, links, order, False, mirrored)


def conv_gradients(
    grad: Any,
    rectified: Any,
    features: Any,
    weight: Any,
    scale: Any,
    tables: tuple[Any, ...],
    *needs: bool,
) -> tuple[Any, ...]:
    """Those of the features, weight, scale, bias and residual, each if it `needs` one."""
    import torch

    needs_features, needs_weight, needs_scale, needs_bias, needs_residual = needs
    grad = gated(grad, rectified)
    of_features = of_weight = of_scale = of_bias = None
    if needs_features:
        of_sums = grad if scale is None else (grad * scale).to(grad.dtype)
        of_features = conv_adjoint(of_sums, weight, features.shape[0], tables)
    if needs_weight or needs_scale:
        # The sums are linear in the weight, so this serves the scale too, and none need be kept.
        unscaled = sparse_conv_backward_weight(features, tables[0], grad, tables[-1])
        if needs_scale:
            of_scale = (unscaled * weight.flatten(1, -2).to(grad.dtype)).sum((1, 2))
        if needs_weight:
            of_weight = unscaled if scale is None else unscaled * scale[:, None, None]
            of_weight = of_weight.reshape(weight.shape)
    if needs_bias:
        of_bias = grad.sum(0, dtype=torch.promote_types(grad.dtype, torch.float32))
    return of_features, of_weight, of_scale, of_bias, grad if needs_residual else None


def gated(values: Any, rectified: Any) -> Any:
    """Zero where a ReLU gave zero. `rectified` is its result, or None if there was no ReLU."""
    return values if rectified is None else values.masked_fill(rectified <= 0, 0)


def as_output(term: Any, rectified: Any, features: Any, links: Any) -> Any:
    """A term of the tangent, [O] or [M, O], as it reaches the result of a convolution."""
    rectified = None if rectified is None else rectified.detach()
    return spread_and_gate(term, rectified, links.shape[0], features.dtype)


def spread_and_gate(term: Any, rectified: Any, rows: int, dtype: Any) -> Any:
    arrays = adapter_for("term", term)
    if arrays.is_tracked(term):
        return arrays.recorded(spread_and_gate)(
            term=term, rectified=rectified, rows=rows, dtype=dtype
        )
    return gated(term.expand(rows, -1).to(dtype, copy=True), rectified)


def pool_winners(features: Any, links: Any, reduce: str) -> Any:
    """Finds them again, for a call that was not asked for them."""
    if reduce not in SELECTIONS:
        return None
    return sparse_pool(features.detach(), links, reduce, with_winners=True)[1]


def pool_counts(links: Any, reduce: str) -> Any:
    return (links >= 0).sum(1, dtype=links.dtype) if reduce == "mean" else None


def pool_adjoint(
    grad: Any, rows: int, links: Any, reverse: Any, reduce: str, winners: Any, counts: Any
) -> Any:
    if reverse is None:
        reverse = reverse_links(links, rows, with_order=False)[0]
    return sparse_pool_backward(grad, reverse, reduce, winners, counts)


def pool_as_before(features: Any, links: Any, reduce: str, winners: Any) -> Any:
    """Pooling as a linear map: a selection takes the taps that won before."""
    if reduce in SELECTIONS:
        return at_winning_taps(features, links, winners)
    return sparse_pool(features, links, reduce)[0]


def at_winning_taps(features: Any, links: Any, winners: Any) -> Any:
    """Each channel of the row at each window's winning tap, or 0 where that has no link."""
    import torch

    arrays = adapter_for("features", features)
    if arrays.is_tracked(features):
        return arrays.recorded(at_winning_taps)(features=features, links=links, winners=winners)
    # A value out of range was reported when it was first read. Here it must only stay in bounds.
    rows = links.gather(1, winners.long().clamp(0, links.shape[1] - 1))
    padded = torch.nn.functional.pad(features, (0, 0, 1, 0))
    return padded.gather(0, rows.long().clamp(-1, features.shape[0] - 1) + 1)


def unpool_adjoint(
    grad: Any, rows: int, reverse: Any, reduce: str, winners: Any, counts: Any
) -> Any:
    """The adjoint of `sparse_pool_backward`, whose counts need not be those of the links."""
    links = reverse_links(reverse, rows, with_order=False)[0]
    if reduce != "mean":
        return pool_as_before(grad, links, reduce, winners)
    return sparse_pool(grad, links, "sum")[0] / counts.clamp(min=1)[:, None]
