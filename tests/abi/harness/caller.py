"""A caller that uses the driver itself, real or simulated, so that the library stays unstarted."""

import contextlib
import ctypes
import functools

import numpy as np

from .library import address_of, ffi, lib, pointer

THREAD_LOCAL_CAPTURE = 1
NON_BLOCKING = 1
ATTACH_GLOBAL = PORTABLE = 1
# The entry point that allocates, its flags, and the one that frees.
ALLOCATORS = {
    "device": ("cuMemAlloc_v2", (), "cuMemFree_v2"),
    "pinned": ("cuMemHostAlloc", (PORTABLE,), "cuMemFreeHost"),
    "managed": ("cuMemAllocManaged", (ATTACH_GLOBAL,), "cuMemFree_v2"),
}


@functools.cache
def _driver():
    return ctypes.CDLL("libcuda.so.1")


def cuda(name, *arguments):
    """Calls an entry point whose arguments are all integers or pointers."""
    code = getattr(_driver(), name)(*map(ctypes.c_void_p, arguments))
    assert code == 0, f"{name} returned {code}"


def cuda_result(name, *arguments):
    """For an entry point whose first argument receives a handle or an address."""
    result = ctypes.c_size_t()
    cuda(name, ctypes.addressof(result), *arguments)
    return result.value


@contextlib.contextmanager
def primary_context(device=0):
    cuda("cuInit", 0)
    context = cuda_result("cuDevicePrimaryCtxRetain", device)
    try:
        yield context
    finally:
        cuda("cuDevicePrimaryCtxRelease_v2", device)


@contextlib.contextmanager
def own_context(device=0):
    """A new context, not yet current."""
    cuda("cuInit", 0)
    context = cuda_result("cuCtxCreate_v2", 0, device)
    cuda_result("cuCtxPopCurrent_v2")
    try:
        yield context
    finally:
        cuda("cuCtxDestroy_v2", context)


def _exchange_capture_mode(mode):
    value = ctypes.c_uint(mode)
    cuda("cuThreadExchangeStreamCaptureMode", ctypes.addressof(value))
    return value.value


@contextlib.contextmanager
def current(context):
    """Pushes a context, and checks that the body leaves the stack and the capture mode alone."""
    below = cuda_result("cuCtxGetCurrent")
    cuda("cuCtxPushCurrent_v2", context)
    outer_mode = _exchange_capture_mode(THREAD_LOCAL_CAPTURE)
    try:
        yield
    finally:
        mode, popped = _exchange_capture_mode(outer_mode), cuda_result("cuCtxPopCurrent_v2")
    assert (popped, cuda_result("cuCtxGetCurrent")) == (context, below), "the context changed"
    assert mode == THREAD_LOCAL_CAPTURE, "the capture mode changed"


class CallerMemory(contextlib.ExitStack):
    """A backend on a context's memory of one of the ALLOCATORS' kinds, described as `memory`.
    The context is current only inside its methods."""

    def __init__(self, context, kind="device", memory=lib.INB_DEVICE, *, default_stream=False):
        super().__init__()
        self.context, self.memory, self.stream = context, memory, ffi.NULL
        self.allocator, self.flags, self.deallocator = ALLOCATORS[kind]
        if not default_stream:
            with current(context):
                self.stream = pointer(cuda_result("cuStreamCreate", NON_BLOCKING))
            self.callback(cuda, "cuStreamDestroy_v2", address_of(self.stream))

    def allocate(self, size):
        with current(self.context):
            return cuda_result(self.allocator, max(size, 1), *self.flags)

    def free(self, address):
        self.wait()
        with current(self.context):
            cuda(self.deallocator, address)

    def _copy(self, destination, source, size):
        # A copy between two kinds of host memory need not wait for the stream.
        self.wait()
        with current(self.context):
            cuda("cuMemcpyAsync", destination, source, size, address_of(self.stream))
        self.wait()

    def write(self, address, array):
        self._copy(address, array.ctypes.data, array.nbytes)

    def read(self, address, size):
        array = np.empty(size, np.uint8)
        self._copy(array.ctypes.data, address, size)
        return array

    def wait(self):
        with current(self.context):
            cuda("cuStreamSynchronize", address_of(self.stream))
