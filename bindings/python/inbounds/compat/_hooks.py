"""Puts the replacements in place as their modules are imported. Nothing is imported before that."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from multiprocessing import spawn
from types import ModuleType
from typing import Any, Callable, Sequence

# Each extension, and the module here whose `FUNCTIONS` has its functions under its name.
_EXTENSIONS = {
    "mmcv._ext": "_mmcv",
    "maskrcnn_benchmark._C": "_maskrcnn",
    "mmdet.ops.nms.nms_cuda": "_mmdet1",
    "mmdet.ops.nms.nms_cpu": "_mmdet1",
    "mmdet.ops.roi_align.roi_align_cuda": "_mmdet1",
    "mmdet3d.ops.voxel.voxel_layer": "_voxel_layer",
    "HAIS_OP": "_hais",
}
_TORCHVISION = "torchvision.ops"


def _own(module: str) -> Any:
    return importlib.import_module(f"{__package__}.{module}")


def _replace(module: ModuleType, load_real: Callable[[], object]) -> None:
    functions = _own(_EXTENSIONS[module.__name__]).FUNCTIONS[module.__name__]
    _own("_fallback").fill(module, functions, load_real)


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
    """Runs torchvision.ops, and patches it before another module takes names from it."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self._real
        self._real.exec_module(module)
        _own("_torchvision").patch(module)


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != _TORCHVISION and name not in _EXTENSIONS:
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        found = (finder.find_spec(name, path) for finder in others if hasattr(finder, "find_spec"))
        real = next((spec for spec in found if spec is not None), None)
        if name in _EXTENSIONS:
            return ModuleSpec(name, _Extension(real))
        if real is not None:
            real.loader = _Patching(real.loader)
        return real


class _Installer:
    """Calls `install` where it is unpickled."""

    def __reduce__(self) -> tuple[object, tuple[()]]:
        return install, ()


def _install_in_spawned_workers() -> None:
    """Such a worker imports the script afresh, which may not call `install` at its top level."""
    prepare = spawn.get_preparation_data
    spawn.get_preparation_data = lambda name: {**prepare(name), "inbounds": _Installer()}


def install() -> None:
    """Switches the replacements on, for this process and its multiprocessing workers.

    Call it before importing the frameworks. Modules that are imported already are patched, but a
    function that other code has taken from one stays the old one. A second call does nothing.
    """
    if any(isinstance(finder, _Finder) for finder in sys.meta_path):
        return
    sys.meta_path.insert(0, _Finder())
    _install_in_spawned_workers()
    for name in _EXTENSIONS.keys() & sys.modules.keys():
        real = ModuleType(name)
        vars(real).update(vars(sys.modules[name]))
        _replace(sys.modules[name], lambda real=real: real)  # type: ignore[misc]
    if _TORCHVISION in sys.modules:
        _own("_torchvision").patch(sys.modules[_TORCHVISION])
