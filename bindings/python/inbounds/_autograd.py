"""Records calls for PyTorch's autograd, in both modes and to any order, by `_derivatives`."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any, Callable

import torch
from torch.autograd import forward_ad

from ._derivatives import RULES
from ._error import Error

# PyTorch 1.13 has no `torch.func`.
_is_transforming = getattr(torch._C, "_are_functorch_transforms_active", bool)


def is_in_forward_mode() -> bool:
    return bool(forward_ad._current_level >= 0)


def _has_derivative(tensor: Any) -> bool:
    if tensor.requires_grad and torch.is_grad_enabled():
        return True
    if forward_ad._current_level < 0:
        return False
    # A batch under `vmap` cannot be unpacked. If it hides a tangent, `_check_wanted` sees that.
    if _is_transforming() and torch._C._functorch.is_batchedtensor(tensor):
        return False
    return forward_ad.unpack_dual(tensor).tangent is not None


def is_tracked(tensor: Any) -> bool:
    # Under `torch.func`, any tensor may be a wrapper, which only a Function can see through.
    return isinstance(tensor, torch.Tensor) and (_is_transforming() or _has_derivative(tensor))


def refuse_gradient(name: str, tensor: Any) -> None:
    if isinstance(tensor, torch.Tensor) and _has_derivative(tensor):
        raise _no_derivative(name)


def _no_derivative(name: str) -> Error:
    return Error(
        f"{name} requires grad or is a dual tensor, but this version has no gradient for it in "
        "this operator; detach it, or use torch.no_grad()"
    )


def record(ctx: Any, name: str, arguments: dict[str, Any], results: Any) -> None:
    """Prepares `ctx` for `gradient_of`, and in forward mode for `_tangent_of`."""
    rule = RULES.get(name)
    ctx.operator_name, ctx.argument_names = name, tuple(arguments)
    ctx.extra_results = len(results) - 1 if isinstance(results, tuple) else 0
    ctx.push = ctx.pull = None
    ctx.set_materialize_grads(False)
    if rule is not None:
        saved, ctx.push, ctx.pull = rule(SimpleNamespace(**arguments), results)
        ctx.save_for_backward(*saved)
        if is_in_forward_mode():
            ctx.save_for_forward(*saved)


def _check_wanted(ctx: Any, wanted: Any) -> None:
    """`wanted` says of each argument whether a derivative is taken along it."""
    if ctx.pull is None:
        raise Error(
            f"{ctx.operator_name} has no derivative in this version, so a higher one cannot be "
            "taken through it"
        )
    if True in wanted[1:]:
        raise _no_derivative(ctx.argument_names[wanted.index(True, 1)])


def gradient_of(ctx: Any, wanted: Any, gradient: Any) -> tuple[Any, ...]:
    """That of each argument, given that of the first result."""
    _check_wanted(ctx, wanted)
    pulled = None if gradient is None else ctx.pull(gradient, *ctx.saved_tensors)
    return pulled, *[None] * (len(wanted) - 1)


def _tangent_of(ctx: Any, tangents: tuple[Any, ...]) -> Any:
    _check_wanted(ctx, [isinstance(tangent, torch.Tensor) for tangent in tangents])
    pushed = ctx.push(tangents[0], *ctx.saved_tensors)
    return (pushed, *[None] * ctx.extra_results) if ctx.extra_results else pushed


class _Call(torch.autograd.Function):  # type: ignore[misc]
    """Its inputs are a function, the names of that one's arguments, and their values."""

    @staticmethod
    def forward(ctx: Any, function: Any, names: tuple[str, ...], *values: Any) -> Any:
        arguments = dict(zip(names, values))
        results = function(**arguments)
        record(ctx, function.__name__, arguments, results)
        return results

    @staticmethod
    def backward(ctx: Any, gradient: Any, *_: Any) -> Any:
        return None, None, *gradient_of(ctx, ctx.needs_input_grad[2:], gradient)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        return _tangent_of(ctx, tangents[2:])


class _TransformedCall(_Call):
    """In the form that `torch.func` needs, which takes longer to call."""

    @staticmethod
    def forward(function: Any, names: tuple[str, ...], *values: Any) -> Any:  # type: ignore[override]
        return function(**dict(zip(names, values)))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        function, names, *values = inputs
        record(ctx, function.__name__, dict(zip(names, values)), output)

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
    call = _TransformedCall if _is_transforming() else _Call
    # The call has been routed already.
    function = getattr(function, "__wrapped__", function)
    return lambda **arguments: call.apply(function, tuple(arguments), *arguments.values())
