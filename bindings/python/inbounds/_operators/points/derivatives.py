"""What the derivatives of reductions are made of. All of it takes PyTorch's tensors."""

from __future__ import annotations

from typing import Any

from ..._arrays import adapter_for
from .scatter import group_points, scatter_winners
from .segments import SELECTIONS, segment_reduce, segment_select


def _after_zeros(rows: Any) -> Any:
    import torch

    return torch.nn.functional.pad(rows, (0, 0, 1, 0))


def at_winners(rows: Any, winners: Any) -> Any:
    """Each channel of each segment's winning row, or 0 where the winner is -1."""
    arrays = adapter_for("rows", rows)
    # Inside a rule for tangents, PyTorch's own operators drop those of an outer transform.
    if arrays.is_tracked(rows):
        return arrays.recorded(at_winners)(rows=rows, winners=winners)
    return _after_zeros(rows).gather(0, winners.long() + 1)


def to_winners(reduced: Any, winners: Any, count: int) -> Any:
    """The adjoint of `at_winners`, for `count` rows."""
    padded = reduced.new_zeros(count + 1, reduced.shape[1])
    return padded.scatter(0, winners.long() + 1, reduced)[1:]


def winners_again(values: Any, offsets: Any, reduce: str, members: Any) -> Any:
    """Only a registered operator must find them. An eager call keeps those that it found."""
    if reduce not in SELECTIONS:
        return None
    return segment_select(values.detach(), offsets, reduce, members=members)[1]


def voxel_winners_again(features: Any, point_to_voxel: Any, reduce: str, voxels: int) -> Any:
    if reduce not in SELECTIONS:
        return None
    return scatter_winners(features.detach(), point_to_voxel, reduce, voxels)


def combine_segments(values: Any, offsets: Any, winners: Any, reduce: str) -> Any:
    """The reduction as a linear map: a selection takes the rows that won before."""
    if reduce in SELECTIONS:
        return at_winners(values, winners)
    return segment_reduce(values, offsets, reduce)


def combine_voxels(
    features: Any, point_to_voxel: Any, counts: Any, winners: Any, reduce: str, voxels: int
) -> Any:
    """Likewise for `scatter`."""
    if reduce in SELECTIONS:
        return at_winners(features, winners)
    # A voxel without points is in no group, and takes the row of zeros.
    groups = group_points(point_to_voxel[:, None])
    used = groups.coords[:, 0].long()
    places = used.new_zeros(voxels).scatter(0, used, used.new_ones(used.shape).cumsum(0))
    sums = _after_zeros(groups.reduce(features, "sum")).index_select(0, places)
    return sums if reduce == "sum" else (sums / counts.clamp(min=1)[:, None]).to(sums.dtype)
