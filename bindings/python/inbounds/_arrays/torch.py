"""The `Adapter` for PyTorch tensors. Its checks are ordered to keep a valid call short."""

from __future__ import annotations

import contextlib
import functools
from typing import Any, Callable, Hashable

import torch

from .. import _native
from .._error import Error, Status
from .._native import DEVICE, HOST
from .._pytorch import autograd
from . import Descriptor, HiddenBatch, Lender, Maker
from .capture import capture_context
from .numpy import float32_table

int32 = torch.int32
int64 = torch.int64
float32 = torch.float32
float64 = torch.float64

DTYPES = {
    torch.uint8: _native.U8,
    torch.int8: _native.I8,
    torch.int16: _native.I16,
    torch.int32: _native.I32,
    torch.int64: _native.I64,
    torch.float16: _native.F16,
    torch.bfloat16: _native.BF16,
    torch.float32: _native.F32,
    torch.float64: _native.F64,
    torch.bool: _native.BOOL,
}
if hasattr(torch, "uint16"):
    DTYPES[torch.uint16] = _native.U16
    DTYPES[torch.uint32] = _native.U32
    DTYPES[torch.uint64] = _native.U64


def _public_stream(device: int) -> Any:
    return torch.cuda.current_stream(device).cuda_stream


def _public_allocate(device: int, size: int, stream: int) -> Any:
    return torch.cuda.caching_allocator_alloc(size, device, stream)


_Tensor, _Dtype = torch.Tensor, torch.dtype
_threads: Callable[[], int] = torch.get_num_threads
_HALVES = torch.float16, torch.bfloat16
_PLAIN_NUMBERS = frozenset((int, float))
# The public route builds a Stream object, which takes several microseconds.
_current_stream = getattr(torch._C, "_cuda_getCurrentRawStream", _public_stream)
# So does the public allocation, which also switches the device. This one serves the current device.
_allocate = getattr(torch._C, "_cuda_cudaCachingAllocator_raw_alloc", None)
_release = getattr(
    torch._C, "_cuda_cudaCachingAllocator_raw_delete", torch.cuda.caching_allocator_delete
)
_current_device = getattr(torch._C, "_cuda_getDevice", torch.cuda.current_device)
# Compiled models allocate with these, in half the time of `new_empty`, on the current device.
_guards: Any = getattr(getattr(torch._C, "_dynamo", None), "guards", None)
_empty_on_device = getattr(_guards, "_empty_strided_cuda", None)
_empty_on_host: Any = getattr(_guards, "_empty_strided_cpu", None)
# PyTorch 1.13 has neither `untyped_storage` nor `increment_version`.
_storage = getattr(_Tensor, "untyped_storage", _Tensor.storage)
_increment_version = getattr(torch.autograd.graph, "increment_version", None)


def describe(name: str, tensor: Any) -> Descriptor:
    if not isinstance(tensor, _Tensor):
        raise Error(
            f"{name} is a {type(tensor).__name__}; it must be a PyTorch tensor, "
            "like the first argument"
        )
    dtype = DTYPES.get(tensor.dtype)
    if dtype is None:
        raise Error(f"{name} has dtype {tensor.dtype}, which is not supported", Status.DTYPE)
    if tensor.is_cuda:
        memory = DEVICE
    elif tensor.is_cpu:
        memory = HOST
    else:
        raise Error(f"{name} is on {tensor.device}; it must be on cpu or cuda", Status.MEMORY_KIND)
    if tensor.is_neg():
        raise Error(f"{name} is a lazily negated view; call resolve_neg() on it")
    try:
        storage = _storage(tensor)
        return (
            tensor.data_ptr(),
            dtype,
            memory,
            tensor.shape,
            tensor.stride(),
            storage.data_ptr(),
            storage.nbytes(),
            tensor,
        )
    except RuntimeError as error:
        is_batch = hasattr(
            torch.library, "custom_op"
        ) and torch._C._functorch.is_legacy_batchedtensor(tensor)
        message = f"{name} must be a dense tensor with its own storage: {error}"
        raise (HiddenBatch if is_batch else Error)(message) from None


def describe_out(name: str, tensor: Any) -> Descriptor:
    descriptor = describe(name, tensor)
    refuse_gradient(name, tensor)
    # Autograd must learn that a tensor it may have saved is being overwritten.
    if _increment_version is not None and not tensor.is_inference():
        _increment_version(tensor)
    return descriptor


def describe_table(name: str, values: Any, like: Any) -> Descriptor:
    if isinstance(values, _Tensor) and values.is_cuda and values.device == like.device:
        is_real = values.dtype in DTYPES and values.dtype is not torch.bool
        return describe(name, values.float() if is_real else values)
    # Converting takes longer than a look-up, and equal tuples of plain numbers convert alike.
    if type(values) is not tuple or not _PLAIN_NUMBERS.issuperset(map(type, values)):
        values = tuple(float32_table(name, values).tolist())
    return _cached_table(name, values, like.device, stream(like))


@functools.lru_cache(maxsize=64)
def _cached_table(name: str, values: tuple[float, ...], device: Any, stream: int) -> Descriptor:
    """One copy for each stream, so that its upload, use and eviction are all in order."""
    table = float32_table(name, values).tolist()
    return describe(name, torch.tensor(table, dtype=torch.float32, device=device))


def beside(like: Any, array: Any) -> Any:
    return torch.from_numpy(array).to(like.device)


def empty(like: Any, shape: tuple[int, ...], dtype: Any) -> Any:
    try:
        if type(like) is _Tensor and type(dtype) is _Dtype and _empty_on_device is not None:
            if like.is_cuda and like.get_device() == _current_device():
                return _empty_on_device(tuple(shape), _native.packed_strides(shape), dtype)
            if like.is_cpu:
                return _empty_on_host(tuple(shape), _native.packed_strides(shape), dtype)
        return like.new_empty(shape, dtype=dtype)
    except (RuntimeError, OverflowError) as error:
        message = f"an output of shape {list(shape)} cannot be allocated: {error}"
        raise Error(message, Status.OUT_OF_MEMORY) from error


def concatenate(tensors: Any) -> Any:
    try:
        return torch.cat(tensors)
    except RuntimeError as error:
        raise Error(f"the tensors in the list cannot be joined: {error}") from None


def merge_inner_axes(name: str, tensor: Any) -> Any:
    if not isinstance(tensor, _Tensor):
        describe(name, tensor)  # It refuses another library's array.
    return tensor.flatten(1, -2)


address = _Tensor.data_ptr


def maker(like: Any, *dtypes: Any) -> Maker:
    if type(like) is _Tensor and _empty_on_device is not None:
        # The array has been described, so it is on the host or on CUDA.
        device = like.get_device()
        if device < 0:
            return -_threads(), _empty_on_host, address, dtypes
        if _allocate is not None and device == _current_device():
            return (_current_stream(device), _allocate, _release), _empty_on_device, address, dtypes
    return lender(like), lambda shape, _, dtype: empty(like, shape, dtype), address, dtypes


def stream(like: Any) -> int:
    return _current_stream(like.get_device()) if like.is_cuda else -_threads()


def lender(like: Any) -> Lender:
    if not like.is_cuda:
        return -_threads()
    device = like.get_device()
    if _allocate is not None and device == _current_device():
        return _current_stream(device), _allocate, _release
    return _current_stream(device), functools.partial(_public_allocate, device), _release


def context(like: Any) -> Hashable:
    if autograd.is_transforming():
        return "transformed"
    if like.is_cuda and torch.cuda.is_current_stream_capturing():
        return capture_context(stream(like))
    # Autograd cannot save a tensor that was made in inference mode.
    return max(stream(like), 0), torch.is_inference_mode_enabled()


def is_on_device(value: Any) -> Any:
    return isinstance(value, _Tensor) and value.is_cuda


using_device_of = contextlib.nullcontext


def under_autocast(tensor: Any) -> Any:
    if tensor.dtype not in _HALVES:
        return tensor
    if tensor.is_cuda:
        return tensor.float() if torch.is_autocast_enabled() else tensor
    return tensor.float() if _is_cpu_autocast_enabled() else tensor


def _is_cpu_autocast_enabled() -> Any:
    # The form with a device is as new as `custom_op`, and the other one warns since then.
    is_recent = hasattr(torch.library, "custom_op")
    return torch.is_autocast_enabled("cpu") if is_recent else torch.is_autocast_cpu_enabled()


refuse_gradient = autograd.refuse_gradient
is_tracked = autograd.is_tracked
is_any_tracked = autograd.is_any_tracked
recorded = autograd.recorded
