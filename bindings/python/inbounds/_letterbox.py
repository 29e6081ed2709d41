"""A model's input from images of any sizes."""

from __future__ import annotations

from typing import Any, Sequence

from . import _native
from ._arguments import choice, flag, real, reals
from ._arrays import Array, Descriptor, adapter_for
from ._dispatch import dispatched
from ._error import Error, Status
from ._image import CONVENTIONS, INTERPOLATIONS, batch_shape, describe_given_out, height_and_width

_FITS = {
    "centre": _native.FIT_CENTRE,
    "center": _native.FIT_CENTRE,
    "corner": _native.FIT_CORNER,
    "stretch": _native.FIT_STRETCH,
}
_MOST_CHANNELS = 4


@dispatched
def letterbox(
    images: Array | Sequence[Array],
    size: Sequence[int],
    *,
    fit: str = "centre",
    enlarge: bool = True,
    interpolation: str = "linear",
    antialias: bool = False,
    convention: str = "opencv",
    swap_red_blue: bool = False,
    fill: float | Sequence[float] = 0,
    mean: float | Sequence[float] = 0,
    std: float | Sequence[float] = 1,
    dtype: Any = None,
    planar: bool = True,
    out: Array | None = None,
) -> tuple[Array, Array]:
    """Resizes images as `resize` does, pads them, and stores (pixel - mean) / std, in one pass.

    Args:
        images: An image or a batch as for `resize`, with 1 to 4 channels, or a list of them with
            any heights and widths.
        size: The height and width of the result.
        fit: "centre" and "corner" (the top left) keep the aspect; "stretch" does not.
        enlarge: If false, a small image keeps its size.
        swap_red_blue: Exchanges the first and third channels.
        fill, mean, std: One number, or one for each channel of the result, in the images' units:
            `std=255` maps uint8 to 0..1. The padding is `fill`, normalised like a pixel.
        dtype: Of the result, from the images' array library. The default is float32.
        planar: Whether the result is [N, C, H, W], or else [N, H, W, C].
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
    described = tuple(arrays.describe("images", image) for image in listed)
    for image in listed:
        arrays.refuse_gradient("images", image)
    shapes = [batch_shape("images", descriptor[3]) for descriptor in described]
    count, channels, sides = sum(own[0] for own in shapes), shapes[0][3], height_and_width(size)
    if not 1 <= channels <= _MOST_CHANNELS:
        raise Error(f"images has {channels} channels; it must have 1 to 4", Status.SHAPE)

    planar = flag("planar", planar)
    shape = (count, channels, *sides) if planar else (count, *sides, channels)
    if out is None:
        out = _empty(first, shape, arrays.float32 if dtype is None else dtype)
    target = describe_given_out(arrays, out, shape)
    if dtype is not None and out.dtype != dtype:
        raise Error(f"out has dtype {out.dtype}, but dtype is {dtype!r}", Status.DTYPE)
    placements = arrays.empty(first, (count, 4), arrays.float32)
    _native.letterbox(
        described,
        choice("interpolation", interpolation, INTERPOLATIONS),
        choice("convention", convention, CONVENTIONS),
        flag("antialias", antialias),
        choice("fit", fit, _FITS),
        not flag("enlarge", enlarge),
        flag("swap_red_blue", swap_red_blue),
        _per_channel("fill", fill, channels),
        _per_channel("mean", mean, channels),
        _per_channel("std", std, channels),
        _channels_last(target) if planar else target,
        arrays.describe("placements", placements),
        arrays.stream(first),
    )
    return out, placements


def _empty(like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
    try:
        return adapter_for("images", like).empty(like, shape, dtype)
    except (TypeError, SyntaxError):
        message = f"dtype is {dtype!r}; it must be one of the images' array library"
        raise Error(message, Status.DTYPE) from None


def _per_channel(name: str, values: Any, channels: int) -> tuple[float, ...]:
    if getattr(values, "shape", None) == () or not hasattr(values, "__len__"):
        return (real(name, values),) * _MOST_CHANNELS
    return (*reals(name, values, channels), *(1.0,) * (_MOST_CHANNELS - channels))


def _channels_last(planar: Descriptor) -> Descriptor:
    data, dtype, memory, (n, c, h, w), (image, channel, row, column), start, length, owner = planar
    return data, dtype, memory, (n, h, w, c), (image, row, column, channel), start, length, owner
