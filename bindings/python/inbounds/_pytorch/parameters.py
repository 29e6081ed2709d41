"""A function's parameters as an operator's, each with the one type that its annotation gives."""

from __future__ import annotations

import inspect
from typing import Any, Callable, NamedTuple

import torch

_FIRST_AMBIGUOUS_F64 = 2**53


def _same(value: Any) -> Any:
    return value


def _is_list(value: Any) -> bool:
    return isinstance(value, (list, tuple))


def _as_list(value: Any) -> Any:
    return value if _is_list(value) else [value]


def _for_axes(count: int) -> Callable[[Any], Any]:
    return lambda value: value if _is_list(value) else [value] * count


def _as_tensor(value: Any) -> Any:
    return value if isinstance(value, torch.Tensor) else torch.as_tensor(value, dtype=torch.float64)


def _joined_boxes(value: Any) -> Any:
    if not _is_list(value):
        return value
    pad = torch.nn.functional.pad
    widened = [own if own.dtype == torch.float64 else own.float() for own in value]
    return torch.cat([pad(own, (1, 0), value=k) for k, own in enumerate(widened)])


def _one_for_all(values: Any) -> Any:
    return values[0] if len(values) == 1 else values


class Kind(NamedTuple):
    schema: str
    # Turns each form that the function takes into the operator's, and that back.
    for_operator: Callable[[Any], Any] = _same
    for_function: Callable[[Any], Any] = _same


# `_types` defines the names that are not Python's.
_KINDS = {
    **{name: Kind(name) for name in ("bool", "int", "float", "str")},
    "Array": Kind("Tensor"),
    "Like": Kind("Tensor?"),
    "Boxes[Array]": Kind("Tensor", _joined_boxes),
    "Matrix": Kind("Tensor", _as_tensor),
    "Table": Kind("Tensor", _as_tensor),
    "Images[Array]": Kind("Tensor[]", _as_list),
    "Dtype": Kind("ScalarType?"),
    "Length": Kind("SymInt"),
    "Sequence[int]": Kind("SymInt[]"),
    "Square": Kind("SymInt[]", _for_axes(2)),
    "Cube": Kind("SymInt[]", _for_axes(3)),
    "Sequence[float]": Kind("float[]"),
    "Reals": Kind("float[]"),
    "PerChannel": Kind("float[]", _as_list, _one_for_all),
    "Fill": Kind("float[]", _as_list, _one_for_all),
}


class Parameters:
    """Those of one function. An `Out` is left out, and a `Fill` is followed by its excess."""

    def __init__(self, function: Callable[..., Any]) -> None:
        given = inspect.signature(function).parameters.values()
        self.positions = function.__code__.co_argcount
        self.out = next((it.name for it in given if it.annotation == "Out[Array]"), "")
        self.fills = [it.name for it in given if it.annotation == "Fill"]
        kept = [it for it in given if it.name != self.out]
        # A list of scalars would keep a fill's digits, but `torch.jit.trace` cannot record one.
        excess = inspect.Parameter("excess", inspect.Parameter.KEYWORD_ONLY, default=None)
        kept += [
            excess.replace(name=f"{it}_excess", annotation="Sequence[int] | None")
            for it in self.fills
        ]
        self.kinds = {it.name: _KINDS[it.annotation.partition(" | None")[0]] for it in kept}
        self.names = tuple(self.kinds)
        self.defaults = {it.name: it.default for it in kept}
        self.schema = ", ".join(map(self._declared, kept))

    def _declared(self, parameter: inspect.Parameter) -> str:
        kind, default = self.kinds[parameter.name], parameter.default
        text = f"{kind.schema}{'?' * parameter.annotation.endswith(' | None')} {parameter.name}"
        if default is parameter.empty:
            return text
        if kind.schema == "float[]" and default is not None:
            default = [float(value) for value in kind.for_operator(default)]
        default = list(default) if isinstance(default, tuple) else default
        return f"{text}={default!r}".replace("'", '"')

    def by_name(self, arguments: tuple[Any, ...]) -> dict[str, Any]:
        """The dispatcher leaves out trailing defaults."""
        return {**self.defaults, **dict(zip(self.names, arguments))}

    def for_operator(self, given: dict[str, Any]) -> dict[str, Any]:
        typed = {
            key: self.kinds[key].for_operator(it) if key in self.kinds else it
            for key, it in given.items()
        }
        for name in self.fills:
            numbers = typed.get(name, [])
            if any([isinstance(n, int) and abs(n) > _FIRST_AMBIGUOUS_F64 for n in numbers]):
                typed[name] = [float(n) for n in numbers]
                typed[f"{name}_excess"] = [
                    n - int(float(n)) if isinstance(n, int) else 0 for n in numbers
                ]
        return typed

    def for_function(self, arguments: tuple[Any, ...]) -> dict[str, Any]:
        given = dict(zip(self.names, arguments))
        for name in self.fills:
            if excess := given.pop(f"{name}_excess", None):
                given[name] = [int(n) + more if more else n for n, more in zip(given[name], excess)]
        return {
            key: it.detach() if isinstance(it, torch.Tensor) else self.kinds[key].for_function(it)
            for key, it in given.items()
        }
