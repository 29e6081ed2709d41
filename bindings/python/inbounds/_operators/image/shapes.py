"""The results of the image functions without their values, for PyTorch's compiler."""

from __future__ import annotations

from typing import Any

from .fill import PIXEL_RANGES
from .layout import is_chw, to_chw, to_hwc
from .resize import batch_shape, with_size


def _is_chw(image: Any, layout: str | None) -> bool:
    # Comparing symbolic lengths would constrain them, so only the call itself refuses those.
    is_known = all(type(length) is int for length in image.shape[-3:])
    return (layout is not None or is_known) and is_chw("image", tuple(image.shape), layout)


def _hwc_shape(image: Any, layout: str | None) -> Any:
    return to_hwc(tuple(image.shape)) if _is_chw(image, layout) else tuple(image.shape)


def resize_shapes(arrays: Any, *, image: Any, size: Any, layout: str | None, **_: Any) -> Any:
    shape = with_size(_hwc_shape(image, layout), *size)
    return image.new_empty(to_chw(shape) if _is_chw(image, layout) else shape)


warp_affine_shapes = warp_perspective_shapes = rotate_shapes = resize_shapes


def remap_shapes(arrays: Any, *, map_x: Any, **given: Any) -> Any:
    return resize_shapes(arrays, size=map_x.shape[-2:], **given)


def pyr_down_shapes(arrays: Any, *, image: Any, layout: str | None) -> Any:
    size = [(side + 1) // 2 for side in batch_shape("image", _hwc_shape(image, layout))[1:3]]
    return resize_shapes(arrays, image=image, size=size, layout=layout)


def pyr_up_shapes(arrays: Any, *, image: Any, layout: str | None) -> Any:
    size = [2 * side for side in batch_shape("image", _hwc_shape(image, layout))[1:3]]
    return resize_shapes(arrays, image=image, size=size, layout=layout)


def letterbox_shapes(
    arrays: Any, *, images: Any, size: Any, dtype: Any, planar: Any, layout: str | None, **_: Any
) -> Any:
    shapes = [batch_shape("images", _hwc_shape(image, layout)) for image in images]
    count, channels, like = sum(shape[0] for shape in shapes), shapes[0][3], images[0]
    planar = layout != "hwc" if planar is None else planar
    shape = (count, channels, *size) if planar else (count, *size, channels)
    dtype = dtype or (arrays.float32 if arrays.code_of(like.dtype) in PIXEL_RANGES else like.dtype)
    return arrays.empty(like, shape, dtype), arrays.empty(like, (count, 4), arrays.float32)


def warp_affine_maps_shapes(arrays: Any, *, matrix: Any, size: Any, like: Any, **_: Any) -> Any:
    like, shape = matrix if like is None else like, (*matrix.shape[:-2], *size)
    return arrays.empty(like, shape, arrays.float32), arrays.empty(like, shape, arrays.float32)


warp_perspective_maps_shapes = warp_affine_maps_shapes
