"""The Python extension's wrapper of each export, and its stub.

A wrapper takes the inputs, the passed options, the outputs of known shape, and a stream, `Lender`
or `Maker`. It returns the outputs that the `Maker` made.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .expressions import Dialect, axes_of, origins
from .model import Operator, Output
from .options import HOST_TENSOR, Option
from .project import ROOT, every
from .text import NOTICE, commas, when

C = Dialect(
    dtype=lambda name: f"INB_{name.upper()}",
    dtype_of="{}.tensor.dtype",
    is_present="{}.pointer",
    choice="{} ? {} : {}",
    least="Py_MIN({}, {})",
    either="{} || {}",
)
_FORMATS = {"f32": "f", "f64": "d", "i32": "i", "i64": "l"}


class Parameter(NamedTuple):
    name: str
    annotation: str
    # For `PyArg_ParseTuple`: the format, what it fills, and the variable that this needs.
    format: str
    places: str
    variable: str = ""


def _operand(name: str, optional: bool, annotation: str = "Descriptor") -> Parameter:
    annotation += when(optional, " | None")
    return Parameter(name, annotation, "O&", f"to_operand, &{name}", f"Operand {name};")


def _field(option: Option) -> Parameter:
    name, field = option.name, option.kind.field
    if option.kind is HOST_TENSOR:
        return _operand(name, optional=True)
    if array := re.fullmatch(r"\[(\w+); (\d+)]", field):
        length = int(array[2])
        places = commas(f"&options.{name}[{position}]" for position in range(length))
        annotation = "Sequence[int]" if array[1] == "i32" else "Sequence[float]"
        return Parameter(name, annotation, f"({_FORMATS[array[1]] * length})", places)
    annotation = "float" if field in ("f32", "f64") else "int"
    return Parameter(
        name, annotation, "i" if option.kind.enum else _FORMATS[field], f"&options.{name}"
    )


def _parameters(operator: Operator) -> Iterator[Parameter]:
    for tensor in operator.inputs:
        name = tensor.name
        many = "tuple[Descriptor, ...]", "O&", f"to_operands, &{name}", f"OPERANDS({name});"
        yield Parameter(name, *many) if tensor.list_of else _operand(name, tensor.optional)
    for option in operator.passed_options:
        if operator.options.is_optional(option):
            yield _field(operator.options.fields[f"has_{option.name}"])
        yield _field(operator.options.widest(option))
    for output in operator.outputs:
        if not operator.is_counted(output):
            yield _operand(output.name, output.optional, "Descriptor | Fresh")
    if operator.counts:
        yield Parameter("maker", "Maker", "O&", "to_maker, &loan", "Loan loan;")
    elif operator.scratch:
        yield Parameter("lender", "Lender", "O&", "to_loan, &loan", "Loan loan;")
    else:
        yield Parameter("stream", "int", "O&", "to_call, &call", "inb_call call;")


def _outline(operator: Operator, output: Output) -> str:
    names = {name: f"options.{name}" for name in operator.options.fields}
    for name, origin in origins(operator).items():
        names[name] = origin.of(f"{origin.tensor.name}.tensor.shape[{origin.axis}]")
    axes = ["0", *(C(axis, names) for axis in axes_of(output.shape)[1:])]
    like, shape = f"&{operator.inputs[0].name}.tensor", f"(int64_t[]){{{commas(axes)}}}"
    return f"outline({like}, {C(output.result_dtype)}, {len(axes)}, {shape})"


def _wrapper(operator: Operator) -> Iterator[str]:
    name, parameters = operator.name, list(_parameters(operator))
    yield f"\nstatic PyObject* call_{name}(PyObject* Py_UNUSED(module), PyObject* args) {{"
    yield from filter(None, (it.variable for it in parameters))
    yield f"inb_{operator.options.name}_options options = {{.size = sizeof options}};"
    formats, places = (
        "".join(it.format for it in parameters),
        commas(it.places for it in parameters),
    )
    yield f'if (!PyArg_ParseTuple(args, "{formats}", {places})) {{ return NULL; }}'
    yield from (f"options.{it.list_of} = {it.name}.count;" for it in operator.inputs if it.list_of)
    for option in operator.passed_options:
        if option.kind is HOST_TENSOR:
            yield f"options.{option.name} = {option.name}.pointer;"

    outputs = {it.name: f"{it.name}.pointer" for it in operator.outputs}
    for position, output in enumerate(filter(operator.is_counted, operator.outputs)):
        yield f"const inb_tensor {output.name} = {_outline(operator, output)};"
        unless = when(output.asked_by, f"!is_wanted(&loan, {position}) ? NULL : ")
        outputs[output.name] = f"{unless}&{output.name}"
    if length := len(operator.count_names):
        yield f"const inb_tensor count = host_counts((int64_t[{length}]){{0}}, {length});"
        outputs["count"] = "&count"
    inputs = commas([f"{it.name}.pointer" for it in operator.inputs], "&options")
    arguments = commas(inputs, outputs.values())
    if operator.scratch:
        results = commas(["NULL" for _ in operator.capacities], "&loan.call.workspace_bytes")
        query = f"inb_{name}_query({inputs}, {results})"
        yield f"BORROW_AND_CALL(loan, {query}, inb_{name}({arguments}, &loan.call));"
    else:
        yield f"CALL_OR_RAISE(inb_{name}({arguments}, &call));"
    yield "return loan.outputs; }" if operator.counts else "Py_RETURN_NONE; }"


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
        parameters = commas(f"{it.name}: {it.annotation}" for it in _parameters(operator))
        result = "tuple[Any, ...]" if operator.counts else "None"
        yield f"def {operator.name}({parameters}, /) -> {result}: ..."


def files() -> dict[Path, Iterator[str]]:
    python = ROOT / "bindings/python"
    return {python / "native/generated.c": _source(), python / "inbounds/_native.pyi": _stub()}
