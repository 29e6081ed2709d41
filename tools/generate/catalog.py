"""The Python package's exports, and what PyTorch needs to know of each function.

It gathers the generated functions and those in `_operators`. There, a module exports its `__all__`,
and may define `<function>_shapes`, `<function>_before_tracing`, and names for the derivatives.
"""

from __future__ import annotations

import ast
from collections.abc import Container, Iterator
from pathlib import Path

from .expressions import names_in
from .model import Derivative, Function, Operator
from .project import definitions, every
from .python import PACKAGE, annotations_of, is_public
from .text import NOTICE, commas, when

_IMMUTABLE = "bool", "int", "Length", "str"


def _typed(*names: str) -> str:
    return commas(f"{name}: Any" for name in names)


def rule(name: str, annotations: dict[str, str], derivative: Derivative) -> Iterator[str]:
    """A `Rule` of `_catalog`. Its closures hold no tensor, as each takes those that are saved."""
    inputs, tangents, saved = derivative.inputs, derivative.tangents, derivative.saved
    notes = dict(derivative.notes)
    later = names_in([*derivative.gradients.values(), *tangents.values()])
    for held in [
        it for it in later if it in ("result", *annotations) and it not in [*saved, *notes]
    ]:
        # The caller may change it before the backward pass, and a real may be a tensor too.
        if annotations.get(held) == "float":
            notes[held] = f"float({held})"
        elif annotations.get(held, "").removesuffix(" | None") not in _IMMUTABLE:
            raise ValueError(f"{name}: a formula uses {held}, which is neither saved nor noted")
    used = [it for it in annotations if it in [*later, *names_in(notes.values()), *saved]]
    yield f"def _{name}_rule({commas(_typed('result', *used), '**_: Any')}) -> Any:"
    yield from (f"    {note} = {formula}" for note, formula in notes.items())

    yield f"    def pull({_typed('grad', *[f'needs_{it}' for it in inputs], *saved)}) -> Any:"
    for key, formula in derivative.gradients.items():
        names = key.split(", ")
        targets = commas(f"grad_{it}" for it in names)
        needed = " or ".join(f"needs_{it}" for it in names)
        yield f"        {targets} = ({formula}) if {needed} else ({commas('None' for _ in names)})"
    yield f"        return [{commas(f'grad_{it}' for it in inputs)}]"
    if tangents:
        yield f"    def push({_typed(*[f'd_{it}' for it in inputs], *saved)}) -> Any:"
        terms = commas(f"None if d_{it} is None else ({tangents[it]})" for it in inputs)
        yield f"        return [{terms}]"
    yield f"    return [{commas(saved)}], pull, {'push' if tangents else None}"
    yield f'DERIVATIVES["{name}"] = {tuple(inputs)}, _{name}_rule'


def _entry(function: Function, by_hand: Container[str]) -> str:
    name, like = function.name, function.like
    shapes, hook = f"{name}_shapes", f"{name}_before_tracing"
    asked_by = tuple(it.asked_by for it in like.outputs) if like and shapes not in by_hand else ()
    fields = commas(
        name,
        f"shapes.{like.name}" if like and shapes not in by_hand else shapes,
        when(function.waits or like and like.counts, "waits=True"),
        when(like and like.widens, "widens=True"),
        when(like and like.narrows, "narrows=True"),
        when(any(asked_by), f"asked_by={asked_by}"),
        when(hook in by_hand, f"before_tracing={hook}"),
    )
    return f'FUNCTIONS["{name}"] = Entry({fields})'


def _catalog() -> Iterator[str]:
    operators = {it.name: it for it in every(Operator) if it.signature is not None}
    functions = {
        it.name: Function(it.name, like=it, derivative=it.derivative) for it in operators.values()
    }
    functions |= {it.name: it for it in every(Function)}
    generated = [name for name, operator in operators.items() if is_public(operator)]
    exported, registered, by_hand = list(generated), list(generated), set()
    parameters = {name: annotations_of(operators[name]) for name in generated}

    yield f'"""The public names, and the entries of `_catalog`.\n\n{NOTICE}\n"""'
    yield "from __future__ import annotations\nfrom typing import Any"
    yield "from .._catalog import DERIVATIVES, FUNCTIONS, Entry\nfrom . import shapes"
    yield f"from .calls import {commas(generated)}"
    for path in sorted(PACKAGE.glob("_operators/*/*.py")):
        for name, statement in definitions(path).items():
            if isinstance(statement, ast.Assign) and name == "__all__":
                exported += ast.literal_eval(statement.value)
            elif not name.startswith("_"):
                # The formatter drops the names that are not used.
                yield f"from .._operators.{path.parent.name}.{path.stem} import {name}"
                by_hand.add(name)
            if isinstance(statement, ast.FunctionDef):
                arguments = statement.args.args + statement.args.kwonlyargs
                parameters[name] = {it.arg: ast.unparse(it.annotation or it) for it in arguments}
                if "dispatched" in map(ast.unparse, statement.decorator_list):
                    registered.append(name)

    yield f"__all__ = {sorted(exported)}"
    for name, function in functions.items():
        if function.derivative and function.derivative.gradients:
            yield from rule(name, parameters[name], function.derivative)
    yield from (_entry(functions.get(it, Function(it)), by_hand) for it in sorted(registered))


def files() -> dict[Path, Iterator[str]]:
    return {PACKAGE / "_generated/catalog.py": _catalog()}
