"""What several extensions have in common. They write to outputs that their caller has allocated."""

from __future__ import annotations

from typing import Any

import torch

from .. import _native, _torch, group_points, nms, scatter, scatter_backward, voxel_coords, voxelize
from .._error import Error, Status
from .._roi_align import Sampling
from .._scatter import scatter_winners
from ._fallback import Uncovered

Tensor = Any


def store(name: str, out: Tensor, values: Tensor) -> None:
    if out.shape != values.shape:
        message = f"{name} has shape {list(out.shape)}; it must be {list(values.shape)}"
        raise Error(message, Status.SHAPE)
    out.copy_(values)


def store_rows(**outputs: tuple[Tensor, Tensor]) -> None:
    """Fills the first rows of each output, or of none if one is too short."""
    for name, (out, values) in outputs.items():
        if out.shape[1:] != values.shape[1:] or len(out) < len(values):
            message = f"{name} has shape {list(out.shape)}; it must hold {list(values.shape)}"
            raise Error(message, Status.SHAPE)
    for out, values in outputs.values():
        out[: len(values)] = values


def pixel_nms(boxes: Tensor, scores: Tensor, threshold: float) -> Tensor:
    """The NMS of maskrcnn-benchmark and mmdetection 1.x."""
    if boxes.numel() == 0:
        return boxes.new_empty(0, dtype=torch.int64)
    return nms(boxes, scores, threshold, offset=1, order="index")


def require_poolable(features: Tensor) -> None:
    if features.dtype == torch.float64:
        raise Uncovered("for float64")


def pool(function: Any, source: Tensor, rois: Tensor, sampling: Sampling, out: Tensor) -> None:
    """Runs `_native.roi_align` or its backward straight into `out`."""
    require_poolable(source)
    described = _torch.describe("input", source), _torch.describe("rois", rois.reshape(-1, 5))
    function(*described, sampling, _torch.describe_out("output", out), _torch.stream(source))


def roi_forward(input: Tensor, rois: Tensor, sampling: Sampling, output: Tensor) -> None:
    pool(_native.roi_align, input, rois, sampling, output)


def roi_backward(grad: Tensor, rois: Tensor, sampling: Sampling, grad_input: Tensor) -> None:
    pool(_native.roi_align_backward, grad, rois, sampling, grad_input)


def _require_three_axes(ndim: int) -> None:
    if ndim != 3:
        raise Uncovered(f"for NDim={ndim}")


def dynamic_voxelize(points: Tensor, size: Any, bounds: Any, coors: Tensor, ndim: int) -> None:
    _require_three_axes(ndim)
    store("coors", coors, voxel_coords(points[:, :3].float(), size, bounds))


def hard_voxelize(
    points: Tensor,
    size: Any,
    bounds: Any,
    outputs: tuple[Tensor, Tensor, Tensor],
    limits: tuple[int, int],
    ndim: int,
) -> int:
    _require_three_axes(ndim)
    found = voxelize(points, size, bounds, *limits)
    store_rows(**dict(zip(("voxels", "coors", "num_points_per_voxel"), zip(outputs, found))))
    return len(found[0])


def dynamic_scatter(feats: Tensor, coors: Tensor, reduce_type: str) -> list[Tensor]:
    reduced, cells, point_to_voxel, counts = scatter(feats.detach(), coors, reduce_type)
    return [reduced, cells, point_to_voxel.int(), counts.int()]


def dynamic_scatter_backward(
    grad_feats: Tensor,
    grad_reduced_feats: Tensor,
    feats: Tensor,
    reduced_feats: Tensor,
    coors_idx: Tensor,
    reduce_count: Tensor,
    reduce_type: str,
) -> None:
    winners = scatter_winners(feats, coors_idx, reduce_type) if reduce_type == "max" else None
    gradient = scatter_backward(
        grad_reduced_feats, coors_idx, reduce_type, counts=reduce_count, winners=winners
    )
    store("grad_feats", grad_feats, gradient)


def by_first_appearance(coords: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Numbers the voxels of some points in the order of their first points.

    Returns each point's voxel and its place in it, or -1 for a point with a negative coordinate,
    and each voxel's first point and its number of points. All are int64.
    """
    groups = group_points(coords)
    members, starts = groups.members.long(), groups.offsets[:-1].long()
    firsts, order = members[starts].sort()
    sorted_voxels = groups.point_to_voxel[members]
    voxels, places = torch.full((2, len(coords)), -1, dtype=torch.int64, device=coords.device)
    voxels[members] = order.argsort()[sorted_voxels]
    places[members] = torch.arange(len(members), device=coords.device) - starts[sorted_voxels]
    return voxels, places, firsts, groups.counts[order]


def check_indices(name: str, indices: Tensor, end: int) -> None:
    """PyTorch would answer a wrong one with an assertion that ends the CUDA context."""
    if ((indices < 0) | (indices >= end)).any():
        raise Error(f"{name} holds an index outside 0 to {end - 1}", Status.OUT_OF_BOUNDS)
