"""Records calls for PyTorch's autograd, in both modes and to any order, by their rules."""

from __future__ import annotations

import operator
from functools import lru_cache, partial, reduce
from typing import Any, Callable, Sequence

import torch
from torch import Tensor, is_grad_enabled
from torch.autograd import forward_ad

from .._catalog import DERIVATIVES
from .._error import Error

# PyTorch 1.13 has no `torch.func`.
is_transforming = getattr(torch._C, "_are_functorch_transforms_active", bool)


def is_in_forward_mode() -> bool:
    return bool(forward_ad._current_level >= 0)


def _is_dual(tensor: Any) -> bool:
    # A batch under `vmap` cannot be unpacked. If it hides a tangent, `_along_sources` sees that.
    if is_transforming() and torch._C._functorch.is_batchedtensor(tensor):
        return False
    return forward_ad.unpack_dual(tensor).tangent is not None


def is_tracked(tensor: Any) -> bool:
    return isinstance(tensor, Tensor) and (
        (tensor.requires_grad and is_grad_enabled())
        # Under `torch.func`, any tensor may be a wrapper, which only a Function can see through.
        or is_transforming()
        or (forward_ad._current_level >= 0 and _is_dual(tensor))
    )


def is_any_tracked(*tensors: Any) -> bool:
    if is_transforming() or forward_ad._current_level >= 0:
        return any(map(is_tracked, tensors))
    if is_grad_enabled():
        for tensor in tensors:
            if tensor is not None and getattr(tensor, "requires_grad", False):
                return True
    return False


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


def record(
    ctx: Any, name: str, arguments: dict[str, Any], results: Any, inputs: Sequence[str]
) -> None:
    """Prepares `ctx` for `gradients`, and in forward mode for `_tangent`.

    `inputs` are the arguments that autograd knows of. The sources are those that have a derivative.
    """
    sources, rule = DERIVATIVES.get(name, ((), None))
    pull = push = None
    if rule is not None:
        saved, pull, push = rule(results, **arguments)
        ctx.save_for_backward(*saved)
        if forward_ad._current_level >= 0:
            ctx.save_for_forward(*saved)
    others = len(results) - 1 if type(results) is tuple else 0
    if others:
        if rule is not None and any(
            it is not None and it.is_floating_point() for it in results[1:]
        ):
            raise Error(f"{name} has a rule for the derivative of only one of its real results")
        # Their gradients are not used, so autograd need not make zeros for them.
        ctx.set_materialize_grads(False)
    ctx.plan = name, inputs, sources, pull, push, others


def _along_sources(ctx: Any, values: Sequence[Any], wanted: Sequence[bool]) -> list[Any]:
    """The sources' share of one value for each input. `wanted` says where a derivative is taken."""
    name, inputs, sources = ctx.plan[:3]
    if not sources:
        raise Error(f"{name} has no derivative in this version, so none can be taken through it")
    for each, is_wanted in zip(inputs, wanted):
        if is_wanted and each not in sources:
            raise _no_derivative(each)
    by_name = dict(zip(inputs, values))
    return [by_name.get(source) for source in sources]


def gradients(ctx: Any, needs: Sequence[bool], gradient: Any) -> Any:
    """That of each input that `needs` one, given that of the first result."""
    _, inputs, sources, pull, _, _ = ctx.plan
    if inputs is sources and gradient is not None:
        return pull(gradient, *needs, *ctx.saved_tensors)
    wanted = map(bool, _along_sources(ctx, needs, needs))
    pulled = () if gradient is None else pull(gradient, *wanted, *ctx.saved_tensors)
    by_name = dict(zip(sources, pulled))
    return [by_name.get(each) for each in inputs[: len(needs)]]


def _tangent(ctx: Any, tangents: tuple[Any, ...]) -> Any:
    tangents = tuple(it if isinstance(it, Tensor) else None for it in tangents)
    given = _along_sources(ctx, tangents, [tangent is not None for tangent in tangents])
    name, *_, push, others = ctx.plan
    if push is None:
        raise Error(f"{name} has no forward-mode derivative in this version")
    terms = [term for term in push(*given, *ctx.saved_tensors) if term is not None]
    pushed = reduce(_sum, terms)
    return (pushed, *[None] * others) if others else pushed


class _Sum(torch.autograd.Function):  # type: ignore[misc]
    """Inside a rule for tangents, PyTorch's own sum would drop those of an outer transform."""

    generate_vmap_rule = True
    forward = staticmethod(operator.add)
    setup_context = staticmethod(lambda ctx, inputs, output: None)
    backward = staticmethod(lambda ctx, gradient: (gradient, gradient))
    jvp = staticmethod(lambda ctx, a, b: _sum(a, b))


def _sum(a: Any, b: Any) -> Any:
    return _Sum.apply(a, b) if is_transforming() else a + b


class _Call(torch.autograd.Function):  # type: ignore[misc]
    """Its inputs are a function of no arguments that makes the call, and the call's sources."""

    @staticmethod
    def forward(ctx: Any, call: Any, *_: Any) -> Any:
        results = call()
        name = call.func.__name__
        inputs = DERIVATIVES[name][0] if name in DERIVATIVES else tuple(call.keywords)
        record(ctx, name, call.keywords, results, inputs)
        return results

    @staticmethod
    def backward(ctx: Any, gradient: Any, *_: Any) -> Any:
        return None, *gradients(ctx, ctx.needs_input_grad[1:], gradient)

    @staticmethod
    def jvp(ctx: Any, _: Any, *tangents: Any) -> Any:
        return _tangent(ctx, tangents)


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
        names = tuple(call.keywords)
        record(ctx, call.func.__name__, dict(zip(names, values)), output, names)

    @staticmethod
    def vmap(info: Any, axes: tuple[Any, ...], *inputs: Any) -> Any:
        def call(index: int) -> Any:
            pairs = zip(inputs, axes)
            return _TransformedCall.apply(
                *[it.select(axis, index) if isinstance(axis, int) else it for it, axis in pairs]
            )

        each = [call(index) for index in range(info.batch_size)]
        if each and isinstance(each[0], tuple):
            stacked = tuple(None if it[0] is None else torch.stack(it) for it in zip(*each))
            return stacked, tuple(None if it is None else 0 for it in stacked)
        return torch.stack(each), 0


# `Function.apply` without its steps in Python, which serve only `torch.func`.
_apply_call = super(torch.autograd.Function, _Call).apply


@lru_cache(maxsize=None)
def recorded(function: Callable[..., Any]) -> Callable[..., Any]:
    # The call has been routed already.
    function = getattr(function, "__wrapped__", function)

    def call(**arguments: Any) -> Any:
        bound, values = partial(function, **arguments), arguments.values()
        if is_transforming():
            return _TransformedCall.apply(bound, *values)
        if function.__name__ not in DERIVATIVES:
            return _apply_call(bound, *values)
        # Each input costs time, so autograd gets only those that can have a derivative.
        sources = DERIVATIVES[function.__name__][0]
        may_be_dual = forward_ad._current_level >= 0
        for name, value in arguments.items():
            if name not in sources and (may_be_dual or getattr(value, "requires_grad", False)):
                refuse_gradient(name, value)
        return _apply_call(bound, *map(arguments.get, sources))

    return call
