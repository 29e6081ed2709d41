"""Each operator's Python function, and the shapes of its results for PyTorch's compiler.

The function is public unless one of its name is written by hand in `_operators`, which then calls it.
"""

from __future__ import annotations

import ast
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Iterator

from .expressions import PROSE, Dialect, axes_of, names_in, origins_for_outputs, parse
from .model import Operator, Output, Tensor
from .options import Enum
from .project import NOTICE, ROOT, defined_by_hand, every, wrapped

PACKAGE = ROOT / "bindings/python/inbounds"
_LONG_NAMES = {"i32": "int32", "i64": "int64", "f32": "float32", "f64": "float64"}
PYTHON = Dialect(
    dtype=lambda name: f"arrays.{_LONG_NAMES[name]}",
    dtype_of="{}.dtype",
    is_present="{} is not None",
    choice="({1} if {0} else {2})",
    least="min({}, {})",
    either="{} or {}",
    list="({},)",
)
# The same, for dtypes as the C ABI numbers them.
_CODES = replace(PYTHON, dtype=lambda name: f"_native.{name.upper()}", dtype_of="{}_view[1]")
_SYMBOLIC = replace(PYTHON, least="arrays.least({}, {})")
_WORDS = replace(PROSE, dtype=_LONG_NAMES.__getitem__, dtype_of="of the dtype of `{}`,")
_SET_NAMES = {"real": "floating-point", "integer": "int32 or int64"}


def is_public(operator: Operator) -> bool:
    by_hand = defined_by_hand(r"def (\w+)\(", "bindings/python/inbounds/_operators/*/*.py")
    return operator.signature is not None and operator.name not in by_hand


def _signature(operator: Operator) -> str:
    kinds = {
        t.parameter: "Table" if t.table else "Array" + " | None" * t.optional
        for t in operator.inputs
    }
    for option in operator.options.own:
        kinds[option.name] = option.kind.annotation + " | None" * operator.options.is_optional(
            option
        )
    if sizes := operator.sizes:
        kinds[sizes.name] = "Square" if sizes.one_for_all else "Sequence[int]"
    for parameter in operator.parameters.args + operator.parameters.kwonlyargs:
        parameter.annotation = parse(kinds.get(parameter.arg, "bool"))
    results = ["Any" if output.asked_by else "Array" for output in operator.outputs]
    result = results[0] if len(results) == 1 else f"tuple[{', '.join(results)}]"
    return f"def {operator.name}({ast.unparse(operator.parameters)}) -> {result}:"


def _docstring(operator: Operator) -> Iterator[str]:
    def entry(name: str, text: str) -> str:
        text = " ".join(f"{name}: {text}".split())
        return textwrap.fill(text, 100, initial_indent=" " * 8, subsequent_indent=" " * 12)

    def described(tensor: Tensor, dtype: str) -> str:
        kind = f"{_SET_NAMES.get(dtype) or _WORDS(dtype)} {PROSE(tensor.shape)}"
        return f"{kind}{f'; {tensor.doc}' * bool(tensor.doc)}."

    docs = {tensor.parameter: described(tensor, tensor.dtype) for tensor in operator.inputs}
    for option in operator.options.own:
        words = option.kind.enum.docs.items() if option.kind.enum else []
        docs[option.name] = " ".join([option.doc, *(f'"{word}": {doc}' for word, doc in words)])
    yield '    """' + wrapped(operator.doc, "    ", 97).lstrip() + "\n\n    Args:"
    yield from (entry(name, docs[name]) for name in operator.defaults)
    yield "\n    Returns:"
    yield from (entry(it.name, described(it, it.result_dtype)) for it in operator.outputs)
    yield '    """'


def _derivatives(operator: Operator) -> Iterator[str]:
    """Refuses a gradient that would be silently missing, and records a call that has one."""
    real = [t.parameter for t in operator.inputs if operator.is_real(t) and not t.table]
    tracked = (operator.derivative.inputs or real) if operator.derivative else []
    if any(map(operator.is_real, operator.outputs)):
        for tensor in operator.inputs:
            if (name := tensor.parameter) in real and name not in tracked:
                yield f'{f"if {name} is not None: " * tensor.optional}arrays.refuse_gradient("{name}", {name})'
    if tracked and is_public(operator):
        arguments = ", ".join(f"{name}={name}" for name in operator.defaults)
        yield f"if {' or '.join(f'arrays.is_tracked({name})' for name in tracked)}:"
        yield f"    return arrays.recorded({operator.name})({arguments})"


def _allocation(output: Output, like: str) -> Iterator[str]:
    name, dtype = output.name, PYTHON(output.result_dtype)
    unless = f" if {output.asked_by} else None" * bool(output.asked_by)
    fresh = f"(arrays.address({name}), {_CODES(output.result_dtype)}, {like}_view[2], {name}_shape)"
    yield f"{name}_shape = {PYTHON(output.shape)}"
    if output.channels_last:
        yield f"{name} = empty_map(arrays, {like}, {name}_shape, {dtype}, channels_last)"
        yield f'{name}_view = arrays.describe("{name}", {name}) if channels_last else {fresh}'
        return
    yield f"{name}{': Any' * bool(unless)} = arrays.empty({like}, {name}_shape, {dtype}){unless}"
    yield f"{name}_view = {fresh}{unless}"


def _body(operator: Operator) -> Iterator[str]:
    like, options = operator.inputs[0].parameter, operator.options
    known = [output for output in operator.outputs if not operator.count_of(output)]
    shapes = [output.shape for output in known]
    yield f'arrays = adapter_for("{like}", {like})'
    if operator.widens:
        yield f"{like} = arrays.under_autocast({like})"
    yield from _derivatives(operator)
    for tensor in operator.inputs:
        name = tensor.parameter
        view = (
            f'describe_table("{name}", {name}, {like})'
            if tensor.table
            else f'describe("{name}", {name})'
        )
        yield f"{name}_view = {f'None if {name} is None else ' * tensor.optional}arrays.{view}"

    arguments = [f"{tensor.parameter}_view" for tensor in operator.inputs]
    for option in operator.passed_options:
        name, value = option.name, option.kind.python.format(name=option.name)
        if name in names_in(shapes):
            yield f"{name} = {value}"
            value = name
        is_optional = options.is_optional(option)
        arguments.append(
            f"{name} is not None, 0 if {name} is None else {value}" if is_optional else value
        )
    if sizes := operator.sizes:
        check = "sides" if sizes.one_for_all else "lengths"
        yield f'{sizes.lengths} = checked_{check}("{sizes.name}", {sizes.name}, {sizes.lengths.count(",") + 1})'
    sources = origins_for_outputs(operator, shapes)
    for tensor in operator.inputs:
        own = {name: origin for name, origin in sources.items() if origin.tensor is tensor}
        if own:
            name, least = tensor.parameter, max(origin.less for origin in own.values())
            rule = (
                f'"{PROSE(tensor.shape)}", {len(axes_of(tensor.shape))}{f", {least}" * bool(least)}'
            )
            yield f'shape = checked_shape("{name}", {name}_view, {rule})'
            yield f"{', '.join(own)} = {', '.join(it.of(f'shape[{it.axis}]') for it in own.values())}"
    for output in known:
        yield from _allocation(output, like)
        arguments.append(f"{output.name}_view")

    made = [output for output in operator.outputs if output not in known]
    dtypes = "".join(
        f", {PYTHON(it.result_dtype)}{f' if {it.asked_by} else None' * bool(it.asked_by)}"
        for it in made
    )
    last = "maker" if made else "lender" if operator.scratch else "stream"
    yield from (f"{output.name}: Array" for output in made)
    targets = f"[{', '.join(output.name for output in made)}] = " * bool(made)
    yield f"{targets}_native.{operator.name}({', '.join(arguments)}, arrays.{last}({like}{dtypes}))"
    yield f"return {', '.join(output.name for output in operator.outputs)}"


def _calls() -> Iterator[str]:
    yield f'''"""A call of each operator, and the words for their options.

{NOTICE}
"""

from __future__ import annotations

from typing import Any, Sequence

from .. import _native
from .._arguments import checked_lengths, checked_sides, choice, flag, integer, limit_or_zero, real, reals
from .._arrays import Array, adapter_for, checked_shape, empty_map
from .._dispatch import dispatched
from .._types import Length, Reals, Square, Table
'''
    yield from (f"{enum.name.upper()} = {enum.codes}" for enum in every(Enum))
    for operator in every(Operator):
        if operator.signature is not None:
            yield "@dispatched\n" * is_public(operator) + _signature(operator)
            yield from _docstring(operator) if is_public(operator) else []
            yield from (f"    {line}" for line in _body(operator))


def _shape_function(operator: Operator) -> Iterator[str]:
    like, shapes = operator.inputs[0].parameter, [output.shape for output in operator.outputs]
    lines = [f"{name} = arrays.unknown_length()" for name in operator.count_names]
    if operator.sizes:
        lines.append(f"{operator.sizes.lengths} = {operator.sizes.name}")
    for name, origin in origins_for_outputs(operator, shapes).items():
        lines.append(f"{name} = {origin.of(f'{origin.tensor.parameter}.shape[{origin.axis}]')}")
    results = []
    for output in operator.outputs:
        arguments = f"{like}, {_SYMBOLIC(output.shape)}, {PYTHON(output.result_dtype)}"
        made = (
            f"empty_map(arrays, {arguments}, channels_last)"
            if output.channels_last
            else f"arrays.empty({arguments})"
        )
        results.append(made + f" if {output.asked_by} else None" * bool(output.asked_by))
    lines.append(f"return {', '.join(results)}")
    used = names_in(line.removeprefix("return ").rpartition(" = ")[2] for line in lines)
    parameters = "".join(f"{name}: Any, " for name in operator.defaults if name in used)
    yield f"def {operator.name}(arrays: Any, *, {parameters}**_: Any) -> Any:"
    yield from (f"    {line}" for line in lines)


def _shapes() -> Iterator[str]:
    yield f'"""The results of each call, without their values.\n\n{NOTICE}\n"""\n'
    yield "from __future__ import annotations\n\nfrom typing import Any\n\nfrom .._arrays import empty_map"
    for operator in every(Operator):
        if operator.signature is not None:
            yield from _shape_function(operator)


def files() -> dict[Path, Iterator[str]]:
    return {PACKAGE / "_generated/calls.py": _calls(), PACKAGE / "_generated/shapes.py": _shapes()}
