"""The sampling, searches and gathers of PointNet++, as mmcv and pointnet2_ops have them.

Upstream gives coordinates and weights no gradient. Its stacked clouds come with their lengths, and
their indices count from each cloud's start.
"""

from __future__ import annotations

from typing import Any

import torch
from torch.nn.functional import pad

import inbounds

from ._derivatives import gradient
from ._fallback import Uncovered, by_name
from ._upstream import Tensor

# mmcv's knn starts from this squared distance.
KNN_REACH = 1e10


def widened(points: Tensor) -> Tensor:
    return points.detach().float() if points.element_size() == 2 else points.detach()


def _triples(points: Tensor) -> Tensor:
    """Upstream reads longer rows as packed triples. DGCNN and SA-SSD are trained so."""
    if points.shape[-1] > 3:
        points = points.flatten()[: points[..., :3].numel()].view(*points.shape[:-1], 3)
    return widened(points)


def _of_each_row(values: Tensor, lengths: Tensor, rows: int) -> Tensor:
    """That of each row's cloud, as a column. `repeat_interleave` would assert on the device."""
    each = torch.arange(rows, device=lengths.device)
    return pad(values, (0, 1))[..., torch.searchsorted(lengths.cumsum(0), each, right=True), None]


def with_rest(lengths: Tensor, rows: int, results: Tensor) -> tuple[Tensor, Tensor]:
    """Rows after the last cloud become one more, which has no results."""
    return torch.cat([lengths, rows - lengths.sum(0, True, dtype=lengths.dtype)]), pad(
        results, (0, 1)
    )


def sample(xyz: Tensor, count: int, rule: str = "mmcv") -> Tensor:
    return inbounds.furthest_points(_triples(xyz), count, rule=rule)


def sample_by_matrix(distances: Tensor, count: int) -> Tensor:
    return inbounds.furthest_points_by_matrix(widened(distances), count, "mmcv")


def ball_query(
    min_radius: float,
    radius: float,
    count: int,
    xyz: Tensor,
    centres: Tensor,
    lengths: Tensor = None,
    centre_lengths: Tensor = None,
) -> Tensor:
    """An empty ball is zeros. In a stack it starts with -1, and `min_radius` is ignored."""
    if not min_radius < radius:
        raise Uncovered
    xyz, centres, ball = _triples(xyz), _triples(centres), (count, abs(radius), "index")
    if lengths is None or centre_lengths is None:
        found: Tensor = inbounds.query_points(xyz, centres, *ball, abs(min_radius), True)[0]
        return found.clamp_(min=0)
    cuts = with_rest(lengths, len(xyz), centre_lengths)
    found = inbounds.query_points(xyz[None], centres[None], *ball, 0, True, *cuts)[0][0]
    starts = _of_each_row(lengths.cumsum(0) - lengths, centre_lengths, len(centres))
    local = (found - starts.int()).clamp_(min=0)
    local[:, :1].masked_fill_(found[:, :1] < 0, -1)
    return local


def nearest(xyz: Tensor, centres: Tensor, count: int, **options: Any) -> tuple[Tensor, Tensor]:
    """The squared distances, and the indices, which are 0 for none."""
    found: Any = inbounds.query_points(
        _triples(xyz), _triples(centres), count, with_distances=True, **options
    )
    return found[1].to(centres.dtype), found[0].clamp_(min=0)


def by_heap(xyz: Tensor, centres: Tensor, count: int) -> tuple[Tensor, Tensor]:
    return nearest(xyz, centres, count, radius=KNN_REACH**0.5, order="heap")


def knn(count: int, xyz: Tensor, centres: Tensor = None, transposed: bool = False) -> Tensor:
    if count <= 0:
        raise Uncovered
    both = [
        it.transpose(1, 2) if transposed else it
        for it in (xyz, xyz if centres is None else centres)
    ]
    return by_heap(both[0], both[1], count)[1].transpose(1, 2).contiguous()


def three_nn(target: Tensor, source: Tensor) -> tuple[Tensor, Tensor]:
    squared, indices = nearest(source, target, 3)
    return squared.sqrt(), indices


def three_in_stack(
    target: Tensor, target_lengths: Tensor, source: Tensor, lengths: Tensor
) -> tuple[Tensor, Tensor]:
    """The indices count from the stack's start, and are the cloud's first for none."""
    cuts = dict(zip(("lengths", "query_lengths"), with_rest(lengths, len(source), target_lengths)))
    squared, indices = nearest(source[None], target[None], 3, **cuts)
    starts = _of_each_row(lengths.cumsum(0) - lengths, target_lengths, len(target))
    return squared[0], indices[0].maximum(starts.int())


def interpolate(features: Tensor, indices: Tensor, weight: Tensor) -> Tensor:
    return inbounds.weighted_gather(features, indices, weight.detach())


def in_stack(indices: Tensor, lengths: Tensor, index_lengths: Tensor) -> Tensor:
    """As terms of one batch item. mmcv gives zeros for an index that is far past its cloud."""
    ends = lengths.cumsum(0)
    start, end = _of_each_row(torch.stack([ends - lengths, ends]), index_lengths, len(indices))
    terms = indices + start
    return terms.masked_fill_((indices >= end) | (terms >= ends[-1:]) | (start == end), -1).reshape(
        1, -1, 1
    )


def rows_at(rows: Tensor, terms: Tensor, shape: torch.Size) -> Tensor:
    """[M, C, K], of the rows [N, C] that M by K terms name. A term of -1 gives zeros."""
    out = inbounds.weighted_gather(rows.t()[None], terms.view(1, -1, 1), channels_last=True)
    return out[0].view(rows.shape[1], *shape).transpose(0, 1).contiguous()


def group(
    features: Tensor, indices: Tensor, lengths: Tensor = None, index_lengths: Tensor = None
) -> Tensor:
    """It also gathers, with one axis fewer."""
    if lengths is None or index_lengths is None:
        out: Tensor = inbounds.weighted_gather(features, indices.flatten(1)[..., None])
        return out.view(*features.shape[:2], *indices.shape[1:])
    return rows_at(features, in_stack(indices, lengths, index_lengths), indices.shape)


@gradient("grad")
def ungroup(grad: Tensor, indices: Tensor, points: int) -> Tensor:
    return inbounds.weighted_gather_backward(grad.flatten(2), indices.flatten(1)[..., None], points)


@gradient("grad")
def three_interpolate_grad(grad: Tensor, indices: Tensor, weight: Tensor, points: int) -> Tensor:
    return inbounds.weighted_gather_backward(grad, indices, points, weight.detach())


FUNCTIONS = {
    "pointnet2_ops._ext": {
        **by_name(three_interpolate_grad),
        "furthest_point_sampling": lambda xyz, count: sample(xyz, count, "pointnet2"),
        "ball_query": lambda centres, xyz, radius, count: ball_query(
            0, radius, count, xyz, centres
        ),
        "three_nn": lambda target, source: list(nearest(source, target, 3)),
        "three_interpolate": interpolate,
        **dict.fromkeys(("gather_points", "group_points"), group),
        **dict.fromkeys(("gather_points_grad", "group_points_grad"), ungroup),
    }
}
