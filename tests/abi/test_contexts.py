"""Devices, contexts and queues, which the simulator has two of and lays open."""

import numpy as np
import pytest

from harness.backends import Device
from harness.caller import CallerMemory, own_context
from harness.invocation import Invocation, assert_same, run, run_on_cpu
from harness.library import assert_refused, check, ffi, lib, pointer
from harness.operators import COUNTING_OPERATORS, OPERATORS, name_of
from harness.simulator import Simulator

pytestmark = pytest.mark.backends("sim")
each_operator = pytest.mark.parametrize("operator", OPERATORS, ids=name_of)


@pytest.fixture
def simulator(backend):
    return Simulator()


@each_operator
@pytest.mark.parametrize("current_device", [None, 0, 1])
@pytest.mark.parametrize("default_stream", [False, True])
def test_a_call_runs_where_its_data_is(simulator, operator, current_device, default_stream):
    with simulator.current_device(current_device), Device(
        1, default_stream=default_stream
    ) as device:
        launches = simulator.launches()
        result = run(device, operator, operator.example(), count_on_host=default_stream)
    assert simulator.launches() > launches
    assert_same(result, run_on_cpu(operator, operator.example()))


@each_operator
def test_the_other_device_is_refused(simulator, backend, operator):
    arguments = operator.example()
    with simulator.current_device(0), Device(1) as other:
        elsewhere = other.enter_context(Invocation(other, operator, arguments, scratch=0))
        invocation = backend.enter_context(Invocation(backend, operator, arguments, scratch=0))
        launches = simulator.launches()
        for name, tensor in elsewhere.tensors.items():
            invocation.tensors[name] = tensor
            invocation.call.warnings = invocation.tensors["warnings"]
            assert_refused(invocation.submit(), "DEVICE_MISMATCH", f"{name} is on device 1")
            invocation.describe()
        if operator.counts:
            invocation.call.workspace = elsewhere.call.workspace
            assert_refused(invocation.submit(), "DEVICE_MISMATCH", "workspace is on device 1")
            invocation.describe()
        invocation.call.stream = other.stream
        assert_refused(invocation.submit(), "DEVICE_MISMATCH", "stream")
        invocation.describe()

        assert simulator.launches() == launches
        invocation.assert_nothing_written()
        elsewhere.assert_nothing_written()
        assert_same(invocation.run(), run_on_cpu(operator, arguments))


@each_operator
@pytest.mark.parametrize("scratch", [None, 0x80])
def test_a_call_with_a_device_count_only_enqueues(simulator, backend, operator, scratch):
    with Invocation(backend, operator, operator.example(), scratch=scratch) as invocation:
        launches = simulator.launches()
        check(invocation.submit())
        assert simulator.queued_operations(backend.stream) >= simulator.launches() - launches > 0
        assert_same(invocation.result(), run_on_cpu(operator, operator.example()))


@pytest.mark.parametrize("operator", COUNTING_OPERATORS, ids=name_of)
def test_a_call_with_a_host_count_waits_for_its_own_stream_alone(simulator, backend, operator):
    arguments = operator.example()
    with Device() as neighbour, Invocation(neighbour, operator, arguments) as waiting:
        invocation = Invocation(backend, operator, arguments, count_on_host=True)
        check(waiting.submit())
        check(invocation.submit())
        assert simulator.queued_operations(backend.stream) == 0
        assert simulator.queued_operations(neighbour.stream) > 0


@each_operator
def test_nothing_is_leaked(simulator, backend, operator):
    def resources_after_calls():
        for count_on_host in (False, True):
            run(backend, operator, operator.example(), count_on_host=count_on_host)
        backend.wait()
        return simulator.live_resources()

    first = resources_after_calls()
    assert resources_after_calls() == first


@each_operator
def test_memory_of_another_context_is_refused(simulator, backend, operator):
    arguments, name = operator.example(), operator.inputs[0]
    with own_context() as context, CallerMemory(context) as other:
        with Invocation(backend, operator, arguments) as invocation:
            invocation.place(name, arguments[name], with_values=True, backend=other)
            invocation.describe()
            assert_refused(invocation.submit(), "DEVICE_MISMATCH", f"{name}.*cannot be reached")
            invocation.assert_nothing_written()


@each_operator
def test_a_first_call_can_be_captured(simulator, operator):
    with own_context() as context, CallerMemory(context) as fresh:
        with Invocation(fresh, operator, operator.example()) as invocation:
            with simulator.capturing(fresh.stream):
                check(invocation.submit())
            assert_same(invocation.result(), run_on_cpu(operator, operator.example()))


@pytest.mark.parametrize("operator", COUNTING_OPERATORS, ids=name_of)
def test_a_host_count_is_refused_while_capturing(simulator, backend, operator):
    with Invocation(backend, operator, operator.example(), count_on_host=True) as invocation:
        with simulator.capturing(backend.stream):
            assert_refused(invocation.submit(), "CAPTURING", "count on the host")
            assert simulator.queued_operations(backend.stream) == 0
        invocation.assert_nothing_written()
        assert_same(invocation.run(), run_on_cpu(operator, operator.example()))


@each_operator
def test_memory_that_the_capture_allocated_is_checked_against_its_graph(
    simulator, backend, operator
):
    arguments, name = operator.example(), operator.inputs[0]
    values = np.ascontiguousarray(arguments[name])
    allocate = simulator.driver.inb_sim_set_captured_allocation
    backend.callback(allocate, 0, ffi.NULL, 0)
    with Invocation(backend, operator, arguments) as invocation:
        tensor = invocation.tensors[name]
        tensor.data = tensor.storage = pointer(values.ctypes.data)
        tensor.storage_bytes = values.nbytes
        allocate(0, tensor.data, values.nbytes)
        assert_refused(invocation.submit(), "MEMORY_KIND", name)
        with simulator.capturing(backend.stream):
            allocate(0, tensor.data, values.nbytes - 1)
            assert_refused(invocation.submit(), "OUT_OF_BOUNDS", name)
            allocate(1, tensor.data, values.nbytes)
            assert_refused(invocation.submit(), "DEVICE_MISMATCH", name)
            allocate(0, tensor.data, values.nbytes)
            check(invocation.submit())
        assert_same(invocation.result(), run_on_cpu(operator, arguments))


def test_waits_are_refused_while_capturing(simulator, backend):
    data, host = pointer(backend.allocate(4)), ffi.new("int32_t *")
    with simulator.capturing(backend.stream):
        assert_refused(lib.inb_stream_wait(0, backend.stream), "CAPTURING", "inb_stream_wait")
        assert_refused(lib.inb_copy(host, data, 4, backend.stream), "CAPTURING", "copy")
        assert_refused(lib.inb_copy(data, host, 4, backend.stream), "CAPTURING", "copy")


@each_operator
def test_a_call_leaves_the_capture_of_another_stream_intact(simulator, backend, operator):
    with simulator.capturing(backend.stream), Device() as neighbour:
        run(neighbour, operator, operator.example(), count_on_host=True)


def test_the_simulator_notices_a_broken_capture(simulator, backend):
    with own_context() as context, CallerMemory(context) as other:
        with pytest.raises(AssertionError, match="capture was broken"):
            with simulator.capturing(backend.stream):
                with pytest.raises(AssertionError, match="returned 900"):
                    other.allocate(16)
