"""The part of CuPy that the binding and its tests use, over the simulated driver.

It is stricter than CuPy: an operation on an array fails unless that array's device is current.
"""

import ctypes
import types

import numpy as np

import inbounds

_library = ctypes.CDLL(inbounds._native.__file__)
_driver = ctypes.CDLL("libcuda.so.1")
_devices, _streams = [0], {}


def _call(name, *arguments):
    # Addresses, sizes and devices all travel in whole registers.
    words = [ctypes.c_void_p(value) if isinstance(value, int) else value for value in arguments]
    assert getattr(_library, name)(*words) == 0, name


def _created(name, *arguments):
    result = ctypes.c_void_p()
    _call(name, *arguments, ctypes.byref(result))
    return result.value or 0


class Device:
    def __init__(self, id=None):
        self.id = _devices[-1] if id is None else id

    def __enter__(self):
        _devices.append(self.id)

    def __exit__(self, *_):
        _devices.pop()

    def __eq__(self, other):
        return self.id == other.id


class Stream:
    def __init__(self, null=False, non_blocking=False):
        self.device_id = _devices[-1]
        self.ptr = 0 if null else _created("inb_stream_create", self.device_id)

    def __enter__(self):
        _streams[self.device_id] = self
        return self

    def __exit__(self, *_):
        del _streams[self.device_id]

    def is_capturing(self):
        status = ctypes.c_int()
        _driver.cuStreamIsCapturing(ctypes.c_void_p(self.ptr), ctypes.byref(status))
        return bool(status.value)

    def begin_capture(self):
        _driver.inb_sim_begin_capture(ctypes.c_void_p(self.ptr))

    def end_capture(self):
        """The simulator leaves the captured work queued, so launching it does nothing more."""
        assert _driver.inb_sim_end_capture(ctypes.c_void_p(self.ptr)), "the capture was broken"
        return types.SimpleNamespace(launch=lambda: None)

    def synchronize(self):
        _call("inb_stream_wait", self.device_id, self.ptr)


def get_current_stream():
    return _streams.get(_devices[-1]) or Stream(null=True)


class Memory:
    def __init__(self, size):
        self.ptr = 0
        if size > 1 << 30:
            raise MemoryError("out of memory")
        self.size, self.device, self.stream = size, Device(), get_current_stream()
        self.ptr = _created("inb_allocate", self.device.id, size)

    def __del__(self, free=_library.inb_free, word=ctypes.c_void_p):
        if self.ptr:
            free(word(self.ptr), word(self.stream.ptr))


class MemoryPointer:
    def __init__(self, mem, offset):
        self.mem, self.ptr = mem, mem.ptr + offset

    def __int__(self):
        return self.ptr


def alloc(size):
    return MemoryPointer(Memory(size), 0)


class ndarray:
    """`_twin` has the same layout in `_shadow`, a host copy of the whole block."""

    def __init__(self, shape, dtype, memptr=None, strides=None):
        size = int(np.prod(shape, dtype=object)) * np.dtype(dtype).itemsize
        self.data = memptr or alloc(size)
        self.device, self._shadow = self.data.mem.device, np.empty(self.data.mem.size, np.uint8)
        start = self._shadow[self.data.ptr - self.data.mem.ptr :].ctypes.data
        interface = {"shape": tuple(shape), "strides": strides, "data": (start, False)}
        interface["typestr"] = np.dtype(dtype).str
        self._twin = np.asarray(types.SimpleNamespace(__array_interface__=interface))

    def __getattr__(self, name):
        if name in ("shape", "strides", "dtype", "itemsize", "nbytes", "size", "ndim", "flags"):
            return getattr(self._twin, name)
        raise AttributeError(name)

    def __len__(self):
        return len(self._twin)

    def _copy(self, destination, source):
        assert self.device == Device(), "the array is not on the current device"
        _call("inb_copy", destination, source, len(self._shadow), get_current_stream().ptr)

    def _view(self, twin):
        offset = twin.ctypes.data - self._shadow.ctypes.data if twin.size else 0
        return ndarray(twin.shape, twin.dtype, MemoryPointer(self.data.mem, offset), twin.strides)

    def __getitem__(self, index):
        return self._view(self._twin[index])

    def swapaxes(self, *axes):
        return self._view(self._twin.swapaxes(*axes))

    def reshape(self, *shape):
        assert self.flags.c_contiguous, "only a view is supported"
        return self._view(self._twin.reshape(shape))

    def __setitem__(self, index, values):
        self._copy(self._shadow.ctypes.data, self.data.mem.ptr)
        self._twin[index] = values.get() if isinstance(values, ndarray) else values
        self._copy(self.data.mem.ptr, self._shadow.ctypes.data)

    def get(self):
        self._copy(self._shadow.ctypes.data, self.data.mem.ptr)
        return self._twin.copy()

    def astype(self, dtype, copy=True):
        return asarray(self.get().astype(dtype))

    def __dlpack__(self, **_):
        return self

    def __dlpack_device__(self):
        return 2, self.device.id


empty = ndarray


def asarray(values):
    array = ndarray(values.shape, values.dtype)
    array[...] = values
    return array


def concatenate(arrays):
    return asarray(np.concatenate([array.get() for array in arrays]))


def from_dlpack(producer):
    return producer.__dlpack__()


def as_strided(array, strides):
    return ndarray(array.shape, array.dtype, array.data, strides)


lib = types.SimpleNamespace(stride_tricks=types.SimpleNamespace(as_strided=as_strided))
cuda = types.SimpleNamespace(
    Device=Device,
    Stream=Stream,
    alloc=alloc,
    get_current_stream=get_current_stream,
    is_available=lambda: True,
    memory=types.SimpleNamespace(Memory=Memory),
    runtime=types.SimpleNamespace(getDeviceCount=lambda: 2),
)
