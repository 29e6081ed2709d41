"""The blocks of scratch that calls with a count on the host leave for each other."""

import numpy as np
import pytest

from harness.backends import NAME, Device, on_devices
from harness.caller import CallerMemory, own_context
from harness.entries import solved_example
from harness.invocation import Invocation, assert_same, run
from harness.library import check, lib
from harness.operators import BY_NAME, OPERATORS
from harness.operators.nms import NMS
from harness.process import in_fresh_process
from harness.simulator import Simulator

pytestmark = on_devices
on_the_simulator = pytest.mark.backends("sim")

POOL_CALLS = ["cuMemAllocFromPoolAsync", "cuMemFreeAsync"]
LARGEST_SPARE = 4 << 20


def pool_calls_and_waits(invocation):
    """Those of the second of two equal calls."""
    check(invocation.submit())
    invocation.reset()
    calls = Simulator().calls_made_by(lambda: check(invocation.submit()))
    return [call for call in calls if call in POOL_CALLS], calls.count("cuStreamSynchronize")


@on_the_simulator
@pytest.mark.parametrize("operator", [it for it in OPERATORS if it.counts], ids=lambda it: it.name)
def test_a_small_call_that_waits_leaves_the_pool_alone(backend, operator):
    arguments, expected = solved_example(operator)
    with Invocation(backend, operator, arguments, count_on_host=True) as invocation:
        assert pool_calls_and_waits(invocation) == ([], 1)
        assert_same(invocation.result(), expected)


@on_the_simulator
@pytest.mark.parametrize("count_on_host", [False, True])
def test_a_call_that_may_return_before_its_kernels_end_uses_the_pool(backend, count_on_host):
    with Invocation(backend, NMS, NMS.example(), count_on_host=count_on_host) as invocation:
        invocation.call.flags = lib.INB_CALL_EARLY_COUNT
        assert pool_calls_and_waits(invocation)[0] == POOL_CALLS


@on_the_simulator
def test_a_large_block_goes_back_to_the_pool(backend):
    operator = BY_NAME["scatter"]
    arguments = operator.generate(120_000, np.random.default_rng(0))
    with Invocation(backend, operator, arguments, count_on_host=True) as invocation:
        assert invocation.query()[1] > LARGEST_SPARE
        assert pool_calls_and_waits(invocation)[0] == POOL_CALLS


def trim_after_the_context_has_gone():
    for _ in range(2):
        with own_context() as context, CallerMemory(context) as backend:
            run(backend, NMS, NMS.example(), count_on_host=True)
    held = Simulator().live_resources() if NAME == "sim" else None
    check(lib.inb_trim())
    if held:
        assert (held["allocations"], held["primary_references"]) == (1, 0)
        assert Simulator().live_resources() == held | {"allocations": 0}
    with Device() as device:
        run(device, NMS, NMS.example(), count_on_host=True)


def test_a_block_outlives_its_context_until_a_trim_which_keeps_no_context():
    in_fresh_process(trim_after_the_context_has_gone)
