"""Puts the replacements in place as their modules are imported. Nothing is imported before that."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from multiprocessing import spawn
from types import ModuleType
from typing import Any, Callable, Sequence

from . import _stand_ins, _tally
from ._extensions import EXTENSIONS, NEVER_LOADED, PATCHED, is_replaced


def _own(module: str) -> Any:
    return importlib.import_module(f"{__package__}.{module}")


def _replace(module: ModuleType, load_real: Callable[[], object]) -> None:
    provider = EXTENSIONS[module.__name__]
    functions = _own(provider).FUNCTIONS[module.__name__] if provider else {}
    _own("_fallback").fill(module, functions, load_real)
    if module.__name__ == NEVER_LOADED:
        _own("_detectron2").prepare(module)


def _patch(module: ModuleType) -> None:
    _own(PATCHED[module.__name__]).patch(module)


class _Extension(Loader):
    """Makes our module. The real one, which may be broken, is loaded only if a call needs it."""

    def __init__(self, real: ModuleSpec | None) -> None:
        self._real = real

    def exec_module(self, module: ModuleType) -> None:
        def load_real() -> object:
            if self._real is None or self._real.loader is None:
                raise ImportError("it is not installed")
            try:
                real = importlib.util.module_from_spec(self._real)
                self._real.loader.exec_module(real)
                return real
            finally:
                # Loading a compiled module can register it.
                sys.modules[module.__name__] = module

        _replace(module, load_real)


class _Patching(Loader):
    """Runs a Python module, and patches it before another module takes names from it."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        """Tools also ask a loader for a module's source, code or data."""
        return getattr(object.__getattribute__(self, "_real"), name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self._real
        self._run(module)

    def _run(self, module: ModuleType) -> None:
        self._real.exec_module(module)
        _patch(module)


class _RealOrStandIn(_Patching):
    """For a package that loads its compiled part at import, and so may fail there."""

    def _run(self, module: ModuleType) -> None:
        try:
            self._real.exec_module(module)
            part = _stand_ins.COMPILED_PARTS[module.__name__]
            if importlib.util.find_spec(part):
                importlib.import_module(part)
        except Exception as failure:
            _stand_ins.take_over(module.__name__, failure)
        else:
            if module.__name__ in PATCHED:
                _patch(module)


class _Finder(MetaPathFinder):
    # This identifies the finder even after a reload has made a new class.
    is_inbounds_finder = True

    def __init__(self) -> None:
        self._sought: set[str] = set()

    def _find_real(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        # Another hook may ask every finder in its turn, this one included.
        self._sought.add(name)
        try:
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            return next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)
        finally:
            self._sought.remove(name)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        has_stand_in = name in _stand_ins.COMPILED_PARTS
        if name in self._sought or not (has_stand_in or name in PATCHED or is_replaced(name)):
            return None
        real = self._find_real(name, path)
        if is_replaced(name):
            return ModuleSpec(name, _Extension(None if name == NEVER_LOADED else real))
        if has_stand_in and _stand_ins.is_needed(name, real):
            return _stand_ins.find(name)
        if real is not None:
            real.loader = (_RealOrStandIn if has_stand_in else _Patching)(real.loader)
        return real


class _Installer:
    """Calls `install` where it is unpickled."""

    def __reduce__(self) -> tuple[object, tuple[()]]:
        return importlib.import_module(__name__).install, ()


def _install_in_spawned_workers() -> None:
    """Such a worker imports the script afresh, which may not call `install` at its top level."""
    prepare = spawn.get_preparation_data
    spawn.get_preparation_data = lambda name: {**prepare(name), "inbounds": _Installer()}


def install() -> None:
    """Switches the replacements on, for this process and its multiprocessing workers.

    Call it before importing the frameworks. Modules that are imported already are patched, but a
    function that other code has taken from one stays the old one. A second call does nothing.
    """
    if any(hasattr(finder, "is_inbounds_finder") for finder in sys.meta_path):
        return
    sys.meta_path.insert(0, _Finder())
    _install_in_spawned_workers()
    if os.environ.get("INBOUNDS_COMPAT") == "report":
        _tally.report_at_exit()
    for name in filter(is_replaced, list(sys.modules)):
        real = ModuleType(name)
        vars(real).update(vars(sys.modules[name]))
        _replace(sys.modules[name], lambda real=real: real)  # type: ignore[misc]
    for name in filter(sys.modules.get, PATCHED):
        _patch(sys.modules[name])
