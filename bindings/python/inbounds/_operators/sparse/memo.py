"""Keeps tables for reuse, but only where their values are sure to be there."""

from __future__ import annotations

import sys
from typing import Any, Callable, Hashable, TypeVar

from ..._arrays import adapter_for
from ..._dispatch import is_recorded

_Value = TypeVar("_Value")


def _context(array: Any) -> Hashable:
    """The adapter's, which PyTorch's compiler must not reach."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(array, torch.Tensor) and is_recorded(torch):
        return "traced"
    return adapter_for("cells", array).context(array)


class Memo:
    """Values that are worked out from arrays that never change, such as `like`."""

    def __init__(self, like: Any) -> None:
        self._like = like
        self._origin = _context(like)
        self._values: dict[Hashable, Any] = {}

    def find(self, key: Hashable) -> Any:
        """A kept value that may be used now, or None."""
        return self._values.get((key, _context(self._like)))

    def get(self, key: Hashable, build: Callable[..., _Value], *arguments: Any) -> _Value:
        """`build(*arguments)`, unless a value of that key is kept that may be used now."""
        context = _context(self._like)
        value: _Value | None = self._values.get((key, context))
        if value is not None:
            return value
        value = build(*arguments)
        if self._can_keep_in(context):
            self._values[key, context] = value
        return value

    def can_keep(self) -> bool:
        """Not if it is older than the present trace or capture, whose values it would outlive."""
        return self._can_keep_in(_context(self._like))

    def _can_keep_in(self, context: Hashable) -> bool:
        return not isinstance(context, str) or context == self._origin

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy may be in another process, or on another device.
        return Memo, (self._like,)
