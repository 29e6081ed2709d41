"""The `Adapter` for CuPy arrays. Their attributes give the memory's bounds, which DLPack lacks."""

from __future__ import annotations

import contextlib
import operator
from typing import Any, Hashable, Iterator

import cupy
import numpy as np

from .. import _native
from .._error import Error, Status
from . import Descriptor, Lender, Maker, ndarray
from .capture import capture_context
from .ndarray import DTYPES, Bounds, byte_bounds, check_within, element_strides
from .numpy import float32_table

int32 = np.int32
int64 = np.int64
float32 = np.float32
float64 = np.float64

# Memory that CuPy only wraps may have a size that is a guess.
_ALLOCATED_BY_CUPY = tuple(
    getattr(cupy.cuda.memory, name, ())
    for name in ("PooledMemory", "Memory", "ManagedMemory", "MemoryAsync")
)


def describe(name: str, array: Any) -> Descriptor:
    if not isinstance(array, cupy.ndarray):
        raise Error(
            f"{name} is a {type(array).__name__}; it must be a CuPy array, like the first argument"
        )
    dtype = DTYPES.get(array.dtype)
    if dtype is None:
        if array.dtype.name != "bfloat16":
            raise ndarray.unsupported_dtype(name, array)
        dtype = _native.BF16
    strides, (start, end) = element_strides(name, array), _storage(array)
    return array.data.ptr, dtype, _native.DEVICE, array.shape, strides, start, end - start, array


describe_out = describe


def describe_table(name: str, values: Any, like: Any) -> Descriptor:
    if not isinstance(values, cupy.ndarray):
        return describe(name, beside(like, float32_table(name, values)))
    if describe(name, values)[1] == _native.BOOL:
        raise ndarray.unsupported_dtype(name, values)
    _check_within_storage(name, values)
    if values.dtype != float32:
        _refuse_capture(f"{name} of dtype {values.dtype}", "convert it to float32 first", values)
    with _allocating(f"a copy of {name}", values):
        table = values.astype(float32, copy=False)
    return describe(name, table)


def beside(like: Any, array: Any) -> Any:
    _refuse_capture("an array on the host", "copy it to the device first", like)
    with _allocating("a copy of a host array", like):
        return cupy.asarray(array)


def empty(like: Any, shape: tuple[int, ...], dtype: Any) -> Any:
    with _allocating(f"an output of shape {list(shape)}", like):
        return cupy.empty(shape, dtype)


def concatenate(arrays: Any) -> Any:
    for array in arrays:
        _check_within_storage("an array in the list", array)
        if array.device != arrays[0].device:
            raise Error("the arrays in the list are on different devices", Status.DEVICE_MISMATCH)
    _refuse_capture("a list of arrays", "join them first", arrays[0])
    with _allocating("the joined list", arrays[0]):
        return cupy.concatenate(arrays)


def merge_inner_axes(name: str, array: Any) -> Any:
    describe(name, array)
    if not array.flags.c_contiguous:
        _check_within_storage(name, array)
        _refuse_capture(f"a strided {name} of over 3 axes", "reshape it first", array)
    with _allocating(f"a copy of {name}", array):
        return ndarray.merge_inner_axes(array)


address = operator.attrgetter("data.ptr")


def maker(like: Any, *dtypes: Any) -> Maker:
    return lender(like), lambda shape, _, dtype: empty(like, shape, dtype), address, dtypes


def stream(like: Any) -> Any:
    with like.device:
        return cupy.cuda.get_current_stream().ptr


def lender(like: Any) -> Lender:
    def allocate(size: int, _stream: int) -> Any:
        with like.device:
            return cupy.cuda.alloc(size)

    with like.device:
        current = cupy.cuda.get_current_stream()
        # CuPy's pool would reuse a graph's scratch. The library's pool allocates inside the graph.
        return int(current.ptr) if _is_captured(current) else (current.ptr, allocate, None)


def context(like: Any) -> Hashable:
    with like.device:
        current = cupy.cuda.get_current_stream()
        return (capture_context if _is_captured(current) else int)(current.ptr)


def _is_captured(current: Any) -> bool:
    return bool(current.ptr != 0 and current.is_capturing())


def _refuse_capture(what: str, remedy: str, like: Any) -> None:
    """A temporary array returns to CuPy's pool, though a graph would go on using its memory."""
    with like.device:
        if _is_captured(cupy.cuda.get_current_stream()):
            raise Error(f"a CuPy graph cannot take {what}; {remedy}", Status.CAPTURING)


def is_on_device(value: Any) -> bool:
    return isinstance(value, cupy.ndarray)


using_device_of = operator.attrgetter("device")
under_autocast = ndarray.under_autocast
refuse_gradient = ndarray.refuse_gradient
is_tracked = ndarray.is_tracked
is_any_tracked = ndarray.is_any_tracked


@contextlib.contextmanager
def _allocating(what: str, like: Any) -> Iterator[None]:
    try:
        with like.device:
            yield
    except (MemoryError, ValueError, OverflowError) as error:
        raise Error(f"{what} cannot be allocated: {error}", Status.OUT_OF_MEMORY) from error


def _storage(array: Any) -> Bounds:
    memory = array.data.mem
    if isinstance(memory, _ALLOCATED_BY_CUPY):
        return memory.ptr, memory.ptr + memory.size
    return byte_bounds(array.data.ptr, array)


def _check_within_storage(name: str, array: Any) -> None:
    check_within(name, byte_bounds(array.data.ptr, array), _storage(array))
