"""Calls on the arrays of any other library, through DLPack views of one that has an adapter."""

from __future__ import annotations

import contextlib
import dataclasses
import importlib
import inspect
import sys
from copy import deepcopy
from typing import Any, Callable, Iterator

import numpy as np

from .. import _native
from .._error import Error, Status
from . import has_adapter

# DLPack's device types: the CPU and pinned memory, then CUDA and managed memory.
_HOST, _DEVICE = (1, 3), (2, 13)


def call(function: Callable[..., Any], args: Any, kwargs: Any, first_name: str, first: Any) -> Any:
    """Runs on the device of `first`, and returns arrays of its kind."""
    given = inspect.signature(function).bind(*args, **kwargs).arguments
    (kind, device), own = _location(first_name, first), _namespace(first)
    bridge = np if kind in _HOST else _device_library(first_name)
    if bridge is not np and _is_foreign(given.get("out")):
        raise Error(f"out must be an array of {bridge.__name__}: others on a GPU may be immutable")

    with contextlib.nullcontext() if bridge is np else _completed_on(bridge, device):
        arguments = {name: _viewed(bridge, name, value) for name, value in given.items()}
        if given.get("dtype") is not None and own is not None:
            arguments["dtype"] = _bridged_dtype(bridge, own, given["dtype"])
        results = function(**arguments)

        def returned(array: Any) -> Any:
            if array is arguments.get("out"):
                return given["out"]
            if own is None:
                return array
            view = own.from_dlpack(array)
            return view if bridge is np or 0 in array.shape else _copied(bridge, view)

        return _each_array(returned, results)


def _location(name: str, array: Any) -> tuple[int, int]:
    with _exporting(name):
        kind, device = array.__dlpack_device__()
    if kind not in _HOST + _DEVICE:
        message = f"{name} is on a DLPack device of type {int(kind)}; it must be the CPU or CUDA"
        raise Error(message, Status.MEMORY_KIND)
    return kind, device


def _device_library(name: str) -> Any:
    """One that is loaded already if possible, since each keeps a pool of device memory."""
    for library in sorted(("cupy", "torch"), key=lambda library: library not in sys.modules):
        try:
            module = importlib.import_module(library)
            if module.cuda.is_available():
                return module
        except (ImportError, RuntimeError):
            pass
    message = f"{name} is on a GPU, so its results need CuPy, or PyTorch with CUDA, to hold them"
    raise Error(message, Status.MEMORY_KIND)


@contextlib.contextmanager
def _completed_on(bridge: Any, device: int) -> Iterator[None]:
    """Waits at the end, since the arrays' own library may free an input at once."""
    cuda, is_cupy = bridge.cuda, bridge.__name__ == "cupy"
    with cuda.Device(device) if is_cupy else cuda.device(device):
        try:
            yield
        finally:
            (cuda.get_current_stream() if is_cupy else cuda.current_stream()).synchronize()


def _copied(bridge: Any, view: Any) -> Any:
    """JAX lets go of a view when its last use is queued, and the bridge would reuse it too soon."""
    copy = deepcopy(view)
    # This makes the bridge's stream, which the call waits for, wait for the copy.
    bridge.from_dlpack(copy)
    return copy


def _namespace(array: Any) -> Any:
    """The module whose `from_dlpack` makes such arrays, if there is one."""
    if hasattr(array, "__array_namespace__"):
        module = array.__array_namespace__()
    else:
        package = type(array).__module__.partition(".")[0]
        module = sys.modules.get("jax.numpy" if package == "jaxlib" else package)
    return module if hasattr(module, "from_dlpack") else None


def _is_foreign(value: Any) -> bool:
    return hasattr(value, "__dlpack__") and not has_adapter(value)


def _viewed(bridge: Any, name: str, value: Any) -> Any:
    if isinstance(value, (list, tuple)) and any(map(_is_foreign, value)):
        return [_viewed(bridge, name, item) for item in value]
    if not _is_foreign(value):
        return value
    # A host table or matrix may accompany arrays on a GPU.
    is_on_host = _location(name, value)[0] in _HOST
    if bridge is np and not is_on_host:
        message = f"{name} is on a device, but the first argument is on the host"
        raise Error(message, Status.DEVICE_MISMATCH)
    with _exporting(name):
        library = np if is_on_host else bridge
        if library.__name__ == "torch" and _native.has_negative_stride(value.__dlpack__()):
            # PyTorch would abort the process.
            raise ValueError("it has a negative stride, which needs CuPy")
        return library.from_dlpack(value)


@contextlib.contextmanager
def _exporting(name: str) -> Iterator[None]:
    try:
        yield
    # Each library has exceptions of its own.
    except Exception as error:
        raise Error(f"{name} cannot be viewed through DLPack: {error}") from error


def _bridged_dtype(bridge: Any, own: Any, dtype: Any) -> Any:
    try:
        return _viewed(bridge, "dtype", own.empty((1,), dtype=dtype)).dtype
    except (AttributeError, SyntaxError, TypeError, ValueError):
        message = f"dtype is {dtype!r}; it must be one of the images' array library"
        raise Error(message, Status.DTYPE) from None


def _each_array(convert: Callable[[Any], Any], results: Any) -> Any:
    if isinstance(results, tuple):
        return tuple(None if it is None else convert(it) for it in results)
    if dataclasses.is_dataclass(results):
        record: Any = type(results)
        return record(*map(convert, vars(results).values()))
    return convert(results)
