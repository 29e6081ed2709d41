"""One ONNX operator that PyTorch has no function for, under either of its exporters."""

from __future__ import annotations

import functools
import json
from typing import Any, Callable, Sequence

import torch

from ..._error import Error

_SUFFIXES = {int: "i", float: "f", str: "s"}
_OLDEST_OPSETS = {"NonMaxSuppression": 11, "Unique": 11, "RoiAlign": 16}


def _symbolic(graph: Any, inputs: Any, _: Any, description: Any) -> Any:
    helper = torch.onnx.symbolic_helper
    operator, attributes = json.loads(helper._parse_arg(description, "s"))
    if operator not in _OLDEST_OPSETS:
        raise Error(f"{operator} has no ONNX form")
    if graph.opset < _OLDEST_OPSETS[operator]:
        raise Error(f"{operator} needs opset {_OLDEST_OPSETS[operator]} or later")
    typed = {f"{name}_{_SUFFIXES[type(value)]}": value for name, value in attributes.items()}
    return graph.op(operator, *helper._unpack_list(inputs), **typed)


@functools.lru_cache(maxsize=1)
def _for_tracer() -> Any:
    """An autograd Function would do, but the tracer fails on one that is inside another."""
    schema = "(Tensor[] inputs, Tensor result, str description) -> Tensor"
    torch.onnx.register_custom_op_symbolic("inbounds::onnx_node", _symbolic, 1)
    return torch.library.custom_op(
        "inbounds::onnx_node", lambda _, result, __: result.clone(), mutates_args=(), schema=schema
    )


def node(
    operator: str,
    inputs: Sequence[Any],
    attributes: dict[str, Any],
    compute: Callable[..., Any],
) -> Any:
    """`compute(*inputs)` gives the result: its values to the tracer, and its shape otherwise."""
    if not torch.jit.is_tracing():
        like = compute(*inputs)
        return torch.onnx.ops.symbolic(
            operator, inputs, attributes, dtype=like.dtype, shape=like.shape
        )
    tracer = torch._C._get_tracing_state()
    torch._C._set_tracing_state(None)
    try:
        with torch.no_grad():
            result = compute(*inputs)
    finally:
        torch._C._set_tracing_state(tracer)
    return _for_tracer()(list(inputs), result, json.dumps([operator, attributes]))


def showing_writes(name: str, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Calls a function that fills its arguments, while the tracing exporter records it.

    That exporter drops a write through a view, and would give the tensor's old contents. So such a
    tensor gets a node that it refuses, unless a wrapper's own ONNX form takes the call's place.
    """
    tensors = [it for it in (*args, *kwargs.values()) if isinstance(it, torch.Tensor)]
    # The argument may itself be a view, such as one row of a batch's result.
    tensors += [it._base for it in tensors if it._base is not None]
    states = [(it._version, torch._C._get_value_trace(it).unique()) for it in tensors]
    result = function(*args, **kwargs)
    for tensor, (version, value) in zip(tensors, states):
        if tensor._version != version and torch._C._get_value_trace(tensor).unique() == value:
            tensor.copy_(node(name, [tensor], {}, torch.clone))
    return result


def widened(*tensors: Any) -> list[Any]:
    """In the type that the library computes in."""
    dtype = torch.float64 if any([it.dtype == torch.float64 for it in tensors]) else torch.float32
    return [it.to(dtype) for it in tensors]


def affine(values: Any, factor: Any = 1, term: float = 0) -> Any:
    """Within an autograd Function, the tracing exporter fails on a step that changes nothing."""
    values = values if not torch.is_tensor(factor) and factor == 1 else values * factor
    return values if term == 0 else values + term
