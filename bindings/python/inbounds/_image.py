"""Operators for images."""

from __future__ import annotations

from typing import Sequence

from . import _native
from ._arguments import choice, integer
from ._arrays import Array, adapter_for
from ._error import Error, Status

_INTERPOLATIONS = {"nearest": _native.NEAREST, "linear": _native.LINEAR}


def resize(
    image: Array,
    size: Sequence[int],
    *,
    interpolation: str = "linear",
    antialias: bool = False,
    out: Array | None = None,
) -> Array:
    """Resizes an image or a batch, as `cv::resize` does. On a GPU it only queues the work.

    Args:
        image: uint8 or float32 [H, W], [H, W, C] or [N, H, W, C]. Pass a channels-first tensor as
            a permuted view. There is no gradient yet, so it must not require one.
        size: The new height and width.
        interpolation: "nearest", or "linear" with pixel centres at half-integers.
        antialias: This version supports only False.
        out: Where to write the result, with any strides. It cannot overlap `image`.

    Returns:
        `out`, or a new packed array with the dtype of `image`.
    """
    if antialias is not False:
        raise Error(f"antialias is {antialias!r}; this version supports only False")
    code = choice("interpolation", interpolation, _INTERPOLATIONS)
    arrays = adapter_for("image", image)
    described = arrays.describe("image", image)
    arrays.refuse_gradient("image", image)
    shape = _resized_shape(tuple(image.shape), size)
    if out is None:
        out = arrays.empty(image, shape, image.dtype)
        described_out = arrays.describe("out", out)
    else:
        described_out = arrays.describe_out("out", out)
        if out.shape != shape:
            raise Error(f"out has shape {list(out.shape)}; it must be {list(shape)}", Status.SHAPE)
    _native.resize(described, code, described_out, arrays.stream(image))
    return out


def _resized_shape(shape: tuple[int, ...], size: Sequence[int]) -> tuple[int, ...]:
    try:
        height, width = size
    except (TypeError, ValueError):
        raise Error(f"size is {size!r}; it must be a height and a width") from None
    height = integer("height", height, _native.MAX_LENGTH)
    width = integer("width", width, _native.MAX_LENGTH)
    if len(shape) == 4:
        return shape[0], height, width, shape[3]
    if len(shape) in (2, 3):
        return (height, width, *shape[2:])
    raise Error(
        f"image has shape {list(shape)}; it must be [H, W], [H, W, C] or [N, H, W, C]", Status.SHAPE
    )
