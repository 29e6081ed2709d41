"""Calls on a non-blocking stream, behind their input's producer or beside another's work."""

import time

from harness.invocation import Invocation, assert_same
from harness.library import check, lib, pointer
from harness.operators import COUNTING_OPERATORS
from rig import driver, hog
from rig.cases import each_case, old_and_new, set_inputs

# Long enough for work that was sent to another stream to finish on the old data.
HEAD_START_SECONDS = 0.05


def prepare_producer(device, invocation, arguments):
    """Leaves old data in the inputs. Returns what queues the new data, and the answer to that."""
    (old, old_answer), (new, new_answer) = old_and_new(invocation.operator, arguments)
    inputs = [m for name, m in invocation.mirrors.items() if name in invocation.operator.inputs]
    staged = [(mirror, device.allocate(mirror.initial.size)) for mirror in inputs]

    def stage(values):
        set_inputs(invocation, values)
        for mirror, source in staged:
            device.write(source, mirror.initial)

    def produce():
        for mirror, source in staged:
            size = mirror.initial.size
            check(lib.inb_copy(pointer(mirror.address), pointer(source), size, device.stream))

    # A first use may synchronise the device, so it cannot be made behind a stall.
    stage(old)
    produce()
    assert_same(invocation.run(), old_answer)
    invocation.reset()
    stage(new)
    return produce, new_answer


@each_case()
def test_a_call_is_queued_behind_a_slow_producer(device, operator, make_arguments):
    arguments = make_arguments()
    with Invocation(device, operator, arguments) as invocation:
        produce, expected = prepare_producer(device, invocation, arguments)
        with driver.stalled(device.stream, at_most_seconds=10) as timed_out:
            produce()
            check(invocation.submit())
            assert not timed_out.is_set(), "the call waited for the stream"
            time.sleep(HEAD_START_SECONDS)
        assert_same(invocation.result(), expected)


@each_case(COUNTING_OPERATORS)
def test_a_host_count_waits_for_a_slow_producer(device, operator, make_arguments):
    arguments = make_arguments()
    with Invocation(device, operator, arguments, count_on_host=True) as invocation:
        produce, expected = prepare_producer(device, invocation, arguments)
        with driver.stalled(device.stream, HEAD_START_SECONDS) as timed_out:
            produce()
            check(invocation.submit())
            assert timed_out.is_set(), "the call did not wait for the stream"
        assert_same(invocation.result(), expected)


@each_case()
def test_a_call_ends_beside_a_long_kernel(device, operator, make_arguments):
    """Only some of a grid's blocks then take part, which must change no bit."""
    with Invocation(device, operator, make_arguments()) as invocation:
        alone = invocation.run()
        invocation.reset()
        with hog.running():
            assert_same(invocation.run(), alone)
