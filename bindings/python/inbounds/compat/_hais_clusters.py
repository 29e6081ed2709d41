"""The functions of `HAIS_OP` that find clusters. A cluster's rows are (its number, a point)."""

from __future__ import annotations

import math

import numpy as np
import torch

import inbounds

from ._outputs import check_indices, resize_to, store
from ._upstream import Tensor, as_float32

_MOST_NEIGHBORS = 1000
_KEPT_SHARE, _PRIMARY_SHARE = 0.05, 0.3
# How many points the search takes from its queue at a time, which bounds its memory.
_SEARCH_STEP = 256


def _in_order_of_search(members: Tensor, offsets: Tensor, spans: Tensor, lists: Tensor) -> Tensor:
    """Puts each cluster's members as a first-in, first-out search from its lowest finds them.

    The clusters share one queue, which keeps the order within each.
    """
    points, bounds, places, neighbors = (t.cpu().numpy() for t in (members, offsets, spans, lists))
    clusters = np.full(len(places), -1, np.int32)
    clusters[points] = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    queue, head, tail = np.empty_like(points), 0, len(bounds) - 1
    queue[:tail] = points[bounds[:-1]]
    # The cluster of each point that is yet to be found, and otherwise -1.
    awaited = clusters.copy()
    awaited[queue[:tail]] = -1
    while head < tail < len(queue):
        taken = queue[head : min(tail, head + _SEARCH_STEP)]
        listed = np.concatenate([neighbors[at : at + n] for at, n in places[taken].tolist()])
        found = listed[awaited.take(listed) == np.repeat(clusters[taken], places[taken, 1])]
        found = found[np.sort(np.unique(found, return_index=True)[1])]
        awaited[found], queue[tail : tail + len(found)] = -1, found
        head, tail = head + len(taken), tail + len(found)
    return members.new_tensor(queue[np.argsort(clusters[queue], kind="stable")])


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
    _store_clusters(
        rows, offsets, _in_order_of_search(members, bounds, spans, lists), bounds.diff()
    )


def cluster_one_class(
    usual_sizes: Tensor,
    lists: Tensor,
    spans: Tensor,
    rows: Tensor,
    offsets: Tensor,
    n: int,
    threshold: float,
    label: int,
) -> None:
    """SoftGroup's `bfs_cluster`. The threshold is a share of the usual size, unless that is -1."""
    usual = float(usual_sizes[label])
    least = as_float32(as_float32(threshold) * (1 if usual == -1 else usual))
    bfs_cluster(None, lists, spans, rows, offsets, n, math.ceil(least))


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
    check_indices("semantic_label", labels, len(tables[0]))
    members, offsets = inbounds.cluster_lists(spans, lists, labels=labels)
    members = _in_order_of_search(members, offsets, spans, lists)
    sizes, seeds = offsets.diff(), members[offsets[:-1]]
    classes = labels[seeds].long()
    usual = xyz.new_tensor(tables[0], dtype=torch.float64)[classes]
    is_primary = sizes >= (_PRIMARY_SHARE * usual).float()
    is_fragment = ~is_primary
    is_kept = is_fragment & (sizes >= (_KEPT_SHARE * usual).float())
    clusters = torch.repeat_interleave(sizes)
    means = xyz.new_zeros(len(sizes), 3).index_add_(0, clusters, xyz[members]) / sizes[:, None]
    centres = torch.cat([means, torch.stack([classes, scenes[seeds].long()], 1).float()], 1)

    def store_some(outputs: tuple[Tensor, ...], chosen: Tensor) -> None:
        own = members[chosen[clusters]]
        _store_clusters(outputs[0], outputs[1], own, sizes[chosen])
        resize_to(outputs[2], centres[chosen])

    store_some(kept, is_kept)
    store_some(primaries, is_primary)
    if not joins:
        return
    store_some(fragments, is_fragment)
    listed, bounds = inbounds.aggregate_lists(xyz, labels, spans, lists, *tables, scenes=scenes)
    bounds = bounds[int(is_kept.sum()) :]
    listed, joined_sizes = listed[bounds[0] :], bounds.diff()
    # A primary's own members come first, and each cluster keeps the order of its search.
    ranks = torch.empty_like(members)
    ranks[members] = torch.arange(len(members)).to(members) + len(members) * is_fragment[clusters]
    keys = torch.repeat_interleave(joined_sizes) * 2 * len(members) + ranks[listed]
    _store_clusters(joined_rows, joined_offsets, listed[keys.argsort()], joined_sizes)
    # There is a row for every point that might have joined.
    filled = len(joined_rows)
    joined_rows.resize_(len(fragments[0]) + len(primaries[0]), 2)[filled:] = 0
