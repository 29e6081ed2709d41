"""The C++ functions, which lend their views and options to the exports."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator

from .model import Operator
from .project import NOTICE, ROOT, every


def _function(result: str, name: str, parameters: list[str], body: str) -> str:
    return f"\ninline {result} {name}({', '.join(parameters)}) {{ {body} }}"


def _functions(operator: Operator) -> Iterator[str]:
    name, prologue = operator.name, ""
    inputs = [
        f"const {'std::vector<View>' if t.list_of else 'View'}& {t.name}" for t in operator.inputs
    ]
    inputs.append(f"inb_{operator.options.name}_options options")
    outputs = [f"const View& {tensor.name}" for tensor in operator.outputs]
    given = ", ".join([*(tensor.name for tensor in operator.inputs), "options"])
    arguments = ", ".join([given, *(tensor.name for tensor in operator.outputs)])
    for tensor in filter(lambda tensor: tensor.list_of, operator.inputs):
        prologue += f"options.{tensor.list_of} = detail::length_of({tensor.name});"

    if counts := len(operator.count_names):
        body = f"{prologue} detail::run(inb_{name}, {arguments}, count, call);"
        yield _function(
            "void", name, [*inputs, *outputs, "const View& count", "const Call& call"], body
        )
        body = f"{prologue} return detail::count<{counts}>(inb_{name}, call, {arguments}){'[0]' * (counts == 1)};"
    else:
        outputs[-1] += " = {}" * operator.outputs[-1].optional
        body = f"{prologue} detail::run(inb_{name}, {arguments}, call);"
    result = ["void", "std::int64_t", "Counts"][counts]
    yield _function(result, name, [*inputs, *outputs, "const Call& call = {}"], body)
    if operator.scratch:
        body = f"{prologue} return detail::query<{len(operator.capacities)}>(inb_{name}_query, {given});"
        yield _function("Needs", f"{name}_query", inputs, body)


def _header() -> Iterator[str]:
    yield f"// The operators of inbounds.hpp.\n// {NOTICE}\n#pragma once\n"
    yield "#include <inbounds/calling.hpp>\n\nnamespace inbounds {"
    for operator in every(Operator):
        yield from _functions(operator)
    yield "\n}  // namespace inbounds"


def files() -> dict[Path, Iterator[str]]:
    return {ROOT / "include/inbounds/generated.hpp": _header()}
