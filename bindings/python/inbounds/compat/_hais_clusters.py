"""The functions of `HAIS_OP` that find clusters. A cluster's rows are (its number, a point)."""

from __future__ import annotations

import torch

import inbounds

from ._shared import Tensor, store

_MOST_NEIGHBORS = 1000
_KEPT_SHARE, _PRIMARY_SHARE = 0.05, 0.3


def resize_to(out: Tensor, values: Tensor) -> None:
    out.resize_(values.shape).copy_(values)


def _store_clusters(rows: Tensor, offsets: Tensor, members: Tensor, sizes: Tensor) -> None:
    resize_to(rows, torch.stack([torch.repeat_interleave(sizes), members], 1))
    resize_to(offsets, torch.cat([sizes.new_zeros(1), sizes.cumsum(0)]))


def ballquery_batch_p(
    xyz: Tensor,
    batch_idxs: Tensor,
    batch_offsets: Tensor,
    idx: Tensor,
    start_len: Tensor,
    n: int,
    mean_active: int,
    radius: float,
) -> int:
    """Returns the total length. If `idx` is shorter, the caller tries again."""
    spans, lists = inbounds.neighbors(xyz, radius, scenes=batch_idxs, max_neighbors=_MOST_NEIGHBORS)
    store("start_len", start_len, spans)
    idx[: len(lists)] = lists[: len(idx)]
    return len(lists)


def bfs_cluster(
    labels: Tensor,
    lists: Tensor,
    spans: Tensor,
    rows: Tensor,
    offsets: Tensor,
    n: int,
    threshold: int,
) -> None:
    members, bounds = inbounds.cluster_lists(
        spans, lists, labels=labels, min_size=max(threshold, 0)
    )
    _store_clusters(rows, offsets, members, bounds.diff())


def hierarchical_aggregation(
    labels: Tensor, xyz: Tensor, scenes: Tensor, lists: Tensor, spans: Tensor, *rest: Tensor
) -> None:
    """`rest` is rows, offsets and centres for the fragments, the kept ones and the primaries; rows
    and offsets for the primaries with what joined them; N; and two flags."""
    fragments, kept, primaries, (joined_rows, joined_offsets, _, _, joins) = (
        rest[0:3],
        rest[3:6],
        rest[6:9],
        rest[9:],
    )
    tables = inbounds.SCANNET_SIZES, inbounds.SCANNET_RADII
    members, offsets = inbounds.cluster_lists(spans, lists, labels=labels)
    sizes, seeds = offsets.diff(), members[offsets[:-1]]
    classes = labels[seeds].long()
    is_known = (classes >= 0) & (classes < len(tables[0]))
    usual = xyz.new_tensor(tables[0], dtype=torch.float64)[classes * is_known]
    is_primary = is_known & (sizes >= (_PRIMARY_SHARE * usual).float())
    is_fragment = is_known & ~is_primary
    is_kept = is_fragment & (sizes >= (_KEPT_SHARE * usual).float())
    means = inbounds.cluster_centres(xyz, members, offsets)
    centres = torch.cat([means, torch.stack([classes, scenes[seeds].long()], 1).float()], 1)

    def store_some(outputs: tuple[Tensor, ...], chosen: Tensor) -> None:
        own = members[chosen.repeat_interleave(sizes)]
        _store_clusters(outputs[0], outputs[1], own, sizes[chosen])
        resize_to(outputs[2], centres[chosen])

    store_some(kept, is_kept)
    store_some(primaries, is_primary)
    if not joins:
        return
    store_some(fragments, is_fragment)
    listed, bounds = inbounds.aggregate_lists(xyz, labels, spans, lists, *tables, scenes=scenes)
    bounds = bounds[int(is_kept.sum()) :]
    _store_clusters(joined_rows, joined_offsets, listed[bounds[0] :], bounds.diff())
    # There is a row for every point that might have joined.
    filled = len(joined_rows)
    joined_rows.resize_(len(fragments[0]) + len(primaries[0]), 2)[filled:] = 0
