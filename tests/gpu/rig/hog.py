"""A long kernel on a stream of its own, each of whose blocks leaves no room in a multiprocessor."""

import contextlib
import ctypes
import functools
import time
from ctypes import c_size_t, c_uint32, c_void_p

from .tiled_product import MAX_DYNAMIC_SHARED_BYTES, MOST_SHARED_BYTES, call, result_of

BLOCKS, THREADS = 32, 1024
NON_BLOCKING = 1
STARTED = 1
# Word 0 is the host's order to end, and each block reports in a later word. Without that order it
# ends after 2^33 ns. It rarely reads the host's memory, so as not to slow the launches of others.
PTX = b"""
.version 6.3
.target sm_60
.address_size 64
.entry hog(.param .u64 words) {
    .reg .pred %is;
    .reg .u32 %word;
    .reg .u64 %order, %own, %now, %next, %end;
    mov.u32 %word, %tid.x;
    setp.ne.u32 %is, %word, 0;
    @%is bra DONE;
    ld.param.u64 %order, [words];
    mov.u32 %word, %ctaid.x;
    mad.wide.u32 %own, %word, 4, %order;
    st.volatile.u32 [%own + 4], 1;
    mov.u64 %now, %globaltimer;
    add.u64 %end, %now, 0x200000000;
LOOK:
    ld.volatile.u32 %word, [%order];
    setp.ne.u32 %is, %word, 0;
    @%is bra DONE;
    add.u64 %next, %now, 200000;
PAUSE:
    mov.u64 %now, %globaltimer;
    setp.lt.u64 %is, %now, %next;
    @%is bra PAUSE;
    setp.lt.u64 %is, %now, %end;
    @%is bra LOOK;
    st.volatile.u32 [%own + 4], 2;
DONE:
    bar.sync 0;
}
"""


@functools.cache
def _prepared():
    function = result_of("cuModuleGetFunction", result_of("cuModuleLoadData", PTX), b"hog")
    shared_bytes = result_of("cuDeviceGetAttribute", MOST_SHARED_BYTES, 0).value
    call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_BYTES, shared_bytes)
    words = result_of("cuMemHostAlloc", c_size_t(4 * (1 + BLOCKS)), 0)
    return function, shared_bytes, words, result_of("cuStreamCreate", NON_BLOCKING)


@contextlib.contextmanager
def running():
    """Fails if the body outlasts the kernel, as it does if it waits for it. Device 0 is current."""
    function, shared_bytes, address, stream = _prepared()
    words = (c_uint32 * (1 + BLOCKS)).from_address(address.value)
    words[:] = [0] * len(words)
    arguments = (c_void_p * 1)(ctypes.addressof(address))
    shape = BLOCKS, 1, 1, THREADS, 1, 1
    call("cuLaunchKernel", function, *shape, shared_bytes, stream, arguments, None)
    try:
        deadline = time.monotonic() + 5
        while not all(words[1:]):
            assert time.monotonic() < deadline, "the long kernel did not start"
        yield
        assert set(words[1:]) == {STARTED}, "the work waited for the long kernel"
    finally:
        words[0] = 1
        call("cuStreamSynchronize", stream)
