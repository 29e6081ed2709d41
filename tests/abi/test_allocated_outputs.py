"""Outputs that the caller's function allocates once their length is known."""

import numpy as np
import pytest

from harness.backends import on_devices
from harness.invocation import Invocation, assert_same, run_on_cpu
from harness.library import assert_refused, check, ffi, lib, pointer
from harness.operators import COUNTING_OPERATORS, name_of
from harness.operators.nms import NMS
from harness.simulator import Simulator

each_operator = pytest.mark.parametrize("operator", COUNTING_OPERATORS, ids=name_of)


def example_of(operator, length=None):
    example = operator.example()
    whole = len(example[operator.inputs[0]])
    shortened = [name for name in operator.inputs if len(example[name]) == whole]
    if length is not None and "lengths" in example:
        example["lengths"] = None
    return example | {name: example[name][:length] for name in shortened} | {"room": 10**5}


def answering(invocation, function):
    invocation.allocator = ffi.callback("inb_output_allocator", function)
    invocation.call.allocate_outputs = invocation.allocator


@each_operator
@pytest.mark.parametrize("length", [None, 1, 0])
@pytest.mark.parametrize("scratch", [None, 0xFF])
def test_they_are_exactly_the_result(backend, operator, length, scratch):
    arguments = example_of(operator, length)
    with Invocation(backend, operator, arguments, allocates=True, scratch=scratch) as invocation:
        assert_same(invocation.run(), run_on_cpu(operator, arguments))


@each_operator
@pytest.mark.backends("sim")
def test_there_is_no_second_wait(backend, operator):
    with Invocation(backend, operator, example_of(operator), allocates=True) as invocation:
        invocation.call.flags = lib.INB_CALL_EARLY_COUNT
        check(invocation.submit())
        assert Simulator().queued_operations(backend.stream) > 0
        assert_same(invocation.result(), run_on_cpu(operator, example_of(operator)))


@each_operator
def test_a_refusal_fails_the_call_and_the_next_one_works(backend, operator):
    with Invocation(backend, operator, example_of(operator), allocates=True) as invocation:
        answering(invocation, lambda *_: 77)
        assert_refused(invocation.submit(), "OUT_OF_MEMORY", "allocate_outputs returned 77")
        answering(invocation, lambda *_: lib.INB_OK)
        assert_refused(invocation.submit(), "NULL_POINTER", "null")
        invocation.describe()
        assert_same(invocation.run(), run_on_cpu(operator, example_of(operator)))


@on_devices
@pytest.mark.parametrize(
    ("size", "shift", "status"), [(4096, 8, "INVALID_ARGUMENT"), (None, 0, "MEMORY_KIND")]
)
def test_memory_that_a_kernel_cannot_use_is_refused(backend, size, shift, status):
    on_host = np.zeros(4096, np.uint8)
    address = backend.allocate(size) if size else on_host.ctypes.data + -on_host.ctypes.data % 16

    def place(_, outputs, count):
        outputs[0].data = pointer(address + shift)
        return lib.INB_OK

    with Invocation(backend, NMS, NMS.example(), allocates=True) as invocation:
        answering(invocation, place)
        assert_refused(invocation.submit(), status, "keep")
    if size:
        backend.free(address)


def test_an_output_with_rows_of_its_own_is_refused(backend):
    with Invocation(backend, NMS, NMS.example(), count_on_host=True) as invocation:
        answering(invocation, lambda *_: lib.INB_OK)
        assert_refused(invocation.submit(), "SHAPE", r"keep has shape \[150\]; it must be \[0\]")
        invocation.assert_nothing_written()


@on_devices
def test_the_count_must_be_on_the_host(backend):
    with Invocation(backend, NMS, NMS.example()) as invocation:
        invocation.tensors["keep"].shape[0] = 0
        answering(invocation, lambda *_: lib.INB_OK)
        assert_refused(invocation.submit(), "INVALID_ARGUMENT", "count is on a device")
        invocation.assert_nothing_written()
