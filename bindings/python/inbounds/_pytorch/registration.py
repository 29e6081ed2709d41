"""Registers each function of `_catalog` as an operator, and routes the compiler's calls to it."""

from __future__ import annotations

import dataclasses
import inspect
from typing import Any, Callable

import torch

from .._arrays.torch import under_autocast
from .._catalog import DERIVATIVES, FUNCTIONS, Entry
from .._error import Error
from . import autograd, fakes, onnx
from .parameters import Parameters

_CAN_TAG = (
    hasattr(torch.Tag, "cudagraph_unsafe")
    and "tags" in inspect.signature(torch.library.custom_op).parameters
)
PARAMETERS: dict[str, Parameters] = {}
# For a function whose results are the fields of a dataclass, that class.
_RECORDS: dict[str, Any] = {}


def _results_schema(name: str, function: Callable[..., Any]) -> str:
    kind, _, items = function.__annotations__["return"].rstrip("]").partition("[")
    if kind == "tuple":
        return (
            "Tensor[]" if items.endswith("...") else ", ".join(["Tensor"] * len(items.split(",")))
        )
    if kind == "Array":
        return "Tensor"
    _RECORDS[name] = function.__globals__[kind]
    return ", ".join(["Tensor"] * len(dataclasses.fields(_RECORDS[name])))


def register(name: str, entry: Entry) -> None:
    function = inspect.unwrap(entry.function)
    parameters = PARAMETERS[name] = Parameters(function)
    results_schema = _results_schema(name, function)

    def returned(results: Any) -> Any:
        if dataclasses.is_dataclass(results):
            results = tuple(vars(results).values())
        # PyTorch hides a tangent from a registered operator, and would take its own to be zero.
        first = results
        if not isinstance(results, torch.Tensor):
            first = next(it for it in results if it is not None)
        if autograd.is_in_forward_mode() and first.is_floating_point():
            raise Error(
                f"{name} has no forward-mode derivative when it is compiled or traced; call it "
                "eagerly"
            )
        if entry.asked_by:
            # An operator returns only tensors. `traced` puts None back.
            return tuple(
                [first.new_empty(0, dtype=torch.int32) if it is None else it for it in results]
            )
        return list(results) if results_schema == "Tensor[]" else results

    def run(*arguments: Any) -> Any:
        given = parameters.for_function(arguments)
        if entry.narrows or (entry.widens and arguments[0].element_size() == 2):
            # `traced` applies autocast. Here, the result must be what the shape function says.
            with torch.autocast(arguments[0].device.type, enabled=False):
                return returned(function(**given))
        return returned(function(**given))

    def save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        autograd.record(ctx, name, parameters.by_name(inputs), output, parameters.names)

    def backward(ctx: Any, gradient: Any, *_: Any) -> Any:
        return tuple(autograd.gradients(ctx, ctx.needs_input_grad, gradient))

    schema = f"({parameters.schema}) -> ({results_schema})"
    tags = {"tags": [torch.Tag.cudagraph_unsafe]} if _CAN_TAG and entry.waits else {}
    operator = torch.library.custom_op(
        f"inbounds::{name}", run, mutates_args=(), schema=schema, **tags
    )
    operator.register_fake(
        lambda *given: returned(entry.shapes(fakes, **parameters.by_name(given)))
    )
    if name in DERIVATIVES:
        operator.register_autograd(backward, setup_context=save)


for _name, _entry in FUNCTIONS.items():
    register(_name, _entry)


def traced(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """What the compiler sees of a call of one of the package's functions."""
    entry, parameters = FUNCTIONS[name], PARAMETERS[name]
    if len(args) > parameters.positions:
        raise TypeError(f"{name}() takes at most {parameters.positions} positional arguments")
    given = {**dict(zip(parameters.names, args)), **kwargs}
    if entry.before_tracing is not None:
        entry.before_tracing(given)
    if entry.widens:
        given[parameters.names[0]] = under_autocast(given[parameters.names[0]])
    out = given.pop(parameters.out, None)
    if name in onnx.FORMS and torch.onnx.is_in_onnx_export():
        # A number that the model computes must not become a constant.
        computed = {it: given.pop(it) for it in onnx.MAY_VARY if torch.is_tensor(given.get(it))}
        typed = parameters.for_operator({**parameters.defaults, **given})
        return onnx.FORMS[name](**{**typed, **computed})
    results = getattr(torch.ops.inbounds, name)(**parameters.for_operator(given))
    if name in _RECORDS:
        return _RECORDS[name](*results)
    if entry.asked_by:
        flags = [not it or given.get(it, parameters.defaults[it]) for it in entry.asked_by]
        return tuple([result if flag else None for result, flag in zip(results, flags)])
    if isinstance(results, torch.Tensor):
        return _stored(out, results)
    return _stored(out, results[0]), *results[1:]


def _stored(out: Any, result: Any) -> Any:
    if out is None:
        return result
    if out.shape != result.shape or out.dtype != result.dtype:
        raise Error("out must have the shape and the dtype of the result")
    return out.copy_(result)
