"""The calls to the CUDA driver that the library has no helper for."""

import contextlib
import ctypes
import functools
import threading
from ctypes import byref, c_size_t, c_uint64, c_void_p

from harness.library import address_of

_CAPTURE_MODE_GLOBAL = 0
_POINTER_ATTRIBUTES = {"context": 1, "type": 2, "ordinal": 9, "start": 11, "size": 12, "mapped": 13}


@functools.cache
def _driver():
    return ctypes.CDLL("libcuda.so.1")


def _call(name, *arguments):
    code = getattr(_driver(), name)(*arguments)
    assert code == 0, f"{name} returned {code}"


def _handle(stream):
    return c_void_p(address_of(stream))


def enter_primary_context():
    context = c_void_p()
    _call("cuInit", 0)
    _call("cuDevicePrimaryCtxRetain", byref(context), 0)
    _call("cuCtxSetCurrent", context)


def free_bytes():
    """Of the whole device, so other processes count too."""
    free, total = c_size_t(), c_size_t()
    _call("cuMemGetInfo_v2", byref(free), byref(total))
    return free.value


def pointer_attributes(address):
    """For failure messages: each attribute's (code, value)."""
    answers = {}
    for name, attribute in _POINTER_ATTRIBUTES.items():
        value = c_uint64()
        code = _driver().cuPointerGetAttribute(byref(value), attribute, c_uint64(address))
        answers[name] = (code, hex(value.value))
    return answers


@contextlib.contextmanager
def pinned(size):
    data = c_void_p()
    _call("cuMemHostAlloc", byref(data), c_size_t(size), 0)
    try:
        yield data.value
    finally:
        _call("cuMemFreeHost", data)


@contextlib.contextmanager
def captured(stream, enqueue):
    """Captures `enqueue` in the strictest mode, and yields a function that replays it."""
    stream, graph, executable = _handle(stream), c_void_p(), c_void_p()
    _call("cuStreamBeginCapture_v2", stream, _CAPTURE_MODE_GLOBAL)
    try:
        enqueue()
    finally:
        _call("cuStreamEndCapture", stream, byref(graph))
    _call("cuGraphInstantiateWithFlags", byref(executable), graph, c_uint64(0))
    try:
        yield lambda: _call("cuGraphLaunch", executable, stream)
    finally:
        _call("cuStreamSynchronize", stream)
        _call("cuGraphExecDestroy", executable)
        _call("cuGraphDestroy", graph)


@contextlib.contextmanager
def stalled(stream, at_most_seconds):
    """Holds a stream up until the block ends or time runs out, which sets the yielded event."""
    libc, semaphore, timed_out = ctypes.CDLL(None), (c_uint64 * 8)(), threading.Event()

    def time_out():
        timed_out.set()
        libc.sem_post(semaphore)

    assert libc.sem_init(semaphore, 0, 0) == 0
    _call("cuLaunchHostFunc", _handle(stream), libc.sem_wait, semaphore)
    timer = threading.Timer(at_most_seconds, time_out)
    timer.start()
    try:
        yield timed_out
    finally:
        timer.cancel()
        timer.join()
        libc.sem_post(semaphore)
        _call("cuStreamSynchronize", _handle(stream))
