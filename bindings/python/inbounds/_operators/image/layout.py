"""Which axes of an image are which. The library takes channels last, with any strides."""

from __future__ import annotations

from ..._arguments import choice
from ..._arrays import Descriptor
from ..._error import Error, Status

# Grey, with or without alpha, and colour, with or without alpha.
USUAL_CHANNELS = 4
# An axis this many times shorter than the next two is more likely the channels than a height.
_TELLING_RATIO = 2
_IS_CHW = {"hwc": False, "chw": True}


def is_chw(name: str, shape: tuple[int, ...], layout: str | None) -> bool:
    """Whether the image has a channel axis before its rows. Refuses to guess that it has."""
    if layout is not None:
        return bool(choice("layout", layout, _IS_CHW)) and 3 <= len(shape) <= 4
    if len(shape) < 3 or shape[-1] <= USUAL_CHANNELS:
        return False
    first = shape[-3]
    least_side = USUAL_CHANNELS + 1 if first <= USUAL_CHANNELS else first * _TELLING_RATIO
    if shape[-1] >= least_side and shape[-2] >= least_side and first > 0 and len(shape) <= 4:
        raise Error(
            f'{name} has shape {list(shape)}, which looks channels-first; pass layout="chw", '
            f'or layout="hwc" if it has {shape[-1]} channels',
            Status.SHAPE,
        )
    return False


def to_hwc(axes: tuple[int, ...]) -> tuple[int, ...]:
    """Reorders the lengths or strides of [C, H, W] or [N, C, H, W]."""
    if len(axes) == 3:
        return axes[1], axes[2], axes[0]
    return axes[0], axes[2], axes[3], axes[1]


def to_chw(axes: tuple[int, ...]) -> tuple[int, ...]:
    """Reorders the lengths or strides of [H, W, C] or [N, H, W, C]."""
    if len(axes) == 3:
        return axes[2], axes[0], axes[1]
    return axes[0], axes[3], axes[1], axes[2]


def channels_last(planar: Descriptor) -> Descriptor:
    data, dtype, memory, shape, strides, start, length, owner = planar
    return data, dtype, memory, to_hwc(shape), to_hwc(strides), start, length, owner
