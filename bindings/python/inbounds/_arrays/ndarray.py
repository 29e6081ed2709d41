"""What the adapters for NumPy and CuPy share, since their arrays have the same attributes."""

from __future__ import annotations

import math
from typing import Any, Tuple

import numpy as np

from .. import _native
from .._error import Error, Status

# The first byte, and the one after the last.
Bounds = Tuple[int, int]

# A byte-swapped dtype equals none of these.
DTYPES: dict[object, int] = {
    np.dtype(np.uint8): _native.U8,
    np.dtype(np.int8): _native.I8,
    np.dtype(np.uint16): _native.U16,
    np.dtype(np.int16): _native.I16,
    np.dtype(np.int32): _native.I32,
    np.dtype(np.int64): _native.I64,
    np.dtype(np.float16): _native.F16,
    np.dtype(np.float32): _native.F32,
    np.dtype(np.float64): _native.F64,
    np.dtype(np.bool_): _native.BOOL,
    np.dtype(np.uint32): _native.U32,
    np.dtype(np.uint64): _native.U64,
}


def unsupported_dtype(name: str, array: Any) -> Error:
    return Error(f"{name} has dtype {array.dtype}, which is not supported", Status.DTYPE)


def has_element_strides(array: Any) -> bool:
    axes = zip(array.shape, array.strides)
    return all(length <= 1 or stride % array.itemsize == 0 for length, stride in axes)


def element_strides(name: str, array: Any) -> tuple[int, ...]:
    size = array.itemsize
    if not (array.flags.c_contiguous or has_element_strides(array)):
        raise Error(f"{name} has byte strides {array.strides}; they must be multiples of {size}")
    return tuple([stride // size for stride in array.strides])


def byte_bounds(data: int, array: Any) -> Bounds:
    """Of an array whose first element is at `data`."""
    if array.flags.c_contiguous or array.size == 0:
        return data, data + array.nbytes
    reaches = [(length - 1) * stride for length, stride in zip(array.shape, array.strides)]
    below, above = sum(min(r, 0) for r in reaches), sum(max(r, 0) for r in reaches)
    return data + below, data + above + array.itemsize


def check_within(name: str, view: Bounds, owner: Bounds) -> None:
    """For arrays that their own library will read before ours can check them."""
    if view[0] != view[1] and not owner[0] <= view[0] <= view[1] <= owner[1]:
        raise Error(f"{name} reaches outside the array that it views", Status.OUT_OF_BOUNDS)


def under_autocast(array: Any) -> Any:
    return array


def refuse_gradient(name: str, array: Any) -> None:
    """These arrays have no gradients."""


def is_tracked(array: Any) -> bool:
    """So these adapters need no `recorded`."""
    return False


def is_any_tracked(*arrays: Any) -> bool:
    return False


def merge_inner_axes(array: Any) -> Any:
    first, *inner, last = array.shape
    return array.reshape(first, math.prod(inner), last)
