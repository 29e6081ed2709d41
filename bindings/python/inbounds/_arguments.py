"""Conversion of the arguments that are not arrays. The library checks their values."""

from __future__ import annotations

import operator
from typing import Any, Mapping

from ._arrays import adapter_for
from ._error import Error

_PLAIN_NUMBERS = frozenset((int, float))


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


def ignored_label(value: Any) -> tuple[bool, int]:
    """An `ignore_index`, as whether there is one and what it is."""
    if value is None:
        return False, 0
    return True, integer("ignore_index", value, 2**63 - 1, -(2**63))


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


def choice(name: str, value: Any, codes: Mapping[str, int]) -> int:
    try:
        return codes[value]
    except (KeyError, TypeError):
        names = ", ".join(map(repr, codes))
        raise Error(f"{name} is {value!r}; this version supports only {names}") from None
