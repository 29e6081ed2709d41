"""Sizes at and beyond the stated limits, in a process that is allowed little more memory."""

import contextlib
import math
import mmap
import resource
import time
from pathlib import Path

import numpy as np
import pytest

from harness.backends import Host, open_backend
from harness.invocation import Invocation, assert_same, run_on_cpu
from harness.library import assert_refused, descriptor, ffi, lib
from harness.operators import BOUNDED_OPERATORS, OPERATORS, name_of
from harness.operators.image import RESIZE
from harness.process import in_fresh_process

SPARE_BYTES = 32 << 20
# Processor time. Visiting 2^30 items takes far longer.
AT_ONCE_SECONDS = 0.1
HUGE = 2**27


@contextlib.contextmanager
def memory_cap():
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (in_use + SPARE_BYTES, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def assert_next_call_works(invocation):
    invocation.describe()
    invocation.assert_nothing_written()
    assert_same(invocation.run(), run_on_cpu(invocation.operator, invocation.arguments))


def exceed_each_limit():
    for operator in OPERATORS:
        with open_backend() as backend, Invocation(backend, operator, operator.example()) as call:
            for name, axis in operator.limited:
                for length in (lib.INB_MAX_LENGTH + 1, 2**32 + 1, 2**48):
                    call.describe()
                    call.tensors[name].shape[axis], call.tensors[name].strides[axis] = length, 0
                    with memory_cap():
                        start = time.thread_time()
                        status = call.submit()
                        seconds = time.thread_time() - start
                    assert_refused(status, "TOO_LARGE", f"{name}.*limit.*{lib.INB_MAX_LENGTH}")
                    assert seconds < AT_ONCE_SECONDS, (operator.name, name, seconds)
            assert_next_call_works(call)


def test_a_size_beyond_a_limit_is_refused_at_once():
    in_fresh_process(exceed_each_limit)


@pytest.mark.parametrize("operator", BOUNDED_OPERATORS, ids=name_of)
def test_the_limit_itself_is_allowed(backend, operator):
    with Invocation(backend, operator, operator.example()) as invocation:
        broadcast_items(invocation, lib.INB_MAX_LENGTH)
        assert min(invocation.query()[0]) >= lib.INB_MAX_LENGTH


def broadcast_items(invocation, length):
    """Repeats the first box or point, and returns the arguments that are now described."""
    arguments, inputs = dict(invocation.arguments), invocation.operator.inputs
    for name in inputs:
        values, tensor = arguments[name], invocation.tensors[name]
        if len(values) == len(invocation.arguments[inputs[0]]):
            tensor.shape[0], tensor.strides[0] = length, 0
            arguments[name] = np.broadcast_to(values[0], (length, *values.shape[1:]))
    return arguments


def read_only_output(invocation, name, shape):
    """Costs no memory, and a write to it ends the process."""
    dtype = invocation.mirrors[name].view.dtype
    pages = mmap.mmap(-1, math.prod(shape) * dtype.itemsize, mmap.MAP_PRIVATE, mmap.PROT_READ)
    invocation.callback(pages.close)
    address = int(ffi.cast("uintptr_t", ffi.from_buffer(pages)))
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    invocation.tensors[name] = descriptor(address, dtype, lib.INB_HOST, shape, strides)


def run_out_of_host_memory():
    for operator in (*BOUNDED_OPERATORS, RESIZE):
        with Invocation(Host(), operator, operator.example()) as invocation:
            if operator is RESIZE:
                arguments, capacities = invocation.arguments | {"out_size": (1, HUGE)}, []
            else:
                arguments, capacities = broadcast_items(invocation, HUGE), invocation.query()[0]
            for output in operator.outputs:
                read_only_output(invocation, output.name, output.shape(arguments, capacities))
            with memory_cap():
                status = invocation.submit()
            assert_refused(status, "OUT_OF_MEMORY", "host is out of memory")
            assert_next_call_works(invocation)


@pytest.mark.backends("cpu")
def test_a_legal_size_that_does_not_fit_is_a_status():
    in_fresh_process(run_out_of_host_memory)
