"""HAIS's `HAIS_OP`, and its relatives in PointGroup and SoftGroup.

Their lengths, such as N and C, are also in the tensors, and are ignored.
"""

from __future__ import annotations

import math
from typing import Any, Callable

import torch

import inbounds

from ._derivatives import gradient
from ._fallback import by_name
from ._hais_clusters import (
    ballquery_batch_p,
    bfs_cluster,
    cluster_one_class,
    hierarchical_aggregation,
)
from ._outputs import check_indices, resize_to, store
from ._upstream import Tensor
from ._voxels import by_first_appearance, skipping_nan

_UNIQUE, _FIRST, _LAST, _SUM, _MEAN = range(5)
_IGNORED_CLASS = -100


def voxelize_idx(
    coords: Tensor,
    output_coords: Tensor,
    input_map: Tensor,
    output_map: Tensor,
    batch_size: int,
    mode: int,
) -> None:
    voxels, places, firsts, counts = by_first_appearance(coords.int())
    if mode not in range(5) or (mode == _UNIQUE and len(firsts) < len(coords)):
        raise RuntimeError(f"mode is {mode}; it must be 0 to 4, and 0 needs distinct coords")
    points = torch.arange(len(coords), device=coords.device)
    if mode < _SUM:
        is_listed = places == (counts[voxels] - 1 if mode == _LAST else 0)
        listed, counts = (voxels[is_listed], 1), torch.ones_like(counts)
        points = points[is_listed]
    else:
        listed = voxels, 1 + places
    lists = counts.new_zeros(len(counts), 1 + (int(counts.max()) if len(counts) else 1))
    lists[:, 0], lists[listed] = counts, points
    store("input_map", input_map, voxels)
    resize_to(output_coords, coords[firsts])
    resize_to(output_map, lists)


def _members(lists: Tensor, points: int) -> tuple[Tensor, Tensor]:
    """The points that the rows of `voxelize_idx` list, and the row of each."""
    is_listed = torch.arange(lists.shape[1] - 1, device=lists.device) < lists[:, :1]
    members = lists[:, 1:][is_listed].long()
    check_indices("the map of voxels", members, points)
    return members, is_listed.nonzero()[:, 0]


def voxelize_fp(feats: Tensor, out: Tensor, lists: Tensor, mode: int, *lengths: int) -> None:
    members, voxels = _members(lists, len(feats))
    offsets = torch.searchsorted(voxels.contiguous(), torch.arange(len(lists) + 1).to(voxels))
    reduce = "mean" if mode == _MEAN else "sum"
    out += inbounds.segment_reduce(feats, offsets, reduce, members=members)


@gradient("d_out", into="d_feats")
def voxelize_bp(d_out: Tensor, d_feats: Tensor, lists: Tensor, mode: int, *lengths: int) -> None:
    members, voxels = _members(lists, len(d_feats))
    shares = inbounds.scatter_backward(
        d_out, voxels, "mean" if mode == _MEAN else "sum", counts=lists[:, 0]
    )
    d_feats.index_add_(0, members, shares)


def point_recover_fp(feats: Tensor, out: Tensor, lists: Tensor, *lengths: int) -> None:
    voxelize_bp(feats, out, lists, _SUM)


@gradient("d_out", into="d_feats")
def point_recover_bp(d_out: Tensor, d_feats: Tensor, lists: Tensor, *lengths: int) -> None:
    voxelize_fp(d_out, d_feats, lists, _SUM)


def roipool_fp(feats: Tensor, offsets: Tensor, out: Tensor, argmax: Tensor, *lengths: int) -> None:
    greatest, winners = inbounds.segment_select(skipping_nan(feats, "max"), offsets, "max")
    store("output_feats", out, greatest)
    store("output_maxidx", argmax, winners.masked_fill_(greatest == -math.inf, -1))


@gradient("d_out", into="d_feats")
def roipool_bp(
    d_feats: Tensor, offsets: Tensor, argmax: Tensor, d_out: Tensor, *lengths: int
) -> None:
    d_feats += inbounds.segment_reduce_backward(d_out, offsets, "max", len(d_feats), winners=argmax)


def _section(reduce: str) -> Callable[..., None]:
    def section(values: Tensor, offsets: Tensor, out: Tensor, *lengths: int) -> None:
        store("out", out, inbounds.segment_reduce(skipping_nan(values, reduce), offsets, reduce))

    return section


def _proposals(members: Tensor, offsets: Tensor, instances: Tensor) -> tuple[Tensor, Tensor]:
    """For each member, its proposal or -1, and its instance."""
    check_indices("proposals_idx", members, len(instances))
    places = torch.arange(len(members)).to(offsets)
    proposals = torch.searchsorted(offsets.contiguous(), places, right=True) - 1
    return proposals.masked_fill(proposals == len(offsets) - 1, -1), instances[members.long()]


def _overlaps(proposals: Tensor, instances: Tensor, count: int, sizes: Tensor) -> Tensor:
    is_counted = proposals >= 0
    lengths = torch.bincount(proposals[is_counted], minlength=count)
    is_shared = is_counted & (instances >= 0) & (instances < len(sizes))
    pairs = proposals[is_shared] * len(sizes) + instances[is_shared]
    shared = torch.bincount(pairs, minlength=count * len(sizes)).view(count, len(sizes)).double()
    return (shared / (lengths[:, None] + sizes - shared + 1e-5)).float()


def get_iou(
    members: Tensor, offsets: Tensor, instances: Tensor, sizes: Tensor, iou: Tensor, *lengths: int
) -> None:
    found = _overlaps(*_proposals(members, offsets, instances), len(offsets) - 1, sizes)
    store("proposals_iou", iou, found)


def cal_iou_and_masklabel(
    members: Tensor,
    offsets: Tensor,
    instances: Tensor,
    sizes: Tensor,
    iou: Tensor,
    instance_count: int,
    proposal_count: int,
    scores: Tensor,
    mask: Tensor,
    mode: int,
) -> None:
    given = members, offsets, instances, sizes, iou, instance_count, proposal_count
    if mode == 1:
        get_mask_iou_on_pred(*given, scores)
    else:
        get_iou(*given)
    if iou.numel():
        best, chosen = iou.max(1)
        _label_members(members, offsets, instances, best > 0.5, chosen, mask)


def get_mask_iou_on_pred(
    members: Tensor, offsets: Tensor, instances: Tensor, sizes: Tensor, iou: Tensor, *rest: Any
) -> None:
    proposals, own = _proposals(members, offsets, instances)
    counted = proposals.masked_fill(~(rest[2].view(-1) > 0.5), -1)
    store("proposals_iou", iou, _overlaps(counted, own, len(offsets) - 1, sizes))


def _label_members(
    members: Tensor,
    offsets: Tensor,
    instances: Tensor,
    is_good: Tensor,
    chosen: Tensor,
    mask: Tensor,
) -> None:
    """In each good proposal, whether a member is of the instance chosen for it."""
    proposals, own = _proposals(members, offsets, instances)
    is_labelled = (proposals >= 0) & is_good[proposals]
    mask.view(-1)[is_labelled] = (own == chosen[proposals])[is_labelled].to(mask.dtype)


def get_mask_label(
    members: Tensor, offsets: Tensor, instances: Tensor, classes: Tensor, iou: Tensor, *rest: Any
) -> None:
    _, _, threshold, mask = rest
    if iou.numel():
        best, chosen = iou.masked_fill(classes == _IGNORED_CLASS, 0).max(1)
        _label_members(members, offsets, instances, best >= threshold, chosen, mask)


def global_avg_pool_fp(feats: Tensor, offsets: Tensor, out: Tensor, *lengths: int) -> None:
    store(
        "output_feats",
        out,
        inbounds.segment_reduce(feats, offsets, "sum") / offsets.diff()[:, None],
    )


@gradient("d_out", into="d_feats")
def global_avg_pool_bp(d_feats: Tensor, offsets: Tensor, d_out: Tensor, *lengths: int) -> None:
    d_feats += inbounds.segment_reduce_backward(d_out, offsets, "mean", len(d_feats))


_OF_ALL = {
    **by_name(ballquery_batch_p, voxelize_idx, voxelize_fp, voxelize_bp),
    **{f"sec_{reduce}": _section(reduce) for reduce in ("mean", "min", "max")},
}
_OF_POINTGROUP = {
    **_OF_ALL,
    **by_name(bfs_cluster, point_recover_fp, point_recover_bp, roipool_fp, roipool_bp, get_iou),
}
FUNCTIONS: dict[str, dict[str, Any]] = {
    "PG_OP": _OF_POINTGROUP,
    "HAIS_OP": {**_OF_POINTGROUP, **by_name(hierarchical_aggregation, cal_iou_and_masklabel)},
    "softgroup.ops.ops": {
        **_OF_ALL,
        **by_name(get_mask_iou_on_pred, get_mask_label, global_avg_pool_fp, global_avg_pool_bp),
        "get_mask_iou_on_cluster": get_iou,
        "bfs_cluster": cluster_one_class,
    },
}
