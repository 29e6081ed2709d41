"""The derivative of each operator's first result along its first argument, for PyTorch.

A rule takes the arguments by name, and the results. It returns the tensors to save and two linear
functions, each of a tensor and those saved: one pushes a tangent forward, and one pulls a gradient
back. They call operators that have rules in turn, so derivatives of any order are true ones. An
operator without a rule raises when a derivative is taken through it.
"""

from __future__ import annotations

from typing import Any, Callable, Tuple

import torch

from ._arrays import HiddenBatch, adapter_for
from ._dispatch import is_recorded
from ._error import Error
from ._focal_loss import sigmoid_focal_loss_backward
from ._roi_align import map_gradient, roi_align, roi_align_backward, sampling_of
from ._scatter import group_points, reduce_groups, scatter_backward, scatter_winners
from ._segments import (
    NO_GRADIENT_THROUGH_MEMBERS,
    SELECTIONS,
    segment_reduce,
    segment_reduce_backward,
    segment_select,
)

Linear = Callable[..., Any]
Plan = Tuple[Tuple[Any, ...], Linear, Linear]


def _pooling(a: Any, map_shape: Any, bins: Any, channels_last: bool) -> tuple[Linear, Linear]:
    checked = sampling_of(a.spatial_scale, a.sampling_ratio, a.aligned, a.mmdet1)
    sampling, mmdet1 = (checked[0], checked[1], bool(a.aligned)), bool(a.mmdet1)

    def pool(features: Any, boxes: Any) -> Any:
        return roi_align(features, boxes, bins, *sampling, mmdet1=mmdet1)

    def unpool(pooled: Any, boxes: Any) -> Any:
        # A training step is bound by the host, so it skips the checks that the first call made.
        arrays = adapter_for("grad_out", pooled)
        if not (arrays.is_tracked(pooled) or is_recorded(torch)):
            try:
                return map_gradient(arrays, pooled, boxes, map_shape, checked, channels_last)
            except HiddenBatch:
                pass
        return roi_align_backward(
            pooled, boxes, map_shape, *sampling, mmdet1=mmdet1, channels_last=channels_last
        )

    return pool, unpool


def _roi_align(a: Any, pooled: Any) -> Plan:
    return (a.boxes,), *_pooling(a, a.input.shape, pooled.shape[2:], bool(a.input.stride(1) == 1))


def _roi_align_backward(a: Any, gradient: Any) -> Plan:
    pool, unpool = _pooling(a, gradient.shape, a.grad_out.shape[2:], a.channels_last)
    return (a.boxes,), unpool, pool


def _focal_loss(a: Any, _: Any) -> Plan:
    gamma, alpha, labels, ignored = float(a.gamma), float(a.alpha), a.labels, a.ignore_index

    # Each loss depends on one logit, so both directions multiply by its slope.
    def times_slope(factor: Any, logits: Any, targets: Any, weight: Any) -> Any:
        return sigmoid_focal_loss_backward(
            logits,
            targets,
            factor,
            gamma,
            alpha,
            weight=weight,
            labels=labels,
            ignore_index=ignored,
        )

    return (a.logits, a.targets, a.weight), times_slope, times_slope


def _after_zeros(rows: Any) -> Any:
    return torch.nn.functional.pad(rows, (0, 0, 1, 0))


def _at_winners(rows: Any, winners: Any) -> Any:
    """Each channel of each segment's winning row, or 0 where the winner is -1."""
    arrays = adapter_for("rows", rows)
    # Inside a rule for tangents, PyTorch's own operators drop those of an outer transform.
    if arrays.is_tracked(rows):
        return arrays.recorded(_at_winners)(rows=rows, winners=winners)
    return _after_zeros(rows).gather(0, winners.long() + 1)


def _of_at_winners(a: Any, _: Any) -> Plan:
    count = a.rows.shape[0]

    def to_winners(reduced: Any, winners: Any) -> Any:
        padded = reduced.new_zeros(count + 1, reduced.shape[1])
        return padded.scatter(0, winners.long() + 1, reduced)[1:]

    return (a.winners,), _at_winners, to_winners


def _over_segments(reduce: str, rows: Any) -> tuple[Linear, Linear]:
    def combine(values: Any, offsets: Any, winners: Any) -> Any:
        if reduce in SELECTIONS:
            return _at_winners(values, winners)
        return segment_reduce(values, offsets, reduce)

    def spread(reduced: Any, offsets: Any, winners: Any) -> Any:
        return segment_reduce_backward(reduced, offsets, reduce, rows, winners=winners)

    return combine, spread


def _refuse_members(_: Any) -> Any:
    raise Error(NO_GRADIENT_THROUGH_MEMBERS)


def _segment_select(a: Any, results: Any) -> Plan:
    if a.members is not None:
        return (), _refuse_members, _refuse_members
    return (a.offsets, results[1]), *_over_segments(a.reduce, a.values.shape[0])


def _segment_reduce(a: Any, _: Any) -> Plan:
    if a.reduce not in SELECTIONS:
        return _segment_select(a, (None, None))
    # Only a registered operator comes here. An eager call keeps the winners that it found.
    results = segment_select(a.values.detach(), a.offsets, a.reduce)
    return _segment_select(a, results)


def _segment_reduce_backward(a: Any, _: Any) -> Plan:
    combine, spread = _over_segments(a.reduce, a.rows)
    return (a.offsets, a.winners), spread, combine


def _over_voxels(reduce: str, voxels: Any) -> tuple[Linear, Linear]:
    def combine(features: Any, point_to_voxel: Any, counts: Any, winners: Any) -> Any:
        if reduce in SELECTIONS:
            return _at_winners(features, winners)
        # A voxel without points is in no group, and takes the row of zeros.
        groups = group_points(point_to_voxel[:, None])
        used = groups.coords[:, 0].long()
        places = used.new_zeros(voxels).scatter(0, used, torch.ones_like(used).cumsum(0))
        sums = _after_zeros(groups.reduce(features, "sum")).index_select(0, places)
        return sums if reduce == "sum" else (sums / counts.clamp(min=1)[:, None]).to(sums.dtype)

    def spread(reduced: Any, point_to_voxel: Any, counts: Any, winners: Any) -> Any:
        return scatter_backward(reduced, point_to_voxel, reduce, counts=counts, winners=winners)

    return combine, spread


def _select_in_groups(a: Any, results: Any) -> Plan:
    return (a.point_to_voxel, a.counts, results[1]), *_over_voxels(a.reduce, a.counts.shape[0])


def _reduce_groups(a: Any, _: Any) -> Plan:
    if a.reduce in SELECTIONS:
        # As in `_segment_reduce`.
        results = segment_select(a.features.detach(), a.offsets, a.reduce, members=a.members)
        return _select_in_groups(a, results)
    reduce, spread = a.reduce, _over_voxels(a.reduce, a.counts.shape[0])[1]

    def combine(features: Any, offsets: Any, members: Any, voxels: Any, counts: Any) -> Any:
        return reduce_groups(features, offsets, members, voxels, counts, reduce)

    saved = a.offsets, a.members, a.point_to_voxel, a.counts
    return saved, combine, lambda gradient, *grouping: spread(gradient, *grouping[2:], None)


def _scatter(a: Any, results: Any) -> Plan:
    _, _, point_to_voxel, counts = results
    winners, voxels = None, counts.shape[0]
    if a.reduce in SELECTIONS:
        winners = scatter_winners(a.features.detach(), point_to_voxel, a.reduce, voxels)
    return (point_to_voxel, counts, winners), *_over_voxels(a.reduce, voxels)


def _scatter_backward(a: Any, _: Any) -> Plan:
    combine, spread = _over_voxels(a.reduce, a.grad_reduced.shape[0])
    return (a.point_to_voxel, a.counts, a.winners), spread, combine


RULES: dict[str, Callable[[Any, Any], Plan]] = {
    "roi_align": _roi_align,
    "roi_align_backward": _roi_align_backward,
    "sigmoid_focal_loss": _focal_loss,
    "segment_reduce": _segment_reduce,
    "segment_select": _segment_select,
    "segment_reduce_backward": _segment_reduce_backward,
    "scatter": _scatter,
    "reduce_groups": _reduce_groups,
    "select_in_groups": _select_in_groups,
    "scatter_backward": _scatter_backward,
    "_at_winners": _of_at_winners,
}
