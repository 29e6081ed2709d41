"""Each operator's Python function, and the shapes of its results for PyTorch's compiler.

The function is public unless one of its name is written by hand in `_operators`, which calls it.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .expressions import PROSE, Dialect, axes_of, names_in, origins_for_outputs, parse
from .model import Operator, Output, Tensor
from .options import Enum
from .project import ROOT, defined_by_hand, every
from .text import NOTICE, commas, hanging, when, wrapped

PACKAGE = ROOT / "bindings/python/inbounds"
_DTYPES = {"i32": "int32", "i64": "int64", "f32": "float32", "f64": "float64"}
PYTHON = Dialect(
    dtype=lambda name: f"arrays.{_DTYPES[name]}",
    dtype_of="{}.dtype",
    is_present="{} is not None",
    choice="({1} if {0} else {2})",
    least="min({}, {})",
    either="{} or {}",
    list="({},)",
    quotient="{} // {}",
)
# The same for dtypes as the C ABI numbers them, for lengths that may be symbolic, and for docs.
_CODES = replace(PYTHON, dtype=lambda name: f"_native.{name.upper()}", dtype_of="{}_view[1]")
_SYMBOLIC = replace(PYTHON, least="arrays.least({}, {})")
_WORDS = replace(PROSE, dtype=_DTYPES.__getitem__, dtype_of="the dtype of `{}`,")
_SETS = {"real": "floating-point", "integer": "int32 or int64"}
# The formatter drops the names that a file does not use.
_IMPORTS = """# A length may be called I or O.
# ruff: noqa: E741
from __future__ import annotations
from typing import Any, Sequence
from .. import _native
from .._arguments import checked_lengths, checked_sides, choice, flag, integer, limit_or_zero
from .._arguments import per_axis, real, reals, volume
from .._arrays import Array, adapter_for, checked_shape, empty_map
from .._dispatch import dispatched
from .._types import Cube, Length, Reals, Square, Table
"""


def is_public(operator: Operator) -> bool:
    by_hand = defined_by_hand(r"def (\w+)\(", "bindings/python/inbounds/_operators/*/*.py")
    return operator.signature is not None and operator.name not in by_hand


def _if_asked(output: Output, value: str) -> str:
    return value + when(output.asked_by, f" if {output.asked_by} else None")


def _empty(output: Output, like: str, shape: str) -> str:
    arguments = f"{like}, {shape}, {PYTHON(output.result_dtype)}"
    if output.channels_last:
        return f"empty_map(arrays, {arguments}, channels_last)"
    return _if_asked(output, f"arrays.empty({arguments})")


def annotations_of(operator: Operator) -> dict[str, str]:
    options, kinds = operator.options, {}
    for it in operator.inputs:
        kinds[it.parameter] = ("Table" if it.table else "Array") + when(it.optional, " | None")
    for option in options.own:
        kinds[option.name] = option.kind.annotation + when(options.is_optional(option), " | None")
    if sizes := operator.sizes:
        kinds[sizes.name] = "Square" if sizes.one_for_all else "Sequence[int]"
    return {name: kinds.get(name, "bool") for name in operator.defaults}


def _signature(operator: Operator) -> str:
    for parameter in operator.parameters.args + operator.parameters.kwonlyargs:
        parameter.annotation = parse(annotations_of(operator)[parameter.arg])
    results = ["Any" if it.asked_by else "Array" for it in operator.outputs]
    result = results[0] if len(results) == 1 else f"tuple[{commas(results)}]"
    return f"def {operator.name}({ast.unparse(operator.parameters)}) -> {result}:"


def _docstring(operator: Operator) -> Iterator[str]:
    def described(tensor: Tensor, dtype: str) -> str:
        kind = f"{_SETS.get(dtype) or _WORDS(dtype)} {PROSE(tensor.shape)}"
        return f"{kind}{when(tensor.doc, f'; {tensor.doc}')}."

    def section(title: str, entries: dict[str, str]) -> str:
        lines = [hanging(f"{name}: {text}", " " * 8, " " * 12) for name, text in entries.items()]
        return "\n".join([f"\n    {title}:", *lines])

    docs = {it.parameter: described(it, it.dtype) for it in operator.inputs}
    for option in operator.options.own:
        words = option.kind.enum.docs.items() if option.kind.enum else []
        docs[option.name] = " ".join([option.doc, *(f'"{word}": {doc}' for word, doc in words)])
    if operator.sizes:
        docs[operator.sizes.name] = f"{operator.sizes.lengths}."
    docs["channels_last"] = "Lays the result out in memory with its channels last."
    docs |= {it.asked_by: f"Whether to return `{it.name}`, or None." for it in operator.outputs}
    autocast = f"\n\nUnder autocast, `{operator.inputs[0].parameter}` is widened to float32."
    yield '    """' + wrapped(operator.doc + when(operator.widens, autocast), "    ", 97).lstrip()
    yield section("Args", {name: docs[name] for name in operator.defaults})
    yield section("Returns", {it.name: described(it, it.result_dtype) for it in operator.outputs})
    yield '    """'


def _derivatives(operator: Operator) -> Iterator[str]:
    """Refuses a gradient that would be silently missing, and records a call that has one."""
    real = {it.parameter: it for it in operator.inputs if operator.is_real(it) and not it.table}
    first, derivative = operator.inputs[0].parameter, operator.derivative
    tracked = (derivative.inputs or list(real) or [first]) if derivative else []
    if any(map(operator.is_real, operator.outputs)):
        refused = [name for name in real if name not in tracked]
        # One question about all of them takes less time than one about each.
        is_guarded = len(refused) > 2
        if is_guarded:
            yield f"if arrays.is_any_tracked({commas(refused)}):"
        for name in refused:
            test = when(real[name].optional, f"if {name} is not None: ")
            yield f'{when(is_guarded, "    ")}{test}arrays.refuse_gradient("{name}", {name})'
    if tracked and is_public(operator):
        arguments = commas(f"{name}={name}" for name in operator.defaults)
        yield f"if {' or '.join(f'arrays.is_tracked({name})' for name in tracked)}:"
        yield f"    return arrays.recorded({operator.name})({arguments})"


def _lengths(operator: Operator, outputs: list[Output]) -> Iterator[str]:
    """Reads the lengths that those outputs need, with the checks that make that safe."""
    if sizes := operator.sizes:
        check = "checked_sides" if sizes.one_for_all else "checked_lengths"
        yield f'{sizes.lengths} = {check}("{sizes.name}", {sizes.name}, {len(operator.size_names)})'
    sources = origins_for_outputs(operator, outputs)
    for tensor in operator.inputs:
        if own := {length: it for length, it in sources.items() if it.tensor is tensor}:
            name = tensor.parameter
            least = max(it.less if it.axis == 0 else 0 for it in own.values())
            rule = commas(
                repr(PROSE(tensor.shape)), str(len(axes_of(tensor.shape))), when(least, str(least))
            )
            yield f'shape = checked_shape("{name}", {name}_view, {rule})'
            yield from (f"{length} = {it.of(f'shape[{it.axis}]')}" for length, it in own.items())


def _allocation(output: Output, like: str) -> Iterator[str]:
    name = output.name
    view = f"(arrays.address({name}), {_CODES(output.result_dtype)}, {like}_view[2], {name}_shape)"
    if output.channels_last:
        view = f'arrays.describe("{name}", {name}) if channels_last else {view}'
    yield f"{name}_shape = {PYTHON(output.shape)}"
    yield f"{name}{when(output.asked_by, ': Any')} = {_empty(output, like, f'{name}_shape')}"
    yield f"{name}_view = {_if_asked(output, view)}"


def _body(operator: Operator) -> Iterator[str]:
    like = operator.inputs[0].parameter
    made = list(filter(operator.is_counted, operator.outputs))
    known = [it for it in operator.outputs if it not in made]
    yield f'arrays = adapter_for("{like}", {like})'
    if operator.widens:
        yield f"{like} = arrays.under_autocast({like})"
    yield from _derivatives(operator)
    for tensor in operator.inputs:
        name = tensor.parameter
        view = f'arrays.describe_table("{name}", {name}, {like})'
        view = view if tensor.table else f'arrays.describe("{name}", {name})'
        yield f"{name}_view = {when(tensor.optional, f'None if {name} is None else ')}{view}"

    arguments = [f"{it.parameter}_view" for it in operator.inputs]
    for option in operator.passed_options:
        name, value = option.name, option.kind.python.format(name=option.name)
        if name in names_in(it.shape for it in known):
            yield f"{name} = {value}"
            value = name
        if operator.options.is_optional(option):
            value = f"{name} is not None, 0 if {name} is None else {value}"
        arguments.append(value)
    yield from _lengths(operator, known)
    for output in known:
        yield from _allocation(output, like)
        arguments.append(f"{output.name}_view")

    memory = "maker" if made else "lender" if operator.scratch else "stream"
    dtypes = [_if_asked(it, PYTHON(it.result_dtype)) for it in made]
    call = f"_native.{operator.name}({commas(arguments)}, arrays.{memory}({commas(like, dtypes)}))"
    yield from (f"{it.name}: Array" for it in made)
    yield when(made, f"[{commas(it.name for it in made)}] = ") + call
    yield f"return {commas(it.name for it in operator.outputs)}"


def _calls() -> Iterator[str]:
    yield f'"""A call of each operator, and the words for their options.\n\n{NOTICE}\n"""'
    yield _IMPORTS
    yield from (f"{enum.name.upper()} = {enum.codes}" for enum in every(Enum))
    for operator in every(Operator):
        if operator.signature is not None:
            yield when(is_public(operator), "@dispatched\n") + _signature(operator)
            yield from _docstring(operator) if is_public(operator) else []
            yield from (f"    {line}" for line in _body(operator))


def _shape_function(operator: Operator) -> Iterator[str]:
    lengths = {}
    for name in operator.count_names:
        # PyTorch needs each of its unknowns to be some result's own length, as P + 1 is.
        least = int(all(re.match(rf"\[{name}[],]", it.shape) is None for it in operator.outputs))
        lengths[name] = f"arrays.unknown_length({least}) - {least}"
    if operator.sizes:
        lengths[operator.sizes.lengths] = operator.sizes.name
    for name, origin in origins_for_outputs(operator, operator.outputs).items():
        lengths[name] = origin.of(f"{origin.tensor.parameter}.shape[{origin.axis}]")
    like = operator.inputs[0].parameter
    results = [_empty(it, like, _SYMBOLIC(it.shape)) for it in operator.outputs]
    used = names_in([*lengths.values(), *results])
    parameters = commas(f"{name}: Any" for name in operator.defaults if name in used)
    yield f"def {operator.name}(arrays: Any, *, {parameters}, **_: Any) -> Any:"
    yield from (f"    {name} = {value}" for name, value in lengths.items())
    yield f"    return {commas(results)}"


def _shapes() -> Iterator[str]:
    yield f'"""The results of each call, without their values.\n\n{NOTICE}\n"""\n{_IMPORTS}'
    for operator in every(Operator):
        if operator.signature is not None:
            yield from _shape_function(operator)


def files() -> dict[Path, Iterator[str]]:
    return {PACKAGE / "_generated/calls.py": _calls(), PACKAGE / "_generated/shapes.py": _shapes()}
