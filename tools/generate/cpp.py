"""The C++ functions, which lend their views and options to the exports."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from .model import Operator
from .project import ROOT, every
from .text import NOTICE, commas, when


def _functions(operator: Operator) -> Iterator[str]:
    name, counts = operator.name, len(operator.count_names)
    inputs = [
        f"const {'std::vector<View>' if it.list_of else 'View'}& {it.name}"
        for it in operator.inputs
    ]
    inputs.append(f"inb_{operator.options.name}_options options")
    outputs = [f"const View& {it.name}" for it in operator.outputs]
    given = commas([it.name for it in operator.inputs], "options")
    arguments = commas(given, [it.name for it in operator.outputs])
    lengths = "".join(
        f"options.{it.list_of} = detail::length_of({it.name});"
        for it in operator.inputs
        if it.list_of
    )

    def function(head: str, parameters: list[str], body: str) -> str:
        return f"\ninline {head}({commas(parameters)}) {{ {lengths} {body}; }}"

    if counts:
        last = ["const View& count", "const Call& call"]
        body = f"detail::run(inb_{name}, {arguments}, count, call)"
        yield function(f"void {name}", inputs + outputs + last, body)
        result = "std::int64_t" if counts == 1 else "Counts"
        body = f"return detail::count<{counts}>(inb_{name}, call, {arguments})"
        body += when(counts == 1, "[0]")
    else:
        outputs[-1] += when(operator.outputs[-1].optional, " = {}")
        result, body = "void", f"detail::run(inb_{name}, {arguments}, call)"
    yield function(f"{result} {name}", [*inputs, *outputs, "const Call& call = {}"], body)
    if operator.scratch:
        body = f"return detail::query<{len(operator.capacities)}>(inb_{name}_query, {given})"
        yield function(f"Needs {name}_query", inputs, body)


def _header() -> Iterator[str]:
    yield f"// The operators of inbounds.hpp.\n// {NOTICE}\n#pragma once\n"
    yield "#include <inbounds/calling.hpp>\n\nnamespace inbounds {"
    for operator in every(Operator):
        yield from _functions(operator)
    yield "\n}  // namespace inbounds"


def files() -> dict[Path, Iterator[str]]:
    return {ROOT / "include/inbounds/generated.hpp": _header()}
