"""Keeps autograd from taking the result of a gradient function for a constant.

Under `create_graph`, a second derivative through one would silently lack a term. So the result is
tied to what it varies with, by a node that raises.
"""

from __future__ import annotations

import functools
import inspect
from types import ModuleType
from typing import Any, Callable, TypeVar

import torch

from ._extensions import FORGETTING_INPUT, ONCE_DIFFERENTIABLE

Function = TypeVar("Function", bound=Callable[..., Any])


def gradient(*sources: str, into: str | None = None) -> Callable[[Function], Function]:
    """Marks a function as computing a gradient that varies with the parameters `sources`.

    It writes that to the parameter `into`, or else returns it.
    """

    def mark(function: Function) -> Function:
        vars(function)["gradient_parameters"] = sources, into
        return function

    return mark


class _NoDerivative(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, result: Any, name: str, *sources: Any) -> Any:
        context.function_name = name
        context.mark_dirty(result)
        return result

    @staticmethod
    def backward(context: Any, *_: Any) -> Any:
        raise RuntimeError(f"{context.function_name} has no derivative: it is a gradient itself")


def _tie(result: Any, name: str, sources: Any) -> None:
    varying = [source for source in sources if getattr(source, "requires_grad", False)]
    if varying and isinstance(result, torch.Tensor) and not result.requires_grad:
        _NoDerivative.apply(result, name, *varying)


def guard(function: Callable[..., Any], args: Any, kwargs: Any, result: Any) -> None:
    """Follows a call of `function`, or of its real counterpart, that autograd was recording."""
    sources, into = vars(function).get("gradient_parameters", ((), None))
    if not sources:
        return
    try:
        given = inspect.signature(function).bind(*args, **kwargs).arguments
    except TypeError:
        # The real extension has some other signature.
        return
    results = given[into] if into else result
    for each in results if isinstance(results, (list, tuple)) else [results]:
        _tie(each, function.__name__, [given[name] for name in sources])


def _reveal_backward(wrapper: Any) -> None:
    """Takes `once_differentiable` off the backward method of one of upstream's wrappers.

    That decorator hides `create_graph` from the extension. Its own guard is not connected to the
    inputs, so `hessian` and `jvp` give 0, and it sets none if the incoming gradient is a constant.
    """
    decorated: Any = getattr(wrapper, "backward", None)
    if getattr(decorated, "__globals__", None) is not vars(torch.autograd.function):
        return
    plain = getattr(decorated, "__wrapped__", decorated)

    @functools.wraps(plain)
    def backward(context: Any, *gradients: Any) -> Any:
        results = plain(context, *gradients)
        if torch.is_grad_enabled():
            # A real extension may have taken a call that `guard` cannot read.
            _tie(results[0], wrapper.__name__, gradients)
        return results

    wrapper.backward = staticmethod(backward)


def _remember_input(wrapper: Any) -> None:
    """Ties each gradient to the first input, by an empty copy that keeps none of its memory."""
    theirs = wrapper.forward, wrapper.backward

    @functools.wraps(theirs[0])
    def forward(context: Any, input: Any, *rest: Any, **keywords: Any) -> Any:
        with torch.enable_grad():
            context.empty_input = input[:0].clone()
        return theirs[0](context, input, *rest, **keywords)

    @functools.wraps(theirs[1])
    def backward(context: Any, *gradients: Any) -> Any:
        with torch.no_grad():
            results = theirs[1](context, *gradients)
        for each in results if torch.is_grad_enabled() else ():
            _tie(each, wrapper.__name__, [context.empty_input, *gradients, *context.saved_tensors])
        return results

    wrapper.forward, wrapper.backward = staticmethod(forward), staticmethod(backward)


def patch(module: ModuleType) -> None:
    _reveal_backward(getattr(module, ONCE_DIFFERENTIABLE.get(module.__name__, ""), None))
    forgetting = getattr(module, FORGETTING_INPUT.get(module.__name__, ""), None)
    if forgetting is not None:
        _remember_input(forgetting)
