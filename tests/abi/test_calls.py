"""Counts, scratch, streams, warnings and queries, for every operator."""

import numpy as np
import pytest

from harness.backends import Device, on_devices
from harness.invocation import Invocation, assert_same, run_on_cpu
from harness.library import check, ffi, lib, pointer
from harness.operators import COUNTING_OPERATORS, OPERATORS, name_of
from harness.operators.cluster import AGGREGATE
from harness.operators.nms import NMS
from harness.threads import race

each_operator = pytest.mark.parametrize("operator", OPERATORS, ids=name_of)
each_counting_operator = pytest.mark.parametrize("operator", COUNTING_OPERATORS, ids=name_of)


def expected_of(operator):
    return run_on_cpu(operator, operator.example())


@on_devices
@each_counting_operator
@pytest.mark.parametrize("count_on_host", [False, True])
@pytest.mark.parametrize("scratch", [None, 0x00, 0x7F, 0x80, 0xFF])
def test_scratch_may_hold_anything(backend, operator, count_on_host, scratch):
    how = {"count_on_host": count_on_host, "scratch": scratch}
    with Invocation(backend, operator, operator.example(), **how) as invocation:
        assert_same(invocation.run(), expected_of(operator))
        # Now the scratch holds what a call leaves behind.
        assert_same(invocation.run(), expected_of(operator))


@each_counting_operator
@pytest.mark.parametrize("count_on_host", [False, True])
@pytest.mark.parametrize("omit", [(), ("warnings",)], ids=["warnings", "no_warnings"])
def test_empty_input_writes_its_counts(run, operator, count_on_host, omit):
    arguments = operator.example()
    arguments |= {name: arguments[name][:0] for name in operator.inputs}
    result = run(operator, arguments, count_on_host=count_on_host, omit=omit)
    for output in operator.outputs:
        assert result[output.name].tolist() == ([0] if output.name == "offsets" else [])


@each_counting_operator
def test_an_early_count_is_right_and_so_are_the_outputs_in_stream_order(backend, operator):
    example = operator.example()
    whole = len(example[operator.inputs[0]])
    per_item = [name for name in operator.inputs if len(example[name]) == whole]
    for length in (whole, 20, 0, whole):
        arguments = example | {name: example[name][:length] for name in per_item}
        with Invocation(backend, operator, arguments, count_on_host=True) as invocation:
            invocation.call.flags = lib.INB_CALL_EARLY_COUNT
            assert_same(invocation.run(), run_on_cpu(operator, arguments))


@each_operator
def test_a_null_call_means_the_defaults(backend, operator):
    with Invocation(backend, operator, operator.example(), omit=["warnings"]) as invocation:
        invocation.call = ffi.NULL
        check(invocation.submit())
        if backend.memory == lib.INB_DEVICE:
            check(lib.inb_stream_wait(backend.ordinal, ffi.NULL))
        assert_same(invocation.result() | {"warnings": 0}, expected_of(operator))


@on_devices
@each_operator
@pytest.mark.parametrize("handle", [0, 1, 2], ids=["null", "legacy", "per_thread"])
def test_default_streams(operator, handle):
    with Device(default_stream=True) as device:
        device.stream = pointer(handle)
        with Invocation(device, operator, operator.example()) as invocation:
            assert_same(invocation.run(), expected_of(operator))


@on_devices
@each_operator
def test_a_call_waits_for_the_copy_queued_before_it(backend, operator):
    with Invocation(backend, operator, operator.example()) as invocation:
        mirror = invocation.mirrors[operator.inputs[0]]
        size = mirror.initial.size
        staged = backend.allocate(size)
        backend.write(staged, mirror.initial)
        backend.write(mirror.address, np.zeros(size, np.uint8))
        check(lib.inb_copy(pointer(mirror.address), pointer(staged), size, backend.stream))
        assert_same(invocation.run(), expected_of(operator))


@each_operator
def test_threads_keep_their_own_arguments(operator):
    def case(thread):
        arguments, name = operator.example(), operator.inputs[0]
        arguments[name] = np.roll(arguments[name], thread, axis=0)
        return arguments, run_on_cpu(operator, arguments)

    race(operator, [case(thread) for thread in range(8)], repeats=2)


@each_operator
def test_structs_from_a_newer_header_work_if_their_new_fields_are_zero(backend, operator):
    def grown(struct):
        extended = ffi.new("char[]", struct.size + 16)
        ffi.memmove(extended, struct, struct.size)
        ffi.cast("uint32_t *", extended)[0] = len(extended)
        return extended

    with Invocation(backend, operator, operator.example()) as invocation:
        options, call = grown(invocation.options), grown(invocation.call)
        invocation.options = ffi.cast(ffi.typeof(invocation.options), options)
        invocation.call = ffi.cast("inb_call *", call)
        assert_same(invocation.run(), expected_of(operator))


def test_a_single_count_may_have_rank_zero(backend):
    with Invocation(backend, NMS, NMS.example()) as invocation:
        invocation.tensors["count"].rank = 0
        assert_same(invocation.run(), expected_of(NMS))


def test_warnings_are_added_to_the_bits_already_set(backend):
    arguments = AGGREGATE.example()
    arguments["xyz"][0], arguments["labels"][1] = np.nan, 2
    with Invocation(backend, AGGREGATE, arguments) as invocation:
        invocation.place("warnings", np.int32([64]), with_values=True)
        invocation.describe()
        both = lib.INB_WARN_NOT_FINITE | lib.INB_WARN_OUT_OF_RANGE
        assert invocation.run()["warnings"] == 64 | both


@pytest.mark.parametrize(
    "operator",
    [op for op in OPERATORS if not op.inputs[0].startswith(("image", "matrices"))],
    ids=name_of,
)
def test_bad_values_need_no_warnings_word(run, operator):
    arguments = operator.example()
    first = arguments[operator.inputs[0]]
    has_padding = {"coords", "links"} & arguments.keys()
    first[3] = np.nan if first.dtype.kind == "f" else -1 if has_padding else 0
    result = run(operator, arguments, omit=["warnings"])
    assert_same(run_on_cpu(operator, arguments), result)


@each_counting_operator
def test_queries_read_shapes_alone(backend, operator):
    with Invocation(backend, operator, operator.example()) as invocation:
        n = len(invocation.arguments[operator.inputs[0]])
        capacities, workspace_bytes = invocation.query()
        documented = {
            "cluster": [n, n + 1],
            "aggregate": [2 * n, n + 1],
            "group_points": [n, n + 1],
            "neighbors": [],
        }
        assert capacities == documented.get(operator.name.removesuffix("_lists"), [n])
        assert (workspace_bytes > 0) == (backend.memory == lib.INB_DEVICE)
        for tensor in invocation.tensors.values():
            tensor.data = ffi.NULL
        assert invocation.query() == (capacities, workspace_bytes)
        check(invocation.bind_query()(*[ffi.NULL] * (operator.capacities + 1)))


@each_counting_operator
def test_the_workspace_is_linear_in_the_input(backend, operator):
    with Invocation(backend, operator, operator.example()) as invocation:
        tensors = [invocation.tensors[name] for name in operator.inputs]
        example_length = tensors[0].shape[0]
        per_item = [tensor for tensor in tensors if tensor.shape[0] == example_length]
        for tensor in tensors:
            tensor.memory = lib.INB_DEVICE
        for n in (2**20, 2**28):
            for tensor in per_item:
                tensor.shape[0] = n
            assert n < invocation.query()[1] < 1024 * n
