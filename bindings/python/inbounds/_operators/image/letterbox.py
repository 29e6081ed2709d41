"""A model's input from images of any sizes."""

from __future__ import annotations

from typing import Any, Sequence

from ... import _native
from ..._arguments import choice, flag, real, reals
from ..._arrays import Adapter, Array, Descriptor, adapter_for
from ..._dispatch import dispatched
from ..._error import Error, Status
from ..._generated.calls import CONVENTION, FIT, INTERPOLATION
from ..._types import (
    Dtype,
    Fill,
    Images,
    Out,
    PerChannel,
)
from .fill import PIXEL_RANGES, are_pixels, describe_exact, is_short, numbers_of
from .layout import channels_last, is_chw
from .resize import batch_shape, describe_given_out, height_and_width

__all__ = ["letterbox"]

_FITS = {**FIT, "center": FIT["centre"]}
_MOST_CHANNELS = 4


@dispatched
def letterbox(
    images: Images[Array],
    size: Sequence[int],
    *,
    fit: str = "centre",
    enlarge: bool = True,
    interpolation: str = "linear",
    antialias: bool = False,
    convention: str = "opencv",
    swap_red_blue: bool = False,
    fill: Fill = 0,
    mean: PerChannel = 0,
    std: PerChannel = 1,
    dtype: Dtype = None,
    planar: bool | None = None,
    layout: str | None = None,
    out: Out[Array] = None,
) -> tuple[Array, Array]:
    """Resizes images as `resize` does, pads them, and stores (pixel - mean) / std, in one pass.

    Args:
        images: An image or a batch as for `resize`, with 1 to 4 channels, or a list of them with
            any heights and widths. Label images are copied: they need a nearest interpolation, and
            take no `mean` or `std`.
        size: The height and width of the result.
        fit: "centre" and "corner" (the top left) keep the aspect; "stretch" does not.
        enlarge: If false, a small image keeps its size.
        swap_red_blue: Exchanges the first and third channels.
        fill, mean, std: One number, or one for each channel of the result, in the images' units:
            `std=255` maps uint8 to 0..1. The padding is `fill`, normalised like a pixel.
        dtype: Of the result, from the images' array library. The default is float32, or the dtype
            of label images.
        planar: Whether the result is [N, C, H, W], or else [N, H, W, C]. By default it is, unless
            `layout` is "hwc".
        layout: Of the images, as for `resize`.
        out: Where to write the result, with any strides. It sets the dtype.

    Returns:
        The batch, and float32 [N, 4] with each image's scale_x, scale_y, left and top. A point of
        the batch maps back to ((x - left) / scale_x, (y - top) / scale_y).
    """
    listed: Sequence[Any] = images if isinstance(images, (list, tuple)) else (images,)
    if not listed:
        raise Error("images is an empty list; it needs an image, or a batch of none")
    first = listed[0]
    arrays = adapter_for("images", first)
    described, count = [], 0
    for image in listed:
        own = arrays.describe("images", image)
        arrays.refuse_gradient("images", image)
        if is_chw("images", own[3], layout):
            own = channels_last(own)
        described.append(own)
        count += own[3][0] if len(own[3]) == 4 else 1
    channels, sides = batch_shape("images", described[0][3])[3], height_and_width(size)
    if not 1 <= channels <= _MOST_CHANNELS:
        raise Error(f"images has {channels} channels; it must have 1 to 4", Status.SHAPE)

    planar = layout != "hwc" if planar is None else flag("planar", planar)
    shape = (count, channels, *sides) if planar else (count, *sides, channels)
    if out is None:
        default = arrays.float32 if described[0][1] in PIXEL_RANGES else first.dtype
        out = _empty(arrays, first, shape, default if dtype is None else dtype)
        target = arrays.describe("out", out)
    else:
        target = describe_given_out(arrays, out, shape)
    if dtype is not None and out.dtype != dtype:
        raise Error(f"out has dtype {out.dtype}, but dtype is {dtype!r}", Status.DTYPE)
    placements = arrays.empty(first, (count, 4), arrays.float32)
    short_fill, exact_fill = _fill(fill, described[0][1], channels)
    _native.letterbox(
        tuple(described),
        choice("interpolation", interpolation, INTERPOLATION),
        choice("convention", convention, CONVENTION),
        flag("antialias", antialias),
        choice("fit", fit, _FITS),
        not flag("enlarge", enlarge),
        flag("swap_red_blue", swap_red_blue),
        short_fill,
        _per_channel("mean", mean, channels),
        _per_channel("std", std, channels),
        exact_fill,
        channels_last(target) if planar else target,
        arrays.describe("placements", placements),
        arrays.stream(first),
    )
    return out, placements


def letterbox_before_tracing(given: dict[str, Any]) -> None:
    if given.get("out") is not None and given.get("dtype") is None:
        given["dtype"] = given["out"].dtype


def _empty(arrays: Adapter, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
    try:
        return arrays.empty(like, shape, dtype)
    except (TypeError, SyntaxError):
        message = f"dtype is {dtype!r}; it must be one of the images' array library"
        raise Error(message, Status.DTYPE) from None


def _per_channel(name: str, values: Any, channels: int) -> tuple[float, ...]:
    if getattr(values, "shape", None) == () or not hasattr(values, "__len__"):
        return (real(name, values),) * _MOST_CHANNELS
    return (*reals(name, values, channels), *(1.0,) * (_MOST_CHANNELS - channels))


def _fill(fill: Any, dtype: int, channels: int) -> tuple[tuple[float, ...], Descriptor | None]:
    """Four numbers, and the exact fill that takes their place."""
    if is_short(fill, dtype):
        return (fill,) * _MOST_CHANNELS, None
    numbers = numbers_of(fill, channels)
    if are_pixels(numbers, dtype):
        return tuple(numbers * _MOST_CHANNELS)[:_MOST_CHANNELS], None
    return (0.0,) * _MOST_CHANNELS, describe_exact(numbers)
