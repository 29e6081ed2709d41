"""Records calls for PyTorch's autograd, in both modes and to any order, by `_derivatives`."""

from __future__ import annotations

from functools import partial
from types import SimpleNamespace
from typing import Any, Callable

import torch
from torch import Tensor, is_grad_enabled
from torch.autograd import forward_ad

from ._derivatives import RULES
from ._error import Error

# PyTorch 1.13 has no `torch.func`.
_is_transforming = getattr(torch._C, "_are_functorch_transforms_active", bool)
_CONSTANTS = frozenset((bool, int, float, str, type(None)))


def is_in_forward_mode() -> bool:
    return bool(forward_ad._current_level >= 0)


def _is_dual(tensor: Any) -> bool:
    # A batch under `vmap` cannot be unpacked. If it hides a tangent, `_plan_for` sees that.
    if _is_transforming() and torch._C._functorch.is_batchedtensor(tensor):
        return False
    return forward_ad.unpack_dual(tensor).tangent is not None


def is_tracked(tensor: Any) -> bool:
    return isinstance(tensor, Tensor) and (
        (tensor.requires_grad and is_grad_enabled())
        # Under `torch.func`, any tensor may be a wrapper, which only a Function can see through.
        or _is_transforming()
        or (forward_ad._current_level >= 0 and _is_dual(tensor))
    )


def refuse_gradient(name: str, tensor: Any) -> None:
    if getattr(tensor, "requires_grad", False) and is_grad_enabled():
        raise _no_derivative(name)
    if forward_ad._current_level >= 0 and isinstance(tensor, Tensor) and _is_dual(tensor):
        raise _no_derivative(name)


def _no_derivative(name: str) -> Error:
    return Error(
        f"{name} requires grad or is a dual tensor, but this version has no gradient for it in "
        "this operator; detach it, or use torch.no_grad()"
    )


def record(ctx: Any, name: str, arguments: dict[str, Any], results: Any) -> None:
    """Prepares `ctx` for `gradient_of`, and in forward mode for `_tangent_of`."""
    rule, push, pull = RULES.get(name), None, None
    if rule is not None:
        saved, push, pull = rule(SimpleNamespace(**arguments), results)
        ctx.save_for_backward(*saved)
        if forward_ad._current_level >= 0:
            ctx.save_for_forward(*saved)
    others = len(results) - 1 if type(results) is tuple else 0
    if others:
        # Their gradients are not used, so autograd need not make zeros for them.
        ctx.set_materialize_grads(False)
    ctx.plan = name, tuple(arguments), push, pull, others


def _plan_for(ctx: Any, wanted: Any) -> Any:
    """`wanted` says of each argument, from the first on, whether a derivative is taken along it."""
    name, argument_names, push, pull, others = ctx.plan
    if pull is None:
        raise Error(f"{name} has no derivative in this version, so none can be taken through it")
    if True in wanted[1:]:
        raise _no_derivative(argument_names[wanted.index(True, 1)])
    return push, pull, others


def gradient_of(ctx: Any, wanted: Any, gradient: Any) -> tuple[Any, ...]:
    """That of each argument, given that of the first result."""
    pull = _plan_for(ctx, wanted)[1]
    pulled = None if gradient is None else pull(gradient, *ctx.saved_tensors)
    return (pulled,) + (None,) * (len(wanted) - 1)


def _tangent_of(ctx: Any, tangents: tuple[Any, ...]) -> Any:
    push, _, others = _plan_for(ctx, [isinstance(tangent, Tensor) for tangent in tangents])
    pushed = push(tangents[0], *ctx.saved_tensors)
    return (pushed, *[None] * others) if others else pushed


class _Call(torch.autograd.Function):  # type: ignore[misc]
    """Its inputs are a function of no arguments that makes the call, and the call's arguments."""

    @staticmethod
    def forward(ctx: Any, call: Any, *_: Any) -> Any:
        results = call()
        record(ctx, call.func.__name__, call.keywords, results)
        return results

    @staticmethod
    def backward(ctx: Any, gradient: Any, *_: Any) -> Any:
        wanted, pull = ctx.needs_input_grad, ctx.plan[3]
        if len(wanted) == 2 and pull is not None and gradient is not None:
            return None, pull(gradient, *ctx.saved_tensors)
        return None, *gradient_of(ctx, wanted[1:], gradient)

    @staticmethod
    def jvp(ctx: Any, _: Any, *tangents: Any) -> Any:
        return _tangent_of(ctx, tangents)


class _TransformedCall(_Call):
    """In the form that `torch.func` needs, which takes longer. It unwraps the arguments."""

    @staticmethod
    def forward(call: Any, *values: Any) -> Any:  # type: ignore[override]
        return call.func(**dict(zip(call.keywords, values)))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        call, *values = inputs
        # Zeros would stand for the tangents of constants too.
        ctx.set_materialize_grads(False)
        record(ctx, call.func.__name__, dict(zip(call.keywords, values)), output)

    @staticmethod
    def vmap(info: Any, axes: tuple[Any, ...], *inputs: Any) -> Any:
        def call(index: int) -> Any:
            pairs = zip(inputs, axes)
            return _TransformedCall.apply(
                *[it.select(axis, index) if isinstance(axis, int) else it for it, axis in pairs]
            )

        each = [call(index) for index in range(info.batch_size)]
        if each and isinstance(each[0], tuple):
            return tuple(map(torch.stack, zip(*each))), 0
        return torch.stack(each), 0


def recorded(function: Callable[..., Any]) -> Callable[..., Any]:
    # The call has been routed already.
    function = getattr(function, "__wrapped__", function)

    def call(**arguments: Any) -> Any:
        bound, values = partial(function, **arguments), arguments.values()
        if _is_transforming():
            return _TransformedCall.apply(bound, *values)
        if function.__name__ not in RULES:
            return _Call.apply(bound, *values)
        # Each input costs time, and only the first can have a derivative.
        (_, source), *others = arguments.items()
        for name, value in others:
            if type(value) not in _CONSTANTS:
                refuse_gradient(name, value)
        return _Call.apply(bound, source)

    return call
