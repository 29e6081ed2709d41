"""Tells a framework's own Python from a user's edit of it.

People change layers and wrappers in their copy of a framework. A faster form that took the place of
such code would silently undo the edit, so it takes only the place of code that is known. Other code
stays, and calls the replaced extension.
"""

from __future__ import annotations

import ast
import functools
import hashlib
import inspect
from types import ModuleType
from typing import Any

from ._fallback import Function, replace_method
from ._known_code import DIGESTS

_DEFINITIONS = ast.ClassDef, ast.FunctionDef
_parsed = functools.lru_cache(maxsize=1)(ast.parse)


def digest_of(source: str, name: str) -> str:
    """Of a module's function, class or `Class.method`, without docstrings, comments or gaps."""
    found: Any = _parsed(source)
    for part in name.split("."):
        *_, found = (it for it in found.body if isinstance(it, _DEFINITIONS) and it.name == part)
    first = min(it.lineno for it in (found, *found.decorator_list))
    numbers = set(range(first, found.end_lineno + 1))
    for node in ast.walk(found):
        if isinstance(node, _DEFINITIONS) and ast.get_docstring(node) is not None:
            numbers -= set(range(node.body[0].lineno, (node.body[0].end_lineno or 0) + 1))
    lines = source.split("\n")
    code = (lines[number - 1].partition("#")[0].rstrip() for number in sorted(numbers))
    return hashlib.sha256("\n".join(filter(None, code)).encode()).hexdigest()[:8]


def is_original(module: ModuleType, name: str) -> bool:
    try:
        digest = digest_of(inspect.getsource(module), name)
    except (OSError, TypeError, ValueError):
        # The module has no source, or no such definition.
        return False
    return digest in DIGESTS.get(name, "").split()


def replace_if_original(module: ModuleType, name: str, ours: Function) -> None:
    """For a function, or a `Class.method`."""
    owner, _, own_name = name.rpartition(".")
    if is_original(module, name):
        replace_method(getattr(module, owner) if owner else module, own_name, ours)
