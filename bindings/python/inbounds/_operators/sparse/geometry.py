"""A layer's numbers along each axis, in forms that PyTorch's compiler can follow."""

from __future__ import annotations

from typing import Any, Sequence

from ..._arguments import integer
from ..._error import Error
from ..._native import MAX_LENGTH

MOST_AXES = 4


def checked_length(name: str, value: Any, least: int) -> int:
    # Converting an int would fix a length that the compiler keeps symbolic.
    is_length = type(value) is int or type(value).__name__ == "SymInt"
    if is_length and least <= value <= MAX_LENGTH:
        return value  # type: ignore[no-any-return]
    return integer(name, value, MAX_LENGTH, least)


def checked_grid(grid: Any) -> tuple[int, ...]:
    if not is_sequence(grid) or not 1 <= len(grid) <= MOST_AXES:
        raise Error(f"grid is {grid!r}; it must be 1 to {MOST_AXES} integers")
    return along_axes("grid", grid, len(grid), 0)


def is_sequence(value: Any) -> bool:
    return isinstance(value, (tuple, list)) or getattr(value, "ndim", 0) == 1


def along_axes(name: str, values: Any, axes: int, least: int = 1) -> tuple[int, ...]:
    """From one number for all axes, or one for each."""
    # Nearly every call has plain numbers, and a map checks a dozen of these.
    if type(values) in (tuple, list) and len(values) == axes:
        for value in values:
            if type(value) is not int or not least <= value <= MAX_LENGTH:
                break
        else:
            return tuple(values)
    if not is_sequence(values):
        return (checked_length(name, values, least),) * axes
    if len(values) != axes:
        raise Error(f"{name} is {values!r}; it must be one integer, or {axes}")
    numbers = values if isinstance(values, (tuple, list)) else values.tolist()
    return tuple([checked_length(name, value, least) for value in numbers])


def dense_grid(
    grid: Sequence[int],
    kernel: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
) -> tuple[int, ...]:
    """The lengths that a dense convolution gives. They may be below 1."""
    lengths = []
    for length, taps, step, border, gap in zip(grid, kernel, stride, padding, dilation):
        reach = (taps - 1) * gap + 1 - 2 * border
        lengths.append((length - 1) * step + reach if transposed else (length - reach) // step + 1)
    return tuple(lengths)
