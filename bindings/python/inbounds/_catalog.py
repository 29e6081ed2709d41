"""What PyTorch needs to know of each function. `_generated.catalog` fills these tables in."""

from __future__ import annotations

from typing import Any, Callable, NamedTuple, Optional, Sequence, Tuple

# Takes a call's result and its arguments by name. Returns the tensors to save, and two functions:
# - `pull(grad, *needs, *saved)` gives the gradient of each differentiable input that needs one.
# - `push(*tangents, *saved)` gives each one's term of the result's tangent. There may be none.
Rule = Callable[..., Tuple[Sequence[Any], Callable[..., Any], Optional[Callable[..., Any]]]]


class Entry(NamedTuple):
    """A function that is registered as an operator."""

    function: Callable[..., Any]
    # Takes `_pytorch.fakes` and the arguments by name, and returns results without values.
    shapes: Callable[..., Any]
    # Whether it waits for a length, and so cannot be captured in a CUDA graph.
    waits: bool = False
    # Whether autocast widens its first argument.
    widens: bool = False
    # Whether autocast narrows it, which `before_tracing` then does.
    narrows: bool = False
    # For each result, the flag without which it is None, if there is one.
    asked_by: tuple[str, ...] = ()
    # Checks or completes the arguments, by name, while their forms are still the function's.
    before_tracing: Callable[[dict[str, Any]], None] | None = None


FUNCTIONS: dict[str, Entry] = {}
# The differentiable inputs of a function, and its rule.
DERIVATIVES: dict[str, tuple[tuple[str, ...], Rule]] = {}
