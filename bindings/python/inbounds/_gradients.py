"""The gradients of the registered operators.

Each function takes the arguments and results by name. It returns the tensors to save, and a
function of the first result's gradient and those tensors, which gives the first argument's.
"""

from __future__ import annotations

from typing import Any, Callable, Tuple

import torch

from ._error import Error
from ._segments import SELECTIONS

Plan = Tuple[Tuple[Any, ...], Callable[..., Any]]
ops = torch.ops.inbounds


def _roi_align(a: Any, _: Any) -> Plan:
    settings = a.input.shape, a.spatial_scale, a.sampling_ratio, a.aligned, a.mmdet1
    channels_last = bool(a.input.stride(1) == 1)
    return (a.boxes,), lambda *given: ops.roi_align_backward(*given, *settings, channels_last)


def _focal_loss(a: Any, _: Any) -> Plan:
    gamma, alpha, labels = a.gamma, a.alpha, a.labels
    if a.weight is not None and a.weight.requires_grad:
        raise Error("weight requires grad, but it has no gradient; detach it")

    def backward(gradient: Any, logits: Any, targets: Any, weight: Any) -> Any:
        return ops.sigmoid_focal_loss_backward(
            logits, targets, gradient, gamma, alpha, weight, labels
        )

    return (a.logits, a.targets, a.weight), backward


def _scatter(a: Any, results: Any) -> Plan:
    reduce = a.reduce

    def backward(gradient: Any, voxels: Any, counts: Any, features: Any) -> Any:
        winners = None
        if features is not None:
            winners = ops.scatter_winners(features, voxels, reduce, counts.shape[0])
        return ops.scatter_backward(gradient, voxels, reduce, counts, winners)

    return (*results[2:], a.features if reduce in SELECTIONS else None), backward


def _reduce_groups(a: Any, _: Any) -> Plan:
    reduce = a.reduce

    def backward(gradient: Any, voxels: Any, counts: Any, *lists: Any) -> Any:
        winners = ops.segment_select(*lists[:2], reduce, lists[2])[1] if lists else None
        return ops.scatter_backward(gradient, voxels, reduce, counts, winners)

    selected = (a.features, a.offsets, a.members) if reduce in SELECTIONS else ()
    return (a.point_to_voxel, a.counts, *selected), backward


def _segment_reduce(a: Any, _: Any) -> Plan:
    reduce, rows = a.reduce, a.values.shape[0]
    if a.members is not None:
        raise Error("values requires grad, but there is no gradient through members")

    def backward(gradient: Any, offsets: Any, values: Any) -> Any:
        winners = None if values is None else ops.segment_select(values, offsets, reduce)[1]
        return ops.segment_reduce_backward(gradient, offsets, reduce, rows, winners)

    return (a.offsets, a.values if reduce in SELECTIONS else None), backward


GRADIENTS: dict[str, Callable[[Any, Any], Plan]] = {
    "roi_align": _roi_align,
    "sigmoid_focal_loss": _focal_loss,
    "scatter": _scatter,
    "reduce_groups": _reduce_groups,
    "segment_reduce": _segment_reduce,
}
