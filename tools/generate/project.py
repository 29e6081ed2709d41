"""Finds the declarations, and what each binding has written by hand."""

from __future__ import annotations

import ast
import functools
import importlib
import re
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[2]
Item = TypeVar("Item")


@functools.cache
def definitions(path: Path) -> dict[str, ast.stmt]:
    """What a Python file defines itself, rather than imports."""
    found: dict[str, ast.stmt] = {}
    for statement in ast.parse(path.read_text()).body:
        if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            found[statement.name] = statement
        elif isinstance(statement, ast.Assign):
            found.update({ast.unparse(target): statement for target in statement.targets})
    return found


def declared(kind: type[Item]) -> dict[Path, list[Item]]:
    """The declarations of one kind in each operator's folder."""
    found = {}
    for path in sorted(ROOT.glob("src/ops/*/*/declaration.py")):
        module = importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
        values = [getattr(module, name) for name in definitions(path)]
        found[path.parent] = [value for value in values if isinstance(value, kind)]
    return found


def every(kind: type[Item]) -> list[Item]:
    return [item for items in declared(kind).values() for item in items]


def defined_by_hand(pattern: str, files: str) -> dict[str, str]:
    """Each name that `pattern` finds at the start of a line, with the stem of its file."""
    paths = [path for path in sorted(ROOT.glob(files)) if path.stem != "generated"]
    return {name: p.stem for p in paths for name in re.findall(f"^{pattern}", p.read_text(), re.M)}
