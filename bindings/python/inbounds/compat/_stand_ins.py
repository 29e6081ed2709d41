"""Finds the packages of `_packages`, which stand in for real ones that are missing or broken."""

from __future__ import annotations

import importlib.util
import os
import sys
import warnings
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

# Each package, and the module that shows whether a real one works, in the releases that have it.
COMPILED_PARTS = {"spconv": "spconv.pytorch", "cumm": "cumm.tensorview"}
_FOLDER = Path(__file__).with_name("_packages")


def asked_spconv() -> str:
    """The major version whose stand-in the user wants, whatever is installed, or ""."""
    version = os.environ.get("INBOUNDS_SPCONV", "")
    if version not in ("", "1", "2"):
        raise ValueError(f"INBOUNDS_SPCONV is {version!r}; it must be 1 or 2")
    return version


def is_needed(name: str, real: ModuleSpec | None) -> bool:
    # A checkout's folder of that name looks like a package, but one with no origin.
    return real is None or real.origin is None or (name == "spconv" and bool(asked_spconv()))


def is_stand_in(package: ModuleType) -> bool:
    return _FOLDER in Path(getattr(package, "__file__", None) or "").parents


def find(name: str) -> ModuleSpec:
    spec = PathFinder.find_spec(name, [str(_FOLDER)])
    assert spec is not None
    return spec


def take_over(name: str, failure: Exception) -> None:
    """Takes the place of a real package that failed while it was being imported."""
    warnings.warn(f"the installed {name} is not used, as it raised {failure!r}", stacklevel=2)
    for loaded in [module for module in sys.modules if module.startswith(f"{name}.")]:
        del sys.modules[loaded]
    spec = find(name)
    assert spec.loader is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
