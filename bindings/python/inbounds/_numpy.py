"""The `Adapter` for NumPy arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _native
from ._arrays import Descriptor
from ._error import Error, Status

int32 = np.int32
int64 = np.int64
float32 = np.float32

# A byte-swapped dtype equals none of these.
_DTYPES: dict[object, int] = {
    np.dtype(np.uint8): _native.U8,
    np.dtype(np.int8): _native.I8,
    np.dtype(np.uint16): _native.U16,
    np.dtype(np.int16): _native.I16,
    np.dtype(np.int32): _native.I32,
    np.dtype(np.int64): _native.I64,
    np.dtype(np.float16): _native.F16,
    np.dtype(np.float32): _native.F32,
    np.dtype(np.float64): _native.F64,
}


def describe(name: str, array: Any) -> Descriptor:
    _check_type(name, array)
    if not _has_element_strides(array):
        _check_within_owner(name, array)
        array = array.copy()
    start, end = _byte_bounds(_owner(array))
    strides = tuple(stride // array.itemsize for stride in array.strides)
    data, dtype = array.ctypes.data, _DTYPES[array.dtype]
    return data, dtype, _native.HOST, array.shape, strides, start, end - start, array


def describe_out(name: str, array: Any) -> Descriptor:
    _check_type(name, array)
    if not array.flags.writeable:
        raise Error(f"{name} is read-only")
    if not _has_element_strides(array):
        raise Error(
            f"{name} has byte strides {array.strides}; they must be multiples of {array.itemsize}"
        )
    return describe(name, array)


def describe_table(name: str, values: Any, like: Any) -> Descriptor:
    return describe(name, float32_table(name, values))


def float32_table(name: str, values: Any) -> Any:
    if isinstance(values, np.ndarray):
        _check_within_owner(name, values)
    try:
        table = np.asarray(values.tolist() if hasattr(values, "tolist") else values)
        if table.ndim == 1 and table.dtype.kind in "iuf":
            return table.astype(np.float32)
    except (TypeError, ValueError, RuntimeError):
        pass
    raise Error(f"{name} must be a list, array or tensor of real numbers, with one axis")


def float64_array(name: str, values: Any) -> Any:
    is_array = isinstance(values, np.ndarray)
    if is_array:
        _check_within_owner(name, values)
    try:
        array = np.asarray(
            values.tolist() if hasattr(values, "tolist") and not is_array else values
        )
        if array.dtype.kind in "iuf":
            return array.astype(np.float64, order="C")
    except (TypeError, ValueError, RuntimeError, MemoryError):
        pass
    raise Error(f"{name} must be a list, array or tensor of real numbers")


def beside(like: Any, array: Any) -> Any:
    return array


def empty(like: Any, shape: tuple[int, ...], dtype: Any) -> Any:
    try:
        return np.empty(shape, dtype)
    except (MemoryError, ValueError) as error:
        message = f"an output of shape {list(shape)} cannot be allocated: {error}"
        raise Error(message, Status.OUT_OF_MEMORY) from None


def concatenate(arrays: Any) -> Any:
    for array in arrays:
        _check_within_owner("an array in the list", array)
    return np.concatenate(arrays)


def head(array: Any, rows: int) -> Any:
    # A view would keep the whole capacity alive.
    return array[:rows].copy() if 2 * rows < len(array) else array[:rows]


def allocator(like: Any) -> Any:
    return lambda *shape, dtype: np.empty(shape, dtype)


def address(array: Any) -> Any:
    return array.ctypes.data


def shrink(array: Any, *shape: int) -> Any:
    return head(array, shape[0])


def stream(like: Any) -> int:
    return 0


def under_autocast(array: Any) -> Any:
    return array


def refuse_gradient(name: str, array: Any) -> None:
    """NumPy has no gradients."""


def with_gradient(source: Any, forward: Any, backward: Any, *saved: Any) -> Any:
    return forward()


def _check_type(name: str, array: Any) -> None:
    if not isinstance(array, np.ndarray):
        raise Error(
            f"{name} is a {type(array).__name__}; it must be a NumPy array, like the first argument"
        )
    if array.dtype not in _DTYPES:
        raise Error(f"{name} has dtype {array.dtype}, which is not supported", Status.DTYPE)


def _has_element_strides(array: Any) -> bool:
    axes = zip(array.shape, array.strides)
    return all(length <= 1 or stride % array.itemsize == 0 for length, stride in axes)


def _owner(array: Any) -> Any:
    """The last array in the chain of bases, whose extent no `as_strided` has changed."""
    owner = link = array
    while link is not None:
        if isinstance(link, np.ndarray):
            owner, link = link, link.base
        elif isinstance(link, memoryview):
            link = link.obj
        elif hasattr(link, "__array_interface__"):
            link = getattr(link, "base", None)
        else:
            break
    return owner


def _byte_bounds(array: Any) -> tuple[int, int]:
    start = array.ctypes.data
    if array.flags.forc or array.size == 0:
        return start, start + array.nbytes
    reaches = [(length - 1) * stride for length, stride in zip(array.shape, array.strides)]
    below, above = sum(min(r, 0) for r in reaches), sum(max(r, 0) for r in reaches)
    return start + below, start + above + array.itemsize


def _check_within_owner(name: str, array: Any) -> None:
    """For arrays that NumPy will read before the library can check them."""
    (start, end), (least, greatest) = _byte_bounds(array), _byte_bounds(_owner(array))
    if array.size and not least <= start <= end <= greatest:
        raise Error(f"{name} reaches outside the array that it views", Status.OUT_OF_BOUNDS)
