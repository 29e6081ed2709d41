"""Refuses a declaration that the generated code would not check or follow in full."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from .expressions import axes_of, names_in, parse, plain_lengths
from .model import Operator, Output
from .options import Options


def _padding(options: Options) -> Iterator[str]:
    """A caller need not zero padding, so a later field could not take its place."""
    offset = widest = 4
    for name, option in options.fields.items():
        field = option.kind.field
        size = 8 if re.search(r"64\b|\*", field) else 4
        if offset % size or option in options.added[:1] and offset % widest:
            yield f"there is padding before {name}; reorder the options, or add RESERVED"
        array = re.search(r"; (\d+)]", field)
        offset, widest = offset + size * int(array[1] if array else 1), max(widest, size)
    if offset % widest:
        yield "there is padding after the last option; add RESERVED"


def _axes(shape: ast.expr) -> list[tuple[int, ast.expr]]:
    if isinstance(shape, ast.IfExp):
        return _axes(shape.body) + _axes(shape.orelse)
    return list(enumerate(axes_of(shape)))


def _lengths(operator: Operator) -> Iterator[str]:
    known: set[str] = set()
    tensors = [*operator.inputs, *operator.outputs]
    for tensor in tensors:
        is_output, new = isinstance(tensor, Output), []
        for position, axis in _axes(parse(tensor.shape)):
            for name in set(filter(str.isupper, names_in([axis]))) - known:
                if is_output and position == 0 and name in operator.count_names:
                    continue
                if name in new or name not in plain_lengths(axis):
                    yield f"{tensor.name} cannot set {name}; an earlier input must"
                if is_output and name not in operator.size_names:
                    yield f"no input sets {name}"
                new.append(name)
        if not is_output and not tensor.optional:
            known.update(new)
        elif borrowed := set(new) & set(names_in(it.shape for it in tensors if it is not tensor)):
            yield f"{tensor.name} cannot set {min(borrowed)}, which another tensor has"


def faults(operator: Operator) -> Iterator[str]:
    yield from _padding(operator.options)
    if operator.signature is None:
        return
    yield from _lengths(operator)
    if max(len(operator.count_names), len(operator.capacities)) > 2:
        yield "C++ and Lua take at most two counts and two capacities"
    if operator.counts and not operator.scratch:
        yield "an operator that counts needs scratch=True"
    for option in operator.options.own:
        if option.kind.enum and option.name in names_in(it.shape for it in operator.outputs):
            yield f"an output's shape cannot depend on the word {option.name}"
