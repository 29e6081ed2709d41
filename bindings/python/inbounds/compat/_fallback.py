"""What happens to the calls of an extension that have no replacement."""

from __future__ import annotations

import functools
from types import ModuleType
from typing import Any, Callable, Mapping

import torch

Function = Callable[..., Any]


class Uncovered(Exception):
    """Raised by a replacement, before it writes anything, for a case that it does not cover."""


def fill(
    module: ModuleType, functions: Mapping[str, Function], load_real: Callable[[], object]
) -> None:
    """Gives `module` our functions, and hands every other call to the real extension."""
    real = functools.lru_cache(maxsize=1)(load_real)

    def upstream(name: str, case: str = "") -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                function = getattr(real(), name)
            except (ImportError, AttributeError) as error:
                raise NotImplementedError(
                    f"inbounds does not provide {module.__name__}.{name}{case}, and the real "
                    f"extension cannot: {error}"
                ) from error
            return function(*args, **kwargs)

        return call

    def replacement(name: str, function: Function) -> Function:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                # Autograd does not see into a compiled function either.
                with torch.no_grad():
                    return function(*args, **kwargs)
            except Uncovered as case:
                other = upstream(name, f" {case}")
            return other(*args, **kwargs)

        # Where pickle looks for it.
        call.__module__, call.__qualname__ = module.__name__, name
        return call

    def any_other(name: str) -> Function:
        """mmcv checks at import that each of its functions exists."""
        if name.startswith("_"):
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return upstream(name)

    vars(module).update({name: replacement(name, own) for name, own in functions.items()})
    vars(module)["__getattr__"] = any_other


def by_name(*functions: Function) -> dict[str, Function]:
    return {function.__name__: function for function in functions}
