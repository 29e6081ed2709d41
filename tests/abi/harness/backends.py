"""Where tensors live: host memory, or a real or simulated device."""

import contextlib
import functools
import os

import numpy as np
import pytest

from .library import address_of, check, ffi, lib, pointer, report

NAME = os.environ.get("INBOUNDS_TEST_BACKEND", "cpu")
if NAME not in ("cpu", "sim", "gpu"):
    raise pytest.UsageError(f"INBOUNDS_TEST_BACKEND is {NAME!r}; it must be cpu, sim or gpu")

on_devices = pytest.mark.backends("sim", "gpu")
at_full_speed = pytest.mark.backends("cpu", "gpu")


def per_backend(*, cpu, sim, gpu):
    return {"cpu": cpu, "sim": sim, "gpu": gpu}[NAME]


class Host(contextlib.ExitStack):
    memory = lib.INB_HOST
    stream = ffi.NULL

    def __init__(self):
        super().__init__()
        self.blocks = {}

    def allocate(self, size):
        block = np.empty(size, np.uint8)
        self.blocks[block.ctypes.data] = block
        return block.ctypes.data

    def free(self, address):
        del self.blocks[address]

    def write(self, address, array):
        ffi.memmove(pointer(address), array, array.nbytes)

    def read(self, address, size):
        return np.frombuffer(ffi.buffer(pointer(address), size), np.uint8).copy()


class Device(contextlib.ExitStack):
    """One device and a non-blocking stream, on which work sent to any other stream comes late."""

    memory = lib.INB_DEVICE

    def __init__(self, ordinal=0, *, default_stream=False):
        super().__init__()
        self.ordinal = ordinal
        self.stream = ffi.NULL
        self.blocks = set()
        if not default_stream:
            stream = ffi.new("void **")
            check(lib.inb_stream_create(ordinal, stream))
            self.stream = stream[0]
            self.callback(lambda: check(lib.inb_stream_destroy(self.stream)))
        self.callback(self._release)

    def _release(self):
        for address in list(self.blocks):
            self.free(address)
        self.wait()

    def allocate(self, size):
        data = ffi.new("void **")
        check(lib.inb_allocate(self.ordinal, max(size, 1), data))
        self.blocks.add(address_of(data[0]))
        return address_of(data[0])

    def free(self, address):
        self.blocks.remove(address)
        check(lib.inb_free(pointer(address), self.stream))

    def write(self, address, array):
        check(lib.inb_copy(pointer(address), ffi.from_buffer(array), array.nbytes, self.stream))

    def read(self, address, size):
        array = np.empty(size, np.uint8)
        check(lib.inb_copy(ffi.from_buffer(array), pointer(address), size, self.stream))
        return array

    def wait(self):
        check(lib.inb_stream_wait(self.ordinal, self.stream))


@functools.cache
def require_device():
    """Keeps a simulated run from passing as a real one, and the reverse."""
    text = report()
    assert "device 0:" in text, text
    assert ("simulated" in text.lower()) == (NAME == "sim"), text


def open_backend():
    if NAME == "cpu":
        return Host()
    require_device()
    return Device()
