"""The results of each registered operator, without values. `a` holds the arguments by name."""

from __future__ import annotations

from typing import Any, Callable

import torch

from ._fill import PIXEL_RANGES
from ._image import batch_shape, with_size
from ._layout import is_chw, to_chw, to_hwc
from ._torch import _DTYPES

Tensor = Any
i32, i64, f32 = torch.int32, torch.int64, torch.float32


def _unknown(least: int = 0) -> Any:
    """A length that depends on the data."""
    return torch.library.get_ctx().new_dynamic_size(min=least)


def _indices(like: Tensor, *shape: Any, dtype: Any = i64) -> Tensor:
    return like.new_empty(shape, dtype=dtype)


def _kept(a: Any) -> Tensor:
    return _indices(a.boxes, _unknown())


def _kept_in_batch(a: Any) -> Any:
    images, size = a.boxes.shape[:2]
    room = size if a.limit is None else torch.sym_min(size, a.limit)
    return _indices(a.boxes, images, room), _indices(a.boxes, images)


def _decayed(a: Any) -> Any:
    keep = _kept(a)
    return keep, a.scores.new_empty(keep.shape)


def _overlaps(a: Any) -> Tensor:
    dtype = torch.float64 if torch.float64 in (a.a.dtype, a.b.dtype) else f32
    return a.a.new_empty(a.a.shape[:1] + (() if a.aligned else a.b.shape[:1]), dtype=dtype)


def _pooled_gradient(a: Any) -> Tensor:
    n, c, h, w = a.input_shape
    if a.channels_last:
        return a.grad_out.new_empty(n, h, w, c).permute(0, 3, 1, 2)
    return a.grad_out.new_empty(n, c, h, w)


def _voxels(a: Any) -> Any:
    points, found = a.points, _unknown()
    size, columns = points.shape
    results = [points.new_empty(found, a.max_points, columns)] * (a.features != "mean")
    results += [points.new_empty(found, columns)] * (a.features != "padded")
    results.append(_indices(points, found, 3 if a.lengths is None else 4, dtype=i32))
    results.append(_indices(points, found, dtype=i32))
    return results + [_indices(points, size)] * a.return_map


def _grouped(coords: Tensor, found: Any) -> Any:
    cells = coords.new_empty(found, coords.shape[1])
    return cells, _indices(coords, coords.shape[0]), _indices(coords, found)


def _scattered(a: Any) -> Any:
    found = _unknown()
    return a.features.new_empty(found, a.features.shape[1]), *_grouped(a.coords, found)


def _groups(a: Any) -> Any:
    found = _unknown()
    lists = (_indices(a.coords, length, dtype=i32) for length in (_unknown(), found + 1))
    return *_grouped(a.coords, found), *lists


def _reduced(values: Tensor, offsets: Tensor, dtype: Any = None) -> Tensor:
    return values.new_empty((offsets.shape[0] - 1, values.shape[1]), dtype=dtype)


def _rows_of_gradient(a: Any, rows: Any) -> Tensor:
    return a.grad_reduced.new_empty(rows, a.grad_reduced.shape[1])


def _clusters(like: Tensor) -> Any:
    return _indices(like, _unknown()), _indices(like, _unknown(least=1))


def _is_chw(image: Tensor, layout: str | None) -> bool:
    # Comparing symbolic lengths would constrain them, so only the call itself refuses those.
    is_known = all(type(length) is int for length in image.shape[-3:])
    return (layout is not None or is_known) and is_chw("image", tuple(image.shape), layout)


def _hwc_shape(image: Tensor, layout: str | None) -> Any:
    return to_hwc(tuple(image.shape)) if _is_chw(image, layout) else tuple(image.shape)


def _image(a: Any, size: Any) -> Tensor:
    shape = with_size(_hwc_shape(a.image, a.layout), *size)
    return a.image.new_empty(to_chw(shape) if _is_chw(a.image, a.layout) else shape)


def _resized(a: Any) -> Tensor:
    return _image(a, a.size)


def _sides(a: Any) -> Any:
    return batch_shape("image", _hwc_shape(a.image, a.layout))[1:3]


def _letterboxed(a: Any) -> Any:
    shapes = [batch_shape("images", _hwc_shape(image, a.layout)) for image in a.images]
    count, channels, like = sum(shape[0] for shape in shapes), shapes[0][3], a.images[0]
    planar = a.layout != "hwc" if a.planar is None else a.planar
    shape = (count, channels, *a.size) if planar else (count, *a.size, channels)
    dtype = a.dtype or (f32 if _DTYPES.get(like.dtype) in PIXEL_RANGES else like.dtype)
    return like.new_empty(shape, dtype=dtype), like.new_empty((count, 4), dtype=f32)


def _maps(a: Any) -> Any:
    like, shape = a.matrix if a.like is None else a.like, (*a.matrix.shape[:-2], *a.size)
    return like.new_empty(shape, dtype=f32), like.new_empty(shape, dtype=f32)


# Each operator's number of results, or None for a list, and its shape function.
RESULTS: dict[str, tuple[int | None, Callable[[Any], Any]]] = {
    "nms": (1, _kept),
    "nms_rotated": (1, _kept),
    "nms_batch": (2, _kept_in_batch),
    "soft_nms": (2, _decayed),
    "box_iou": (1, _overlaps),
    "box_iou_rotated": (1, _overlaps),
    "roi_align": (
        1,
        lambda a: a.input.new_empty(a.boxes.shape[0], a.input.shape[1], *a.output_size),
    ),
    "roi_align_backward": (1, _pooled_gradient),
    "sigmoid_focal_loss": (1, lambda a: a.logits.new_empty(a.logits.shape)),
    "sigmoid_focal_loss_backward": (1, lambda a: a.logits.new_empty(a.logits.shape)),
    "voxel_coords": (1, lambda a: _indices(a.points, a.points.shape[0], 3, dtype=i32)),
    "voxelize": (None, _voxels),
    "scatter": (4, _scattered),
    "scatter_backward": (1, lambda a: _rows_of_gradient(a, a.point_to_voxel.shape[0])),
    "scatter_winners": (
        1,
        lambda a: _indices(a.features, a.voxels, a.features.shape[1], dtype=i32),
    ),
    "group_points": (5, _groups),
    "reduce_groups": (1, lambda a: _reduced(a.features, a.offsets)),
    "segment_reduce": (1, lambda a: _reduced(a.values, a.offsets)),
    "segment_select": (
        2,
        lambda a: (_reduced(a.values, a.offsets), _reduced(a.values, a.offsets, i32)),
    ),
    "segment_reduce_backward": (1, lambda a: _rows_of_gradient(a, a.rows)),
    "neighbors": (
        2,
        lambda a: (_indices(a.xyz, a.xyz.shape[0], 2), _indices(a.xyz, _unknown(), dtype=i32)),
    ),
    "cluster": (2, lambda a: _clusters(a.xyz)),
    "cluster_lists": (2, lambda a: _clusters(a.spans)),
    "cluster_centres": (1, lambda a: _reduced(a.xyz, a.offsets)),
    "aggregate": (2, lambda a: _clusters(a.xyz)),
    "aggregate_lists": (2, lambda a: _clusters(a.xyz)),
    "resize": (1, _resized),
    "pyr_down": (1, lambda a: _image(a, [(side + 1) // 2 for side in _sides(a)])),
    "pyr_up": (1, lambda a: _image(a, [2 * side for side in _sides(a)])),
    "letterbox": (2, _letterboxed),
    "warp_affine": (1, _resized),
    "warp_perspective": (1, _resized),
    "rotate": (1, _resized),
    "remap": (1, lambda a: _image(a, a.map_x.shape[-2:])),
    "warp_affine_maps": (2, _maps),
    "warp_perspective_maps": (2, _maps),
}
