"""The `Adapter` for NumPy arrays."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from .. import _library, _native
from .._error import Error, Status
from . import Descriptor, Maker, ndarray
from .ndarray import (
    DTYPES,
    Bounds,
    byte_bounds,
    check_within,
    element_strides,
    has_element_strides,
)

int32 = np.int32
int64 = np.int64
float32 = np.float32
float64 = np.float64


def describe(name: str, array: Any) -> Descriptor:
    _check_type(name, array)
    if not has_element_strides(array):
        _check_within_owner(name, array)
        array = array.copy()
    start, end = _byte_bounds(_owner(array))
    data, dtype, strides = array.ctypes.data, DTYPES[array.dtype], element_strides(name, array)
    return data, dtype, _native.HOST, array.shape, strides, start, end - start, array


def describe_out(name: str, array: Any) -> Descriptor:
    _check_type(name, array)
    if not array.flags.writeable:
        raise Error(f"{name} is read-only")
    # A copy, which serves for an input with odd strides, would lose the result.
    element_strides(name, array)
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
        _refuse_mask(name, values)
    try:
        array = np.asarray(
            values.tolist() if hasattr(values, "tolist") and not is_array else values
        )
        if array.dtype.kind in "iuf":
            return array.astype(np.float64, order="C")
    except (TypeError, ValueError, RuntimeError, MemoryError):
        pass
    raise Error(f"{name} must be a list, array or tensor of real numbers")


def as_list(name: str, values: Any) -> Any:
    """The Python numbers of any library's array or scalar."""
    if isinstance(values, np.ndarray):
        _check_within_owner(name, values)
    try:
        return values.tolist()
    except (TypeError, ValueError, RuntimeError, MemoryError):
        raise Error(f"{name} must be a list, array or tensor of real numbers") from None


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


def merge_inner_axes(name: str, array: Any) -> Any:
    _check_type(name, array)
    _check_within_owner(name, array)
    return ndarray.merge_inner_axes(array)


def address(array: Any) -> Any:
    return array.ctypes.data


def maker(like: Any, *dtypes: Any) -> Maker:
    return lender(like), lambda shape, _, dtype: empty(like, shape, dtype), address, dtypes


def stream(like: Any) -> int:
    return -_library.threads


lender = stream


def context(like: Any) -> int:
    return 0


def is_on_device(value: Any) -> bool:
    return False


using_device_of = contextlib.nullcontext
under_autocast = ndarray.under_autocast
refuse_gradient = ndarray.refuse_gradient
is_tracked = ndarray.is_tracked
is_any_tracked = ndarray.is_any_tracked


def _check_type(name: str, array: Any) -> None:
    if not isinstance(array, np.ndarray):
        raise Error(
            f"{name} is a {type(array).__name__}; it must be a NumPy array, like the first argument"
        )
    if array.dtype not in DTYPES:
        raise ndarray.unsupported_dtype(name, array)
    _refuse_mask(name, array)


def _refuse_mask(name: str, array: Any) -> None:
    if type(array) is not np.ndarray and np.ma.is_masked(array):
        raise Error(
            f"{name} has masked elements, which would be read; use filled() or leave them out"
        )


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


def _byte_bounds(array: Any) -> Bounds:
    return byte_bounds(array.ctypes.data, array)


def _check_within_owner(name: str, array: Any) -> None:
    check_within(name, _byte_bounds(array), _byte_bounds(_owner(array)))
