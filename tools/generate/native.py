"""The Python extension's wrapper of each export, and its stub.

A wrapper takes the inputs, the passed options, the outputs of known shape, and a stream, `Lender` or
`Maker`. It returns the outputs that the `Maker` made.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator

from .expressions import Dialect, axes_of, origins
from .model import Operator, Output
from .options import HOST_TENSOR, Option
from .project import NOTICE, ROOT, every

C = Dialect(
    dtype=lambda name: f"INB_{name.upper()}",
    dtype_of="{}.tensor.dtype",
    is_present="{}.pointer",
    choice="{} ? {} : {}",
    least="Py_MIN({}, {})",
    either="{} || {}",
)
# For each type of a field, its format for `PyArg_ParseTuple` and its type in the stub.
_FORMATS = {"f32": ("f", "float"), "f64": ("d", "float"), "i64": ("l", "int")}
# A name, a format, what the format fills, and a type in the stub.
Parameter = tuple[str, str, str, str]


def _operand(name: str, optional: bool = False, kind: str = "Descriptor") -> Parameter:
    return name, "O&", f"to_operand, &{name}", kind + " | None" * optional


def _field(option: Option) -> Parameter:
    name, field = option.name, f"options.{option.name}"
    if option.kind is HOST_TENSOR:
        return _operand(name, optional=True)
    if array := re.fullmatch(r"\[(\w+); (\d+)]", option.kind.field):
        places = [f"&{field}[{position}]" for position in range(int(array[2]))]
        return (
            name,
            f"({_FORMATS[array[1]][0] * len(places)})",
            ", ".join(places),
            "Sequence[float]",
        )
    code, kind = _FORMATS.get(option.kind.field, ("i", "int"))
    return name, code, f"&{field}", kind


def _parameters(operator: Operator) -> Iterator[Parameter]:
    for tensor in operator.inputs:
        name = tensor.name
        many = name, "O&", f"to_operands, &{name}", "tuple[Descriptor, ...]"
        yield many if tensor.list_of else _operand(name, tensor.optional)
    for option in operator.passed_options:
        if operator.options.is_optional(option):
            yield _field(operator.options.fields[f"has_{option.name}"])
        yield _field(operator.options.widest(option))
    for output in operator.outputs:
        if not operator.count_of(output):
            yield _operand(output.name, output.optional, "Descriptor | Fresh")
    if operator.counts:
        yield "maker", "O&", "to_maker, &loan", "Maker"
    elif operator.scratch:
        yield "lender", "O&", "to_loan, &loan", "Lender"
    else:
        yield "stream", "O&", "to_call, &call", "int"


def _outline(operator: Operator, output: Output) -> str:
    names = {name: f"options.{name}" for name in operator.options.fields}
    for name, origin in origins(operator).items():
        names[name] = origin.of(f"{origin.tensor.name}.tensor.shape[{origin.axis}]")
    axes = ["0", *(C(axis, names) for axis in axes_of(output.shape)[1:])]
    like, shape = f"&{operator.inputs[0].name}.tensor", f"(int64_t[]){{{', '.join(axes)}}}"
    return f"const inb_tensor {output.name} = outline({like}, {C(output.result_dtype)}, {len(axes)}, {shape});"


def _wrapper(operator: Operator) -> Iterator[str]:
    name, parameters = operator.name, list(_parameters(operator))
    yield f"\nstatic PyObject* call_{name}(PyObject* Py_UNUSED(module), PyObject* args) {{"
    yield f"Operand {', '.join(it[0] for it in parameters if it[2].startswith('to_operand,'))};"
    lists = [tensor for tensor in operator.inputs if tensor.list_of]
    yield from (f"OPERANDS({tensor.name});" for tensor in lists)
    yield f"inb_{operator.options.name}_options options = {{.size = sizeof options}};"
    yield "Loan loan;" if operator.scratch else "inb_call call;"
    formats, places = "".join(it[1] for it in parameters), ", ".join(it[2] for it in parameters)
    yield f'if (!PyArg_ParseTuple(args, "{formats}", {places})) {{ return NULL; }}'
    yield from (f"options.{tensor.list_of} = {tensor.name}.count;" for tensor in lists)
    for option in filter(lambda option: option.kind is HOST_TENSOR, operator.passed_options):
        yield f"options.{option.name} = {option.name}.pointer;"

    made = [output for output in operator.outputs if operator.count_of(output)]
    yield from (_outline(operator, output) for output in made)
    pointers = {output.name: f"{output.name}.pointer" for output in operator.outputs}
    for position, output in enumerate(made):
        test = f"is_wanted(&loan, {position}) ? {{}} : NULL" if output.asked_by else "{}"
        pointers[output.name] = test.format(f"&{output.name}")
    if length := len(operator.count_names):
        yield f"const inb_tensor count = host_counts((int64_t[{length}]){{0}}, {length});"
        pointers["count"] = "&count"
    inputs = ", ".join([*(f"{tensor.name}.pointer" for tensor in operator.inputs), "&options"])
    call = (
        f"inb_{name}({inputs}, {', '.join(pointers.values())}, &{'loan.' * operator.scratch}call)"
    )
    query = f"inb_{name}_query({inputs}, {'NULL, ' * len(operator.capacities)}&loan.call.workspace_bytes)"
    yield (
        f"BORROW_AND_CALL(loan, {query}, {call});"
        if operator.scratch
        else f"CALL_OR_RAISE({call});"
    )
    yield "return loan.outputs;\n}" if operator.counts else "Py_RETURN_NONE;\n}"


def _source() -> Iterator[str]:
    yield f'// The wrapper of each operator.\n// {NOTICE}\n\n#include "native.h"'
    for operator in every(Operator):
        yield from _wrapper(operator)
    yield "\nPyMethodDef operator_methods[] = {"
    yield from (f'{{"{it.name}", call_{it.name}, METH_VARARGS, NULL}},' for it in every(Operator))
    yield "{NULL, NULL, 0, NULL},\n};"


def _stub() -> Iterator[str]:
    yield f"# {NOTICE}\n\nfrom typing import Any, Sequence\n"
    yield "from ._arrays import Descriptor, Fresh, Lender, Maker\n"
    yield (ROOT / "bindings/python/native/module.pyi").read_text()
    for operator in every(Operator):
        parameters = ", ".join(f"{name}: {kind}" for name, _, _, kind in _parameters(operator))
        result = "tuple[Any, ...]" if operator.counts else "None"
        yield f"def {operator.name}({parameters}, /) -> {result}: ..."


def files() -> dict[Path, Iterator[str]]:
    python = ROOT / "bindings/python"
    return {python / "native/generated.c": _source(), python / "inbounds/_native.pyi": _stub()}
