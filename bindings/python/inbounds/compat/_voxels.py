"""Voxelization and DynamicScatter, which mmcv took over from mmdetection3d."""

from __future__ import annotations

import functools
import math
from typing import Any, Sequence

import torch

import inbounds

from .._arrays import torch as _torch
from .._operators.points.scatter import scatter_winners
from . import _upstream
from ._derivatives import gradient
from ._fallback import Uncovered, is_eager
from ._outputs import check_shape, store, store_rows
from ._upstream import Tensor, as_float32


def _grid(points: Tensor, voxel_size: Any, coors_range: Any, axes: int) -> tuple[Any, Any]:
    """The cell size and the range, for the library."""
    if axes != 3:
        raise Uncovered(f"for NDim={axes}")
    size, bounds = (v.tolist() if hasattr(v, "tolist") else v for v in (voxel_size, coors_range))
    if points.dtype != torch.float64:
        return size, bounds
    # Upstream takes the grid and counts its cells in float32, whatever the points are.
    size, bounds = list(map(as_float32, size)), list(map(as_float32, bounds))
    for axis, (side, least, greatest) in enumerate(zip(size, bounds, bounds[3:])):
        if side > 0 and math.isfinite(greatest - least):
            cells = math.floor(as_float32(as_float32(greatest - least) / side) + 0.5)
            bounds[3 + axis] = least + cells * side
    return size, bounds


def dynamic_voxelize(
    points: Tensor,
    coors: Tensor,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    NDim: int = 3,
) -> None:
    size, bounds = _grid(points, voxel_size, coors_range, NDim)
    xyz = points if points.dtype in (torch.float32, torch.float64) else points[:, :3].float()
    if not _upstream.is_on_gpu(points):
        return store("coors", coors, inbounds.voxel_coords(xyz, size, bounds))
    # The GPU kernel stops at the first axis that fails, and leaves zeros in the later columns. So
    # each point is tried with 0 to 3 of its coordinates, and the grid's corner for the others.
    is_own, corner = _trials(tuple(bounds[:3]), xyz.dtype, xyz.device, _torch.stream(xyz))
    trials = torch.where(is_own, xyz[:, None, :3], corner).reshape(-1, 3)
    cells = inbounds.voxel_coords(trials, size, bounds).view(-1, 4, 3)
    check_shape("coors", coors, (len(points), 3))
    torch.sub(cells[:, 3], cells[:, :3, 0], out=coors)


@functools.lru_cache(maxsize=16)
def _trials(corner: tuple[float, ...], dtype: Any, device: Any, stream: int) -> tuple[Any, Any]:
    """One copy for each stream, so that its upload, use and eviction are all in order."""
    is_own = [[axis < count for axis in range(3)] for count in range(4)]
    return torch.tensor(is_own, device=device), torch.tensor(corner, dtype=dtype, device=device)


def hard_voxels(
    points: Tensor,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int,
    max_voxels: int,
    NDim: int = 3,
    *,
    stops_when_full: bool = False,
    return_map: bool = False,
) -> tuple[Tensor, ...]:
    """With `stops_when_full`, no point is read after the first one that finds no voxel free."""
    grid = _grid(points, voxel_size, coors_range, NDim)
    found = inbounds.voxelize(points, *grid, max_points, max_voxels, return_map=return_map)
    if stops_when_full and len(found[0]) == max_voxels:
        *_, point_to_voxel = inbounds.voxelize(points, *grid, 1, max_voxels + 1, return_map=True)
        refused = (point_to_voxel == max_voxels).nonzero()
        if len(refused):
            return inbounds.voxelize(points[: int(refused[0])], *grid, max_points, max_voxels)
    return found


def hard_voxelize(
    points: Tensor,
    voxels: Tensor,
    coors: Tensor,
    num_points_per_voxel: Tensor,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int,
    max_voxels: int,
    NDim: int = 3,
    *,
    stops_when_full: bool = False,
) -> int:
    limits = max_points, max_voxels, NDim
    found = hard_voxels(points, voxel_size, coors_range, *limits, stops_when_full=stops_when_full)
    store_rows(
        voxels=(voxels, found[0]),
        coors=(coors, found[1]),
        num_points_per_voxel=(num_points_per_voxel, found[2]),
    )
    return len(found[0])


def voxelize(
    points: Tensor,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = 35,
    max_voxels: int = 20_000,
    deterministic: bool = True,
) -> Any:
    """For the wrapper, which zeroes room for the most voxels, and passes the grid in float32."""
    if points.requires_grad or not is_eager():
        raise Uncovered
    grid = list(map(as_float32, voxel_size)), list(map(as_float32, coors_range))
    if -1 not in (max_points, max_voxels):
        return tuple(hard_voxels(points, *grid, max_points, max_voxels)[:3])
    coors = points.new_empty((len(points), 3), dtype=torch.int32)
    dynamic_voxelize(points, coors, *grid)
    return coors


def skipping_nan(values: Tensor, reduce: str) -> Tensor:
    """Upstream's maxima and minima pass over NaN, where the library's give it."""
    if reduce not in ("max", "min"):
        return values.detach()
    return values.nan_to_num(-math.inf if reduce == "max" else math.inf, math.inf, -math.inf)


def dynamic_scatter(feats: Tensor, coors: Tensor, reduce_type: str) -> list[Tensor]:
    feats = skipping_nan(feats, reduce_type)
    reduced, cells, point_to_voxel, counts = inbounds.scatter(feats, coors, reduce_type)
    return [reduced, cells, point_to_voxel.int(), counts.int()]


def scatter_whole_batch(self: Any, points: Tensor, coors: Tensor) -> Any:
    """For `DynamicScatter`, whose own loop waits for the device twice for each scan."""
    if type(self).forward_single.__qualname__ != "DynamicScatter.forward_single":
        raise Uncovered
    return self.forward_single(points, coors)


@gradient("grad_reduced_feats", into="grad_feats")
def dynamic_scatter_backward(
    grad_feats: Tensor,
    grad_reduced_feats: Tensor,
    feats: Tensor,
    reduced_feats: Tensor,
    coors_idx: Tensor,
    reduce_count: Tensor,
    reduce_type: str,
) -> None:
    winners = None
    if reduce_type == "max":
        # This also makes -inf finite, so that it wins against a NaN.
        winners = scatter_winners(feats.nan_to_num(-math.inf, math.inf), coors_idx, reduce_type)
    found = inbounds.scatter_backward(
        grad_reduced_feats, coors_idx, reduce_type, counts=reduce_count, winners=winners
    )
    store("grad_feats", grad_feats, found)


def by_first_appearance(coords: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Numbers the voxels of some points in the order of their first points.

    Returns each point's voxel and its place in it, and each voxel's first point and its number of
    points. All are int64.
    """
    # The grouping would drop a negative coordinate.
    groups = inbounds.group_points(coords.long() - coords.min() if len(coords) else coords)
    members, starts = groups.members.long(), groups.offsets[:-1].long()
    firsts, order = members[starts].sort()
    places = torch.empty_like(groups.point_to_voxel)
    positions = torch.arange(len(members), device=coords.device)
    places[members] = positions - starts[groups.point_to_voxel[members]]
    return order.argsort()[groups.point_to_voxel], places, firsts, groups.counts[order]
