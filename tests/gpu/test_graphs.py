"""Calls captured into a CUDA graph."""

import pytest

from harness.invocation import Invocation, assert_same, run_on_cpu
from harness.library import assert_refused, check
from harness.operators import COUNTING_OPERATORS, name_of
from rig import driver
from rig.cases import each_case, old_and_new, set_inputs


@each_case()
@pytest.mark.parametrize("scratch", [None, 0xFF], ids=["pool", "workspace"])
def test_a_graph_replays_with_new_data(device, operator, make_arguments, scratch):
    old, new = old_and_new(operator, make_arguments())
    with Invocation(device, operator, old[0], scratch=scratch) as invocation:
        with driver.captured(device.stream, lambda: check(invocation.submit())) as replay:
            invocation.assert_nothing_written()
            for arguments, expected in (new, old, new):
                set_inputs(invocation, arguments)
                invocation.reset()
                replay()
                assert_same(invocation.result(), expected)


@pytest.mark.parametrize("operator", COUNTING_OPERATORS, ids=name_of)
def test_a_host_count_is_refused_without_breaking_the_capture(device, operator):
    arguments = operator.example()
    refused = device.enter_context(Invocation(device, operator, arguments, count_on_host=True))
    accepted = device.enter_context(Invocation(device, operator, arguments))

    def enqueue():
        assert_refused(refused.submit(), "CAPTURING", "count on the host")
        check(accepted.submit())

    with driver.captured(device.stream, enqueue) as replay:
        replay()
        assert_same(accepted.result(), run_on_cpu(operator, arguments))
    refused.assert_nothing_written()
