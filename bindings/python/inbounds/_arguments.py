"""Conversion of the arguments that are not arrays. The library checks their values."""

from __future__ import annotations

import math
import operator
import sys
from typing import Any, Mapping, Sequence, TypeVar

from ._arrays import adapter_for
from ._error import Error
from ._native import MAX_LENGTH

Meaning = TypeVar("Meaning")
_PLAIN_NUMBERS = frozenset((int, float))
_GRID_AXES = 4


def real(name: str, value: Any) -> float:
    if type(value) is float:
        return value
    if hasattr(value, "requires_grad"):
        adapter_for(name, value).refuse_gradient(name, value)
    if not isinstance(value, (str, bytes)):
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError, RuntimeError):
            pass
    raise Error(f"{name} is {value!r}; it must be a real number")


def integer(name: str, value: Any, greatest: int, least: int = 0) -> int:
    try:
        number = operator.index(value)
    except (TypeError, RuntimeError):
        raise Error(f"{name} is {value!r}; it must be an integer") from None
    if not least <= number <= greatest:
        raise Error(f"{name} is {number}; it must be {least} to {greatest}")
    return number


def limit_or_zero(name: str, value: Any) -> int:
    """To the library, a limit of 0 is none."""
    if value is None:
        return 0
    limit = integer(name, value, sys.maxsize)
    if limit == 0:
        raise Error(f"{name} is 0; it must be positive, or None for no limit")
    return min(limit, MAX_LENGTH)


def checked_lengths(name: str, values: Any, count: int) -> tuple[int, ...]:
    try:
        if len(values) == count:
            for value in values:
                if type(value) is not int or not 0 <= value <= MAX_LENGTH:
                    return tuple([integer(name, value, MAX_LENGTH) for value in values])
            return tuple(values)
    except TypeError:
        pass
    raise Error(f"{name} is {values!r}; it must be {count} integers")


def checked_sides(name: str, size: Any, count: int) -> Sequence[int]:
    """Likewise, where one number may stand for all."""
    if type(size) is not int and hasattr(size, "__len__") and getattr(size, "shape", None) != ():
        return checked_lengths(name, size, count)
    return (integer(name, size, MAX_LENGTH),) * count


def per_axis(name: str, values: Any, grid: Any) -> Sequence[int]:
    """A number for each axis of `grid`, and then zeros, as the library takes them."""
    axes = len(grid) if hasattr(grid, "__len__") else 0
    if not 1 <= axes <= _GRID_AXES:
        raise Error(f"grid is {grid!r}; it must be 1 to {_GRID_AXES} integers")
    return checked_lengths(name, values, axes) + (0,) * (_GRID_AXES - axes)


def volume(lengths: Sequence[int]) -> int:
    """The product of numbers as `per_axis` takes or returns them."""
    return math.prod([length or 1 for length in lengths])


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, int) and getattr(value, "shape", None) != ():
        raise Error(f"{name} is {value!r}; it must be True or False")
    return bool(value)


def reals(name: str, values: Any, length: int) -> list[float]:
    if hasattr(values, "requires_grad"):
        adapter_for(name, values).refuse_gradient(name, values)
    try:
        if len(values) == length and not isinstance(values, bytes):
            if _PLAIN_NUMBERS.issuperset(map(type, values)):
                return list(map(float, values))
            return [real(name, value) for value in values]
    except (TypeError, OverflowError, Error):
        pass
    raise Error(f"{name} is {values!r}; it must be {length} real numbers")


def choice(name: str, value: Any, codes: Mapping[str, Meaning]) -> Meaning:
    try:
        return codes[value]
    except (KeyError, TypeError):
        names = ", ".join(map(repr, codes))
        raise Error(f"{name} is {value!r}; this version supports only {names}") from None
