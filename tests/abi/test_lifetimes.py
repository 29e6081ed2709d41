"""Contexts that come and go, first calls that race, and forks. Each has a process to itself."""

import contextlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.backends import NAME, Device, on_devices
from harness.caller import CallerMemory, cuda, cuda_result, current, own_context, primary_context
from harness.invocation import Invocation, assert_same, run, run_on_cpu
from harness.library import assert_refused, check, ffi, lib, report
from harness.operators import OPERATORS
from harness.process import in_forked_child, in_fresh_process
from harness.simulator import Simulator

pytestmark = on_devices

RACERS = max(64, len(OPERATORS) + 16)
LATENCY_MICROSECONDS = 2000


def run_every_operator(backend):
    """`run` holds a device to the CPU path's bits."""
    for operator in OPERATORS:
        run(backend, operator, operator.example(), count_on_host=True)


def use_own_contexts():
    # The second context may get the first one's address.
    for _ in range(2):
        with own_context() as context:
            for default_stream, is_current in itertools.product([False, True], repeat=2):
                with CallerMemory(context, default_stream=default_stream) as backend:
                    with current(context) if is_current else contextlib.nullcontext():
                        run_every_operator(backend)
                assert cuda_result("cuCtxGetCurrent") == 0
    if NAME == "sim":
        assert Simulator().driver.inb_sim_primary_retain_count() == 0
    with own_context() as context, current(context), Device() as device:
        run_every_operator(device)


def test_a_caller_with_contexts_of_its_own():
    in_fresh_process(use_own_contexts)


def reset_between_calls():
    resources = []
    for revived_by_caller in (False, False, True):
        with primary_context() if revived_by_caller else contextlib.nullcontext():
            with Device() as device:
                run_every_operator(device)
        if NAME == "sim":
            resources.append(Simulator().live_resources())
        cuda("cuDevicePrimaryCtxReset_v2", 0)
    assert all(each == resources[0] for each in resources), resources

    with primary_context() as context, current(context):
        cuda("cuDevicePrimaryCtxReset_v2", 0)
        with Device(default_stream=True) as device:
            run_every_operator(device)


def test_calls_after_the_primary_context_was_reset():
    in_fresh_process(reset_between_calls)


def release_between_calls():
    for _ in range(2):
        with primary_context() as context, CallerMemory(context) as backend:
            run_every_operator(backend)


def test_calls_after_the_primary_context_lost_its_last_reference():
    in_fresh_process(release_between_calls)


def all_at_once(calls):
    """On the simulator, a slow driver keeps the first thread from finishing before others start."""
    start = threading.Barrier(len(calls), timeout=300)

    def work(call):
        start.wait()
        check(call())

    if NAME == "sim":
        Simulator().driver.inb_sim_set_latency(LATENCY_MICROSECONDS)
    with ThreadPoolExecutor(len(calls)) as pool:
        list(pool.map(work, calls))
    if NAME == "sim":
        Simulator().driver.inb_sim_set_latency(0)
        assert len(calls) == 1 or Simulator().driver.inb_sim_calls_overlapped()


def start_up_costs():
    if NAME != "sim":
        return None
    driver = Simulator().driver
    return {
        "retains": driver.inb_sim_primary_retain_count(),
        "modules": driver.inb_sim_module_load_count(),
        "pools": driver.inb_sim_live_pools(),
    }


def race_operators(threads):
    with contextlib.ExitStack() as stack:
        context = stack.enter_context(primary_context())
        invocations = []
        for thread, operator in zip(range(threads), itertools.cycle(OPERATORS)):
            backend = stack.enter_context(CallerMemory(context))
            how = {"count_on_host": thread // len(OPERATORS) % 2 == 0}
            invocation = Invocation(backend, operator, operator.example(), **how)
            invocations.append(stack.enter_context(invocation))
        all_at_once([invocation.submit for invocation in invocations])
        for invocation in invocations:
            assert_same(invocation.result(), run_on_cpu(invocation.operator, invocation.arguments))
        return start_up_costs()


def race_start_up(threads):
    all_at_once([lambda: lib.inb_preload(0)] * threads)
    costs = start_up_costs()
    with Device() as device:
        run_every_operator(device)
    return costs


def race_first_calls(name):
    race, fewest = {
        "operators": (race_operators, len(OPERATORS)),
        "start_up": (race_start_up, 1),
    }[name]
    if NAME == "sim":
        unraced = in_forked_child(race, fewest)
        assert (unraced["retains"], unraced["pools"]) == (1, 1), unraced
        raced = race(RACERS)
        assert raced == unraced, (raced, unraced)
    else:
        race(RACERS)


@pytest.mark.parametrize("name", ["operators", "start_up"])
def test_threads_racing_the_first_call(name):
    in_fresh_process(race_first_calls, name)


def be_refused_the_gpu(invocations):
    refusal = "FORKED", "forked after CUDA started"
    for invocation in invocations:
        assert_refused(invocation.submit(), *refusal)
        operator, arguments = invocation.operator, invocation.arguments
        operator.compare(run_on_cpu(operator, arguments), operator.reference(arguments))
    data, stream = invocations[0].call.warnings.data, invocations[0].call.stream
    for call in (
        lambda: lib.inb_device_count(ffi.new("int32_t *")),
        lambda: lib.inb_preload(0),
        lambda: lib.inb_allocate(0, 16, ffi.new("void **")),
        lambda: lib.inb_free(data, stream),
        lambda: lib.inb_copy(ffi.new("int32_t *"), data, 4, stream),
        lambda: lib.inb_stream_create(0, ffi.new("void **")),
        lambda: lib.inb_stream_wait(0, stream),
        lambda: lib.inb_stream_destroy(stream),
    ):
        assert_refused(call(), *refusal)
    assert "forked after CUDA started" in report()


def fork_after_start(library_was_used):
    with contextlib.ExitStack() as stack:
        backend = stack.enter_context(CallerMemory(stack.enter_context(primary_context())))
        invocations = [
            stack.enter_context(Invocation(backend, operator, operator.example()))
            for operator in OPERATORS
        ]
        if library_was_used != "never":
            run_on_cpu(OPERATORS[0], OPERATORS[0].example())
        if library_was_used == "on_the_gpu":
            run_every_operator(backend)
        in_forked_child(be_refused_the_gpu, invocations)
        for invocation in invocations:
            invocation.assert_nothing_written()
            assert_same(invocation.run(), run_on_cpu(invocation.operator, invocation.arguments))


@pytest.mark.parametrize("library_was_used", ["never", "on_the_cpu", "on_the_gpu"])
def test_a_child_forked_after_cuda_started(library_was_used):
    in_fresh_process(fork_after_start, library_was_used)


def use_the_gpu():
    with Device() as device:
        run_every_operator(device)


def fork_before_start():
    for operator in OPERATORS:
        run_on_cpu(operator, operator.example())
    check(lib.inb_trim())
    in_forked_child(use_the_gpu)
    use_the_gpu()


def test_a_child_forked_before_cuda_started_can_use_the_gpu():
    in_fresh_process(fork_before_start)
