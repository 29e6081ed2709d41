"""Pinned, managed and hand-mapped memory."""

import pytest

from harness.backends import on_devices
from harness.caller import CallerMemory, primary_context
from harness.invocation import Invocation, assert_same, run, run_on_cpu
from harness.library import assert_refused, lib, pointer
from harness.operators import OPERATORS, name_of
from harness.simulator import Simulator

pytestmark = [on_devices, pytest.mark.parametrize("operator", OPERATORS, ids=name_of)]
on_the_simulator = pytest.mark.backends("sim")
each_shared_kind = pytest.mark.parametrize("kind", ["pinned", "managed"])
each_path = pytest.mark.parametrize("memory", [lib.INB_HOST, lib.INB_DEVICE], ids=["cpu", "gpu"])


@pytest.fixture
def context(backend):
    with primary_context() as retained:
        yield retained


@each_shared_kind
@each_path
def test_shared_memory_works_on_either_path(context, operator, kind, memory):
    with CallerMemory(context, kind, memory) as shared:
        result = run(shared, operator, operator.example(), scratch=0x80)
    assert_same(result, run_on_cpu(operator, operator.example()))


@on_the_simulator
@each_shared_kind
@each_path
def test_the_descriptor_chooses_the_path(context, operator, kind, memory):
    simulator = Simulator()
    launches = simulator.launches()
    with CallerMemory(context, kind, memory) as shared:
        run(shared, operator, operator.example())
    assert (simulator.launches() > launches) == (memory == lib.INB_DEVICE)


@each_shared_kind
def test_a_shared_input_beside_device_tensors(backend, context, operator, kind):
    arguments, name = operator.example(), operator.inputs[0]
    with CallerMemory(context, kind) as shared, Invocation(backend, operator, arguments) as call:
        call.place(name, arguments[name], with_values=True, backend=shared)
        call.describe()
        # Not a round number, with which a row can land on an output and be refused for that.
        call.tensors[name].strides[0] = 2**34 + 123_456_789
        call.tensors[name].storage, call.tensors[name].storage_bytes = pointer(0), 0
        assert_refused(call.submit(), "OUT_OF_BOUNDS", f"{name}.*allocation")
        call.describe()
        assert_same(call.run(), run_on_cpu(operator, arguments))


@on_the_simulator
def test_a_tensor_across_mapped_chunks(backend, operator):
    arguments, name = operator.example(), operator.inputs[0]
    with Invocation(backend, operator, arguments) as invocation:
        tensor = invocation.tensors[name]
        with Simulator().mapped_by_hand(tensor, arguments[name].nbytes, "xxxx") as address:
            backend.write(address, arguments[name])
            assert_same(invocation.run(), run_on_cpu(operator, arguments))


@on_the_simulator
@pytest.mark.parametrize(
    ("chunks", "status", "message"),
    [
        (".xxx", "MEMORY_KIND", "knows no memory"),
        ("xx.x", "OUT_OF_BOUNDS", "mapped memory"),
        ("xxx.", "OUT_OF_BOUNDS", "mapped memory"),
        ("xx!x", "DEVICE_MISMATCH", "cannot be reached"),
    ],
    ids=["hole_first", "hole_within", "hole_last", "without_access"],
)
def test_a_tensor_over_an_unusable_chunk(backend, operator, chunks, status, message):
    with Invocation(backend, operator, operator.example()) as invocation:
        for name in invocation.tensors.keys() - {"warnings"}:
            size = invocation.mirrors[name].view.nbytes
            with Simulator().mapped_by_hand(invocation.tensors[name], size, chunks):
                assert_refused(invocation.submit(), status, rf"\b{name}\b.*{message}")
            invocation.describe()
        invocation.assert_nothing_written()
        assert_same(invocation.run(), run_on_cpu(operator, operator.example()))
