"""One call of each function that reaches the driver, set up without the library's help.

An entry is a context manager that gives an `Attempt`, which may fail any number of times and then
succeed once.
"""

import contextlib
import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .caller import CallerMemory, cuda, cuda_result, current, primary_context
from .invocation import Invocation, assert_same, run_on_cpu
from .library import address_of, ffi, lib, pointer
from .operators import BY_NAME, OPERATORS
from .simulator import Simulator

BYTES = np.arange(64, dtype=np.uint8)


@dataclass
class Attempt:
    submit: Callable
    # After a success: checks the result, and gives back whatever the call handed out.
    settle: Callable = lambda: None
    # After a failure that launched nothing.
    assert_nothing_written: Callable = lambda: None
    # After a failure: undoes what it may have written.
    reset: Callable = lambda: None


@contextlib.contextmanager
def _caller():
    with primary_context() as context, CallerMemory(context) as backend:
        yield backend


@functools.cache
def solved_example(operator):
    """The example and its result on the CPU, which callers must not change."""
    arguments = operator.example()
    return arguments, run_on_cpu(operator, arguments)


def _attempt(call, expected, submit=None):
    return Attempt(
        submit or call.submit,
        lambda: assert_same(call.result(), expected),
        call.assert_nothing_written,
        call.reset,
    )


@contextlib.contextmanager
def _operator(operator):
    """With a host count and new scratch from the pool, which take the most driver calls."""
    arguments, expected = solved_example(operator)
    with _caller() as backend, Invocation(backend, operator, arguments, count_on_host=True) as call:
        _assert_equal(lib.inb_trim(), lib.INB_OK)
        yield _attempt(call, expected)


@contextlib.contextmanager
def _in_pinned_memory(operator):
    arguments, expected = solved_example(operator)
    with primary_context() as context, CallerMemory(context, "pinned") as backend:
        with Invocation(backend, operator, arguments) as call:
            yield _attempt(call, expected)


@contextlib.contextmanager
def _in_mapped_memory(operator):
    arguments, expected = solved_example(operator)
    name = operator.inputs[0]
    with _caller() as backend, Invocation(backend, operator, arguments) as call:
        with Simulator().mapped_by_hand(call.tensors[name], arguments[name].nbytes, "xx") as start:
            backend.write(start, arguments[name])
            yield _attempt(call, expected)


@contextlib.contextmanager
def _in_captured_memory(operator):
    """Each submission is a capture, which a failure must leave intact."""
    arguments, expected = solved_example(operator)
    name, simulator = operator.inputs[0], Simulator()
    values = np.ascontiguousarray(arguments[name])
    with _caller() as backend, Invocation(backend, operator, arguments) as call:
        tensor = call.tensors[name]
        tensor.data = tensor.storage = pointer(values.ctypes.data)
        tensor.storage_bytes = values.nbytes
        simulator.driver.inb_sim_set_captured_allocation(0, tensor.data, values.nbytes)
        backend.callback(simulator.driver.inb_sim_set_captured_allocation, 0, ffi.NULL, 0)

        def submit():
            with simulator.capturing(backend.stream):
                return call.submit()

        yield _attempt(call, expected, submit)


def _assert_equal(actual, expected):
    assert actual == expected, f"{actual} is not {expected}"


@contextlib.contextmanager
def _device_count():
    count = ffi.new("int32_t *", 7)
    yield Attempt(
        lambda: lib.inb_device_count(count),
        lambda: _assert_equal(count[0], 2),
        lambda: _assert_equal(count[0], 0),
    )


def _handing_out(submit, give_back):
    result = ffi.new("void **")

    def settle():
        assert result[0] != ffi.NULL
        cuda(give_back, address_of(result[0]))

    attempt = Attempt(lambda: submit(result), settle, lambda: _assert_equal(result[0], ffi.NULL))
    return contextlib.nullcontext(attempt)


@contextlib.contextmanager
def _free():
    with _caller() as backend:
        data = pointer(backend.allocate(64))
        yield Attempt(lambda: lib.inb_free(data, backend.stream), backend.wait)


@contextlib.contextmanager
def _copy():
    with _caller() as backend:
        address, received = backend.allocate(BYTES.size), np.zeros_like(BYTES)
        backend.callback(backend.free, address)
        backend.write(address, BYTES)
        sides = ffi.from_buffer(received), pointer(address)
        yield Attempt(
            lambda: lib.inb_copy(*sides, BYTES.size, backend.stream),
            lambda: np.testing.assert_array_equal(received, BYTES),
            reset=lambda: received.fill(0),
        )


@contextlib.contextmanager
def _answering(submit, expected):
    """`submit` takes a device address, and stores an i32."""
    with _caller() as backend:
        address, answer = backend.allocate(64), ffi.new("int32_t *", 7)
        backend.callback(backend.free, address)
        yield Attempt(
            lambda: submit(pointer(address), answer),
            lambda: _assert_equal(answer[0], expected),
            lambda: _assert_equal(answer[0], 7),
        )


@contextlib.contextmanager
def _stream_destroy():
    with primary_context() as context:
        with current(context):
            stream = pointer(cuda_result("cuStreamCreate", 0))
        yield Attempt(lambda: lib.inb_stream_destroy(stream))


@contextlib.contextmanager
def _trim():
    # The call leaves a pool and a spare block to trim.
    with _operator(BY_NAME["nms"]) as earlier:
        _assert_equal(earlier.submit(), lib.INB_OK)
        yield Attempt(lib.inb_trim)


def _plain(function, *arguments):
    return lambda: contextlib.nullcontext(Attempt(functools.partial(function, *arguments)))


ENTRIES = {
    **{operator.name: functools.partial(_operator, operator) for operator in OPERATORS},
    "device_count": _device_count,
    "preload": _plain(lib.inb_preload, 0),
    "trim": _trim,
    "allocate": lambda: _handing_out(functools.partial(lib.inb_allocate, 0, 64), "cuMemFree_v2"),
    "free": _free,
    "copy": _copy,
    "stream_create": lambda: _handing_out(
        functools.partial(lib.inb_stream_create, 0), "cuStreamDestroy_v2"
    ),
    "stream_create_blocking": lambda: _handing_out(
        functools.partial(lib.inb_stream_create_blocking, 0), "cuStreamDestroy_v2"
    ),
    "device_of": lambda: _answering(lib.inb_device_of, 0),
    "stream_is_idle": lambda: _answering(
        lambda _, out: lib.inb_stream_is_idle(0, ffi.NULL, out), 1
    ),
    "stream_destroy": _stream_destroy,
    "stream_wait": _plain(lib.inb_stream_wait, 0, ffi.NULL),
}

# Memory whose checks take further driver calls. All operators share those checks.
MEMORY_ENTRIES = {
    "pinned_memory": functools.partial(_in_pinned_memory, OPERATORS[0]),
    "mapped_memory": functools.partial(_in_mapped_memory, OPERATORS[0]),
    "captured_memory": functools.partial(_in_captured_memory, OPERATORS[0]),
}
