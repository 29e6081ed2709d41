"""The Python package's exports, and what PyTorch needs to know of each function.

It gathers the generated functions and those in `_operators`. There, a module exports its `__all__`,
and may define `<function>_shapes`, `<function>_before_tracing`, and names for the derivatives.
"""

from __future__ import annotations

import ast
from pathlib import Path
from typing import Iterator

from .expressions import names_in
from .model import Derivative, Function, Operator
from .project import NOTICE, definitions, every
from .python import PACKAGE, is_public


def rule(name: str, parameters: list[str], derivative: Derivative) -> Iterator[str]:
    """The `Rule` of `_catalog`. Its closures hold no tensor, since each takes those that are saved."""
    saved = [name for name in derivative.saves.split(", ") if name]
    formulas = [
        *derivative.gradients.values(),
        *derivative.tangents.values(),
        *derivative.notes.values(),
    ]
    used = [it for it in parameters if it in names_in(formulas) + saved]
    yield f"def _{name}_rule(result: Any, *, {''.join(f'{it}: Any, ' for it in used)}**_: Any) -> Any:"
    yield from (f"    {note} = {formula}" for note, formula in derivative.notes.items())

    def closure(name: str, *first: str) -> str:
        return f"    def {name}({', '.join(f'{it}: Any' for it in [*first, *saved])}) -> Any:"

    yield closure("pull", "grad", *(f"needs_{it}" for it in derivative.inputs))
    for inputs, formula in derivative.gradients.items():
        each = inputs.split(", ")
        needed, nothing = " or ".join(f"needs_{it}" for it in each), ", ".join(["None"] * len(each))
        yield f"        {', '.join(f'grad_{it}' for it in each)} = ({formula}) if {needed} else ({nothing})"
    yield f"        return [{', '.join(f'grad_{it}' for it in derivative.inputs)}]"
    if derivative.tangents:
        yield closure("push", *(f"d_{it}" for it in derivative.inputs))
        terms = [
            f"None if d_{it} is None else ({derivative.tangents[it]})" for it in derivative.inputs
        ]
        yield f"        return [{', '.join(terms)}]"
    yield f"    return [{', '.join(saved)}], pull, {'push' if derivative.tangents else None}"


def _catalog() -> Iterator[str]:
    modules = {path: definitions(path) for path in sorted(PACKAGE.glob("_operators/*/*.py"))}
    by_hand = {name: statement for found in modules.values() for name, statement in found.items()}
    operators = {it.name: it for it in every(Operator) if it.signature is not None}
    functions = {it.name: it for it in every(Function)}
    generated = [name for name, operator in operators.items() if is_public(operator)]
    lists = [found["__all__"] for found in modules.values() if "__all__" in found]
    exported = [
        name for it in lists if isinstance(it, ast.Assign) for name in ast.literal_eval(it.value)
    ]
    lines = [f"__all__ = {sorted(generated + exported)}"]

    parameters = {name: list(operators[name].defaults) for name in generated}
    registered = list(generated)
    for name, statement in by_hand.items():
        if isinstance(statement, ast.FunctionDef):
            parameters[name] = [it.arg for it in statement.args.args + statement.args.kwonlyargs]
            registered += [name] * ("dispatched" in map(ast.unparse, statement.decorator_list))
    differentiable: dict[str, Operator | Function] = {**operators, **functions}
    for name, item in differentiable.items():
        if item.derivative and item.derivative.gradients:
            lines += rule(name, parameters[name], item.derivative)
            lines.append(f'DERIVATIVES["{name}"] = {tuple(item.derivative.inputs)}, _{name}_rule')
    for name in sorted(registered):
        function = functions.get(name) or Function(name, like=operators.get(name))
        like, hook = function.like, f"{name}_before_tracing"
        shapes = (
            f"shapes.{like.name}" if like and f"{name}_shapes" not in by_hand else f"{name}_shapes"
        )
        facts = {"waits": function.waits or like and like.counts, "widens": like and like.widens}
        more = [f", {fact}=True" for fact, holds in facts.items() if holds]
        more += [f", before_tracing={hook}"] * (hook in by_hand)
        lines.append(f'FUNCTIONS["{name}"] = Entry({name}, {shapes}{"".join(more)})')

    yield f'"""The public names, and the entries of `_catalog`.\n\n{NOTICE}\n"""\n'
    yield "from __future__ import annotations\n\nfrom typing import Any\n"
    yield "from .._catalog import DERIVATIVES, FUNCTIONS, Entry\nfrom . import shapes"
    yield f"from .calls import {', '.join(generated)}"
    used = {node.id for node in ast.walk(ast.parse("\n".join(lines))) if isinstance(node, ast.Name)}
    for path, found in modules.items():
        if names := [name for name in found if name in {*used, *exported} - {"__all__"}]:
            yield f"from .._operators.{path.parent.name}.{path.stem} import {', '.join(names)}"
    yield from lines


def files() -> dict[Path, Iterator[str]]:
    return {PACKAGE / "_generated/catalog.py": _catalog()}
