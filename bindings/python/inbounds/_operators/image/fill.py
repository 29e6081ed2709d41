"""The constant around an image, in a form that loses nothing. The library checks its value."""

from __future__ import annotations

from typing import Any

from ... import _native
from ..._arrays import Descriptor, adapter_for
from ..._error import Error, Status

_LARGEST_F32 = 3.4028234e38
# A fill within these bounds fits the pixel type, so it can travel as float32.
PIXEL_RANGES = {
    _native.U8: (0, 255),
    _native.U16: (0, 65535),
    _native.I16: (-32768, 32767),
    _native.F16: (-65504, 65504),
    _native.BF16: (-3.38e38, 3.38e38),
    _native.F32: (-_LARGEST_F32, _LARGEST_F32),
}
_REAL_PIXELS = _native.F16, _native.BF16, _native.F32
_FIRST_AMBIGUOUS_F32 = 2**24
_PLAIN = {int, float}


def is_short(fill: Any, dtype: int) -> bool:
    """Whether this is one number, of which float32 keeps all that the image's dtype would."""
    if type(fill) is int:
        return -_FIRST_AMBIGUOUS_F32 < fill < _FIRST_AMBIGUOUS_F32
    return type(fill) is float and dtype in PIXEL_RANGES and abs(fill) <= _LARGEST_F32


def numbers_of(fill: Any, channels: int) -> list[Any]:
    """One Python number, or one for each channel. Integers keep every digit."""
    if type(fill) in (tuple, list) and len(fill) == channels and _PLAIN.issuperset(map(type, fill)):
        return list(fill)
    if hasattr(fill, "requires_grad"):
        adapter_for("fill", fill).refuse_gradient("fill", fill)
    given = _plain(fill)
    if not isinstance(given, (list, tuple, range)):
        numbers = [given]
    elif len(given) == channels:
        numbers = list(map(_plain, given))
    else:
        message = f"fill has shape [{len(given)}]; it must be a number, or [{channels}]"
        raise Error(message, Status.SHAPE)
    for number in numbers:
        if not isinstance(number, (int, float)):
            raise Error(f"fill holds {number!r}; it must be a real number, or one for each channel")
    return numbers


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        return value
    from ..._arrays.numpy import as_list

    return as_list("fill", value)


def are_pixels(numbers: list[Any], dtype: int) -> bool:
    """Whether the image has a pixel type, and each number is within its range."""
    if dtype not in PIXEL_RANGES:
        return False
    least, most = PIXEL_RANGES[dtype]
    for number in numbers:
        # Only an infinity or NaN differs from itself by other than zero.
        if not least <= number <= most and (dtype not in _REAL_PIXELS or number - number == 0):
            return False
    return True


def describe_exact(numbers: list[Any]) -> Descriptor:
    """On the host, in the first of the widest dtypes that holds every number."""
    import numpy as np

    from ..._arrays.numpy import describe

    for dtype in (np.float64, np.int64, np.uint64):
        try:
            with np.errstate(invalid="ignore"):
                array = np.array(numbers, dtype)
        except (OverflowError, ValueError):
            continue
        # Python compares an integer with a float exactly. NaN is unequal to itself.
        if all(kept == own or own != own for kept, own in zip(array.tolist(), numbers)):
            return describe("fill", array.reshape(()) if len(numbers) == 1 else array)
    raise Error(f"fill is {numbers}; no 64-bit type holds that exactly")
