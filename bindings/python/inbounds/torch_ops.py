"""Importing this registers every operator as `torch.ops.inbounds.<name>`. It needs PyTorch 2.4.

`torch.compile` and `torch.export` import it themselves; a process that only loads an exported
program must do so first. An operator has the parameters of the function of its name, except `out`,
and only one type for each. One with a `fill` also has `fill_excess`, for what a float drops from
an integer past 2^53.
"""

from __future__ import annotations

import inspect
from types import SimpleNamespace
from typing import Any, Callable

import torch

import inbounds

from . import _autograd, _fill, _scatter, _torch
from ._derivatives import RULES
from ._roi_align import check_list_length
from ._shapes import RESULTS

# A parameter's type in a schema, by its name or else by its annotation.
_BY_NAME = {
    "boxes": "Tensor",
    "matrix": "Tensor",
    "class_sizes": "Tensor",
    "class_radii": "Tensor",
    "like": "Tensor?",
    "images": "Tensor[]",
    "output_size": "SymInt[]",
    "rows": "SymInt",
    "voxels": "SymInt",
    "dtype": "ScalarType?",
    **dict.fromkeys(("fill", "mean", "std", "voxel_size", "point_range"), "float[]"),
}
_BY_ANNOTATION = {"Array": "Tensor", "Sequence[int]": "SymInt[]", "Sequence[float]": "float[]"}
_PER_CHANNEL = "fill", "mean", "std"
# A list of scalars would keep every digit of a fill, but `torch.jit.trace` cannot record one.
_FILL_EXCESS = inspect.Parameter(
    "fill_excess", inspect.Parameter.KEYWORD_ONLY, default=None, annotation="Sequence[int] | None"
)
# The operators whose first argument autocast widens: a loss, and those that need float32.
_WIDENING = (
    "sigmoid_focal_loss",
    "neighbors",
    "cluster",
    "aggregate",
    "aggregate_lists",
)


# Those that wait for a length, and so cannot be captured in a CUDA graph.
_WAITING = {"nms", "nms_rotated", "soft_nms", "voxelize", "scatter", "scatter_winners"}
_WAITING |= {
    "group_points",
    "neighbors",
    "cluster",
    "cluster_lists",
    "aggregate",
    "aggregate_lists",
}
_CAN_TAG = (
    hasattr(torch.Tag, "cudagraph_unsafe")
    and "tags" in inspect.signature(torch.library.custom_op).parameters
)
# How many arguments each function takes by position.
_POSITIONS: dict[str, int] = {}


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "group_points": _scatter.grouping_of,
    "scatter_winners": _scatter.scatter_winners,
    "reduce_groups": _scatter.reduce_groups,
}


def _declared(parameter: inspect.Parameter) -> str:
    name, default = parameter.name, parameter.default
    plain, optional, _ = parameter.annotation.partition(" | None")
    kind = _BY_NAME.get(name) or _BY_ANNOTATION.get(plain, plain) + "?" * bool(optional)
    if default is parameter.empty:
        return f"{kind} {name}"
    if kind == "float[]":
        default = [float(value) for value in ([default] if name in _PER_CHANNEL else default)]
    return f"{kind} {name}={default!r}".replace("'", '"')


def _register(name: str, result_count: int | None, shapes: Callable[[Any], Any]) -> tuple[str, ...]:
    """Returns the names of the operator's parameters."""
    function = inspect.unwrap(_FUNCTIONS.get(name) or getattr(inbounds, name))
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "out"]
    if any(parameter.name == "fill" for parameter in parameters):
        parameters.append(_FILL_EXCESS)
    names = tuple(parameter.name for parameter in parameters)
    _POSITIONS[name] = function.__code__.co_argcount

    def by_name(arguments: tuple[Any, ...]) -> dict[str, Any]:
        # The dispatcher leaves out trailing defaults.
        return {**{p.name: p.default for p in parameters}, **dict(zip(names, arguments))}

    def run(*arguments: Any) -> Any:
        given = {key: _for_function(key, value) for key, value in zip(names, arguments)}
        if excess := given.pop("fill_excess", None):
            given["fill"] = _fill.with_excess(given["fill"], excess)
        if name in _WIDENING and arguments[0].element_size() == 2:
            # `traced` applies autocast. Here, the result must be what the shape function says.
            with torch.autocast(arguments[0].device.type, enabled=False):
                return _refusing_tangents(name, function(**given))
        results = _refusing_tangents(name, function(**given))
        return list(results) if result_count is None else results

    results = "Tensor[]" if result_count is None else ", ".join(["Tensor"] * result_count)
    schema = f"({', '.join(map(_declared, parameters))}) -> ({results})"
    tags = {"tags": [torch.Tag.cudagraph_unsafe]} if _CAN_TAG and name in _WAITING else {}
    operator = torch.library.custom_op(
        f"inbounds::{name}", run, mutates_args=(), schema=schema, **tags
    )
    operator.register_fake(
        lambda *arguments: _refusing_tangents(name, shapes(SimpleNamespace(**by_name(arguments))))
    )

    def save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        _autograd.record(ctx, name, by_name(inputs), output)

    def backward(ctx: Any, gradient: Any, *others: Any) -> Any:
        return _autograd.gradient_of(ctx, ctx.needs_input_grad, gradient)

    if name in RULES:
        operator.register_autograd(backward, setup_context=save)
    return names


def _refusing_tangents(name: str, results: Any) -> Any:
    """PyTorch hides a tangent from a registered operator, and would take its own to be zero."""
    if _autograd.is_in_forward_mode():
        if (results if isinstance(results, torch.Tensor) else results[0]).is_floating_point():
            raise inbounds.Error(
                f"{name} has no forward-mode derivative when it is compiled or traced; call it "
                "eagerly"
            )
    return results


def _for_function(name: str, value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.detach()
    return value[0] if name in _PER_CHANNEL and len(value) == 1 else value


def _for_operator(name: str, value: Any) -> Any:
    """Turns the other forms that a function takes into the one of its operator."""
    is_list = isinstance(value, (list, tuple))
    if name in _PER_CHANNEL or name == "images":
        return value if is_list else [value]
    if name == "output_size":
        return value if is_list else [value, value]
    if name in ("matrix", "class_sizes", "class_radii") and not isinstance(value, torch.Tensor):
        return torch.as_tensor(value, dtype=torch.float64)
    if name == "boxes" and is_list:
        pad = torch.nn.functional.pad
        widened = [own if own.dtype == torch.float64 else own.float() for own in value]
        return torch.cat([pad(own, (1, 0), value=k) for k, own in enumerate(widened)])
    return value


_PARAMETERS = {name: _register(name, *results) for name, results in RESULTS.items()}


def traced(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """What the compiler sees of a call of one of the package's functions."""
    if len(args) > _POSITIONS[name]:
        raise TypeError(f"{name}() takes at most {_POSITIONS[name]} positional arguments")
    given = {**dict(zip(_PARAMETERS[name], args)), **kwargs}
    out = given.pop("out", None)
    if name == "letterbox" and out is not None and given.get("dtype") is None:
        given["dtype"] = out.dtype
    if "fill" in given:
        given["fill"], given["fill_excess"] = _fill.floats_and_excess(given["fill"])
    if name in _WIDENING:
        given[_PARAMETERS[name][0]] = _torch.under_autocast(given[_PARAMETERS[name][0]])
    if name in ("roi_align", "roi_align_backward"):
        shape = given["input"].shape if name == "roi_align" else given["input_shape"]
        check_list_length(given["boxes"], shape[0])
    operator = getattr(torch.ops.inbounds, name)
    results = operator(**{key: _for_operator(key, value) for key, value in given.items()})
    if name == "group_points":
        return inbounds.Grouping(*results)
    if out is None:
        return tuple(results) if name == "voxelize" else results
    return (_stored(out, results[0]), results[1]) if name == "letterbox" else _stored(out, results)


def _stored(out: Any, result: Any) -> Any:
    if out.shape != result.shape or out.dtype != result.dtype:
        raise inbounds.Error("out must have the shape and the dtype of the result")
    return out.copy_(result)
