"""Resizing images, and image pyramids."""

from __future__ import annotations

from typing import Any, Sequence

from ... import _native
from ..._arguments import choice, flag, integer, reals
from ..._arrays import Adapter, Array, Descriptor, Fresh, adapter_for
from ..._dispatch import dispatched
from ..._error import Error, Status
from ..._generated.calls import CONVENTION, INTERPOLATION, PYRAMID_DIRECTION
from ..._native import MAX_LENGTH
from ..._types import (
    Out,
)
from .layout import USUAL_CHANNELS, channels_last, is_chw, to_chw

__all__ = ["pyr_down", "pyr_up", "resize"]


@dispatched
def resize(
    image: Array,
    size: Sequence[int],
    *,
    interpolation: str = "linear",
    antialias: bool = False,
    convention: str = "opencv",
    scale: Sequence[float] | None = None,
    layout: str | None = None,
    out: Out[Array] = None,
) -> Array:
    """Resizes an image or a batch. On a GPU it only queues the work.

    Args:
        image: [H, W], [H, W, C] or [N, H, W, C] of uint8, uint16, int16, float16, bfloat16 or
            float32. The nearest interpolations also copy labels of bool, float64 and any integer
            dtype. There is no gradient, so it must not require one.
        size: The new height and width.
        interpolation: "nearest", "nearest_exact", "linear", "cubic", "area" or "lanczos".
        antialias: Widens a linear, cubic or Lanczos filter by the ratio, as PyTorch and Pillow do.
        convention: Whose pixels to reproduce: "opencv", "opencv_cuda", "pytorch",
            "pytorch_align_corners" or "pillow".
        scale: The two factors that `size` was rounded or floored from, to sample by them, as with
            OpenCV's `fy` and `fx` and PyTorch's `scale_factor`.
        layout: "chw" if `image` and the result are [C, H, W] or [N, C, H, W], or "hwc". With
            neither, channels are last, and a shape that is plainly channels-first is refused.
        out: Where to write the result, with any strides. It cannot overlap `image`.

    Returns:
        `out`, or a new packed array with the dtype of `image`.
    """
    arrays = adapter_for("image", image)
    described = arrays.describe("image", image)
    arrays.refuse_gradient("image", image)
    height, width = height_and_width(size)
    shape = described[3]
    target: Descriptor | Fresh
    # The host bounds a small resize, so the usual one is spared some calls.
    is_usual = layout is None and (len(shape) < 3 or shape[-1] <= USUAL_CHANNELS)
    if not is_usual and is_chw("image", shape, layout):
        described = channels_last(described)
        out, target = output(arrays, image, with_size(described[3], height, width), True, out)
    elif out is None:
        shape = (height, width, shape[2]) if len(shape) == 3 else with_size(shape, height, width)
        out = arrays.empty(image, shape, image.dtype)
        target = arrays.address(out), described[1], described[2], shape
    else:
        target = describe_given_out(arrays, out, with_size(shape, height, width))
    try:
        filter_code, convention_code = INTERPOLATION[interpolation], CONVENTION[convention]
    except (KeyError, TypeError):
        filter_code = choice("interpolation", interpolation, INTERPOLATION)
        convention_code = choice("convention", convention, CONVENTION)
    scale_y, scale_x = (0.0, 0.0) if scale is None else _factors(scale)
    antialias = antialias is not False and flag("antialias", antialias)
    _native.resize(
        described,
        filter_code,
        convention_code,
        antialias,
        scale_y,
        scale_x,
        target,
        arrays.stream(image),
    )
    return out


def _factors(scale: Sequence[float]) -> list[float]:
    factors = reals("scale", scale, 2)
    if 0 in factors:
        raise Error(f"scale is {scale!r}; it must be positive")
    return factors


@dispatched
def pyr_down(image: Array, *, layout: str | None = None, out: Out[Array] = None) -> Array:
    """`cv2.pyrDown`: blurs an image as for `resize`, and halves its sides, rounding up."""
    return _pyramid(image, "down", layout, out)


@dispatched
def pyr_up(image: Array, *, layout: str | None = None, out: Out[Array] = None) -> Array:
    """`cv2.pyrUp`: doubles the sides of an image as for `resize`, and blurs it."""
    return _pyramid(image, "up", layout, out)


def _pyramid(image: Array, direction: str, layout: str | None, out: Array | None) -> Array:
    arrays = adapter_for("image", image)
    described = arrays.describe("image", image)
    arrays.refuse_gradient("image", image)
    chw = is_chw("image", described[3], layout)
    if chw:
        described = channels_last(described)
    _, height, width, _ = batch_shape("image", described[3])
    is_up = direction == "up"
    size = (2 * height, 2 * width) if is_up else ((height + 1) // 2, (width + 1) // 2)
    out, target = output(arrays, image, with_size(described[3], *height_and_width(size)), chw, out)
    _native.pyramid(described, PYRAMID_DIRECTION[direction], target, arrays.stream(image))
    return out


def height_and_width(size: Any) -> tuple[int, int]:
    try:
        # These would unpack, but not as the caller means.
        height, width = () if type(size) in (bytes, set) else size  # type: ignore[misc]
    except (TypeError, ValueError):
        raise Error(f"size is {size!r}; it must be a height and a width") from None
    if type(height) is type(width) is int and 0 <= height | width < MAX_LENGTH:
        return height, width
    return integer("height", height, MAX_LENGTH), integer("width", width, MAX_LENGTH)


def batch_shape(name: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    """An image's shape as N, H, W and C."""
    if not 2 <= len(shape) <= 4:
        raise Error(
            f"{name} has shape {list(shape)}; it must be [H, W], [H, W, C] or [N, H, W, C]",
            Status.SHAPE,
        )
    return shape if len(shape) == 4 else (1, *shape, 1)[:4]


def with_size(shape: tuple[int, ...], height: int, width: int) -> tuple[int, ...]:
    """An image's shape with another height and width."""
    if len(shape) == 3:
        return height, width, shape[2]
    if len(shape) == 2:
        return height, width
    images, _, _, channels = shape if len(shape) == 4 else batch_shape("image", shape)
    return images, height, width, channels


def output(
    arrays: Adapter, image: Array, shape: tuple[int, ...], chw: bool, out: Array | None
) -> tuple[Array, Descriptor]:
    """The caller's output or a new one. `shape` and the descriptor have channels last."""
    if chw:
        shape = to_chw(shape)
    if out is None:
        out = arrays.empty(image, shape, image.dtype)
        target = arrays.describe("out", out)
    else:
        target = describe_given_out(arrays, out, shape)
    return out, channels_last(target) if chw else target


def describe_given_out(arrays: Adapter, out: object, shape: tuple[int, ...]) -> Descriptor:
    described = arrays.describe_out("out", out)
    if described[3] != shape:
        raise Error(f"out has shape {list(described[3])}; it must be {list(shape)}", Status.SHAPE)
    return described
